import gzip
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import refsvm
from refsvm import DataWarning, InputError
from refsvm.records.rows import SparseRows

HEADER = "age,income,city,bought\n"
BODY = "31,1200.5,Zürich,yes\n45,980.25,São Paulo,no\n28,-0.125,Zürich,no\n52,3000,São Paulo,yes\n"
CLEAN = HEADER + BODY
CELLS = [[31, 1200.5, "Zürich"], [45, 980.25, "São Paulo"], [28, -0.125, "Zürich"]]
CELLS += [[52, 3000, "São Paulo"]]
LABELS = ["yes", "no", "no", "yes"]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, name="data", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return refsvm.read_data(tmp_path / name, **options)

    return write_and_read


def each_line(change, text=CLEAN):
    return "".join(change(i, line) + "\n" for i, line in enumerate(text.splitlines()))


def cells(data):
    return np.asarray(data.X).tolist()


SAVED = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": EUROPEAN,
    "thousands": EUROPEAN.replace("1200", "1.200").replace("3000", "3.000"),
    "quoted thousands": CLEAN.replace("1200.5", '"1,200.5"'),
    "Excel's hint": "sep=;\n" + EUROPEAN,
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n").rstrip(),
    "CR": CLEAN.replace("\n", "\r"),
    "quotes": each_line(lambda i, line: '"' + line.replace(",", '","') + '"'),
    "quotes and spaces": each_line(lambda i, line: ' "' + line.replace(",", '" , "') + '" '),
    "spaces": CLEAN.replace(",", " ,  "),
    "title": "Sales, 2026\n\n" + CLEAN,
    "title as wide as the table": "Sales, by age, income, and city\n" + CLEAN,
    "wider title": "Sales, by age, income, city, and outcome\n" + CLEAN,
    "spaces in the header only": HEADER.replace(",", ", ") + BODY,
    "title with semicolons": "Sales, by city, 2026\n" + EUROPEAN,
    "padded titles": "Sales,,,\nExported,today,,\n,,,\n" + CLEAN,
    "empty rows": CLEAN.replace("no\n", "no\n\n,,,\n  \n"),
    "index": each_line(lambda i, line: f"{i - 1 if i else ''},{line}"),
    "R's row names": each_line(lambda i, line: f'"{i}",{line}' if i else line),
    "trailing delimiters": CLEAN.replace("\n", ",,\n"),
    "trailing delimiters below the header": HEADER + BODY.replace("\n", ",\n"),
    "repeated header": CLEAN.replace("\n28", "\n" + HEADER + "28"),
    "other Unicode": CLEAN.replace("ü", "u\u0308", 1)
    .replace(" ", "\xa0", 1)
    .replace("-", "\u2212"),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_as_people_save_it_reads_as_the_clean_one(read, way):
    data = read(SAVED[way])
    assert (data.X.names, cells(data), list(data.y)) == (("age", "income", "city"), CELLS, LABELS)


@pytest.mark.parametrize("text", [BODY, EUROPEAN.partition("\n")[2], "Sales of 2026,,,\n" + BODY])
def test_a_table_needs_no_header(read, text):
    data = read(text)
    assert (cells(data), list(data.y)) == (CELLS, LABELS)
    assert {"label: column 4", "header: none"} <= set(data.notes)


@pytest.mark.parametrize(
    ("text", "has_header"),
    [
        ("colour,class\n" + "red,a\nblue,b\n" * 3, True),
        ("label,message\nspam,win\nham,hello\n", True),
        ("red,a\nblue,b\n" * 3, False),
        ("0,1,2\n" + "0.5,1.5,1\n" * 6, True),
        ("0,1,2\n" + "3,1,1\n" * 6, False),
        ("0,1,label\n" + "0.5,1.5,a\n" * 6, True),
        ("0.5,1.5,rare\n" + "0.7,1.1,common\n" * 6, False),
        ("2019,2020,target\n" + "5,6,1\n" * 6, True),
        ("?,2,a\n1,2,a\n3,4,b\n", False),
    ],
)
@pytest.mark.filterwarnings("ignore:.*by default, not column")
def test_the_header_is_recognised(read, text, has_header):
    assert len(read(text).y) == text.count("\n") - has_header


