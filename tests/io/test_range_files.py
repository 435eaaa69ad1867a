"""The range files of `svm-scale`."""

import pytest

from refsvm import InputError
from refsvm.io.range_files import read_ranges, write_ranges

CLEAN = "y\n0 1\n-3 7\nx\n-1 1\n1 0.10000000000000001 2\n2000000000 -5 0\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.rstrip(),
        "\ufeff" + CLEAN.replace(" ", " \t").replace("\n", "\r\n\r\n"),
        "y\n0 1\n-3 7\nx\n-1 1\n2000000000 -5 0\n1 .1 2\n",
    ],
)
def test_ranges_are_written_as_they_were_read(tmp_path, text):
    (tmp_path / "ranges").write_bytes(text.encode())
    write_ranges(tmp_path / "again", *read_ranges(tmp_path / "ranges"))
    assert (tmp_path / "again").read_text() == CLEAN


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not a range file"),
        ("y\n0 1\n0 1\n", "not a range file"),
        ("x\n1 1\n", "line 2: lower and upper are equal"),
        ("x\n0 1\n1 2\n", "line 3: expected 'index minimum maximum'"),
        ("x\n0 1\n1 2 1\n", "line 3: minimum is above maximum"),
        ("x\n0 1\n1 0 nan\n", "line 3: 'nan' is not a finite number"),
        ("x\n0 1\n1 0 1\n1 0 2\n", "line 4: '1' is no feature index, or comes twice"),
        ("x\n0 1\n1e30 0 1\n", "line 3: '1e30' is no feature index"),
    ],
)
def test_a_faulty_file_is_named(tmp_path, text, message):
    (tmp_path / "ranges").write_text(text)
    with pytest.raises(InputError, match=message):
        read_ranges(tmp_path / "ranges")