def test_the_header_can_be_stated(read):
    assert read("5,3\n1,0\n2,1\n", header=True).X.names == ("5",)
    assert len(read("a,b\nc,d\nc,d\nc,d\n", header=False).y) == 4


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("28,", ""), "line 4 has 3 cells"),
        (CLEAN.replace("980.25", "980,25"), "line 3 has 5 cells"),
        (CLEAN.replace("45,", '45,"'), "line 3: a quote"),
        ('a,b\n1,x\n2,"y\n3,z"\n4,x\n', "line 3: a quote"),
        (CLEAN.replace("Paulo,no", "Paulo,"), "line 3, column 'bought': the label is missing"),
        ("x,y\n1,0.5\n2,1.5\n3,oops\n", "line 4, column 'y': 'oops' is not a number"),
        ("a\tb\n1,250\tx\n2,500\ty\n", "line 2: '1,250' could be 1250 or 1.250"),
        ("l.5,2,1\n1.5,2,0\n2.5,3,1\n", "line 1 could be a header or a row"),
        ("item,n,y\na,1,2\nb,2,3\nTotal,3,5\n", "line 4 is a row of totals"),
        (CLEAN.replace("income", "age"), "2 columns named 'age'"),
        (CLEAN.encode("cp1252"), "line 2.*--encoding"),
        (HEADER, "header but no rows"),
        (",,\n", "no rows"),
        ("1 2 3\n4 5 6\n", "one column"),
    ],
)
def test_a_doubtful_table_is_refused_with_the_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize("cell", ["?", "n/a", "", "#DIV/0!", "1_0"])
@pytest.mark.parametrize("line", [2, 1500])
def test_a_bad_cell_is_named_wherever_it_is(read, cell, line):
    lines = ["size,label", *(f"{i % 3},{i % 2}" for i in range(2000))]
    lines[line - 1] = f"{cell},1"
    data = read("\n".join(lines))
    with pytest.raises(InputError, match=f"data, line {line}, column 'size'"):
        refsvm.train(data.X, data.y)


def test_encodings_and_packing(read):
    for encoding in ("cp1252", "utf-16"):
        assert cells(read(CLEAN.encode(encoding), encoding=encoding)) == CELLS
    assert cells(read(gzip.compress(CLEAN.encode()), "data.csv.gz")) == CELLS


def test_spellings_that_nearly_agree_are_pointed_out(read):
    with pytest.warns(DataWarning, match="'yes' and 'Yes'"):
        read(CLEAN + "1,2,Zürich,Yes\n")


def test_text_is_unchanged(read):
    texts = ['"Hello  there', "# 1, or 2", 'she said "no"', '"quoted"', "007"]
    data = read("".join(f"{i % 2}\t{text}\n" for i, text in enumerate(texts)), text=2)
    assert (data.X, list(data.y)) == (texts, [0, 1, 0, 1, 0])
    data = read('text,y\n"two\nlines, ""quoted""",1\nplain,0\n', text="text")
    assert data.X == ['two\nlines, "quoted"', "plain"]


def test_labels_stay_text(read):
    assert list(read('x,y\n1,=1+1\n2,$x$\n3,"a,b"\n4,None\n').y) == ["=1+1", "$x$", "a,b", "None"]
    assert list(read("x,y\n1,True\n2,False\n").y) == ["True", "False"]


def test_positions_count_in_the_file(read):
    data = read(SAVED["index"], label="2")
    assert list(data.y) == [31, 45, 28, 52]
    model = refsvm.train(data.X, data.y, ordinal=[4], ignore=[3])
    assert [rule.kind for rule in model.steps[0].rules] == ["ignored", "ordinal", "one-hot"]
    assert read(CLEAN, label=False).X.shape == (4, 4)
    with pytest.raises(InputError, match="did you mean 'bought'"):
        read(CLEAN, label="bougth")


def test_one_class_against_the_rest(read):
    data = read(CLEAN, positive="no")
    assert list(data.y) == [-1, 1, 1, -1]
    assert list(read(HEADER + "1,2,x,yes\n", like=data).y) == [-1]
    assert list(read("1 1:1\n2 1:2\n3 1:3\n", positive="2").y) == [-1, 1, -1]
    with pytest.raises(InputError, match="'maybe': no, yes"):
        read(CLEAN, positive="maybe")


@pytest.mark.parametrize("source", ["file", "frame"])
@pytest.mark.parametrize(
    ("order", "has_header"),
    [([0, 1, 2, 3], True), ([3, 2, 0, 1], True), ([2, 1, 0], True), ([0, 1, 2, 3], False),
     ([0, 1, 2], False)],
)  # fmt: skip
def test_a_new_table_is_read_like_the_first(read, source, order, has_header):
    data = read(CLEAN)
    frame = pd.DataFrame(CELLS, columns=data.X.names)
    model = refsvm.train(frame if source == "frame" else data.X, data.y, scale="standard")
    if source == "file":
        model = replace(model, reading=json.loads(json.dumps(data.reading)))
    text = CLEAN if has_header else BODY
    new = read(each_line(lambda i, x: ",".join(x.split(",")[j] for j in order), text), like=model)
    assert_array_equal(model.decision_function(new.X), model.decision_function(data.X))
    assert list(new.y) == LABELS if 3 in order else new.y is None


@pytest.mark.filterwarnings("ignore:.*no label is used")
def test_a_new_table_keeps_codes_and_may_have_empty_labels(read):
    data = read("code,y\n1.1,a\n1.10,01\nx,b\ny,a\n")
    new = read("1.10,01\n", like=data)
    assert (new.X.columns[0].texts, list(new.y)) == (("1.10",), ["01"])
    assert read("code,y\nx,\ny,\n", like=data).y is None
    assert read(",a\n", like=data).X.columns[0].texts == ("",)
    with pytest.raises(InputError, match="3 columns, but the model takes 1, or 2 with the label"):
        read("1,2,3\n", like=data)


@pytest.mark.parametrize(
    ("text", "is_libsvm"),
    [
        ("# a, b\n1\t1:2\t2:3\n-1\n", True),
        ("1\n-1\n", True),
        ("2027-01-02 12:30,5\n2027-01-02 12:30,6\n", False),
        ("1\tat 12:30 or later\n0\tnever\n", False),
    ],
)
def test_the_content_tells_the_format(read, text, is_libsvm):
    assert isinstance(read(text).X, SparseRows) == is_libsvm


def test_faulty_libsvm_text_goes_to_its_own_reader(read):
    with pytest.raises(InputError, match="line 1: cannot read '1:0,5'"):
        read("1 1:0,5 2:1\n")


def test_the_public_tables(data_file):
    chess = refsvm.read_data(data_file("krkopt.data"), positive="draw")
    assert (chess.X.shape, (chess.y == 1).sum()) == ((28_056, 6), 2_796)
    splice = refsvm.read_data(data_file("splice.data"), text=3)
    assert (len(splice.X), set(map(len, splice.X))) == (3_190, {60})
    assert set(splice.y) == {"EI", "IE", "N"}
    promoters = refsvm.read_data(data_file("promoters.tsv"), text=2)
    assert (len(promoters.X), set(promoters.y)) == (106, {"+", "-"})
    with pytest.raises(InputError, match=r"--label.*--text"):
        refsvm.read_data(data_file("promoters.tsv"))


def test_a_new_header_may_change_case(read):
    data = read("x,X,size,y\n1,2,3,a\n4,5,6,b\n")
    model = refsvm.train(data.X, data.y)
    new = read("Y,X,SIZE,x\nb,5,6,4\n", like=data)
    assert list(new.y) == ["b"]
    assert model.decision_function(new.X) == model.decision_function(data.X)[1]
