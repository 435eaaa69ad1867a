"""Slips that would otherwise give a wrong result, or lose a file, without a word."""

import json
from pathlib import Path

import pytest

import refsvm


def write(name, header, row, count=40):
    Path(name).write_text("\n".join([header, *map(row, range(count)), ""]), "utf-8")


@pytest.fixture(autouse=True)
def files(command):
    write("kinds.csv", "x,kind", lambda i: f"{i % 4 / 4},{'yes' if i % 4 > 1 else 'no'}")
    write("houses.csv", "area,price", lambda i: f"{i / 40},{1000 * (i - i % 2 * (i < 9))}")


@pytest.mark.parametrize("name", ["train", "tune", "verify"])
def test_whole_prices_are_not_taken_for_classes(command, name):
    assert "-s 3 for regression" in command(name, "houses.csv", status=1).err


def test_the_type_or_repeating_labels_settle_it(command):
    command("train -s 3 houses.csv")
    command("train -s 0 houses.csv")
    write("many.csv", "x,kind", lambda i: f"{i / 40},{i // 2}")
    assert len(json.loads(command("train --json many.csv").out)["classes"]) == 20


def test_regression_names_a_text_label(command):
    write("shares.csv", "x,share", lambda i: f"{i},{i % 5}%")
    assert "such as '0%'" in command("train -s 3 shares.csv", status=1).err


def test_one_class_keeps_a_last_column_of_measurements(command):
    write("sensor.csv", "t,v", lambda i: f"{i % 7 / 7},{i % 5 / 5}")
    assert "label: none" in command("train -s 2 -n 0.1 sensor.csv").out
    Path("new.csv").write_text("v,t\n0.4,0.4\n99,0.4\n")
    assert command("predict new.csv sensor.csv.npz -").out == "1\n-1\n"
    assert "label: column 2" in command("train -s 2 --label v sensor.csv").out
    assert "label: column 2" in command("train -s 2 kinds.csv").out


def test_pca_says_that_it_left_a_quantity_out(command):
    assert "--label none" in command("pca houses.csv").err
    assert "--label" not in command("pca --label price houses.csv").err


def test_a_label_column_that_is_not_last_is_pointed_out(command):
    write("first.csv", "Target,x,flag", lambda i: f"{i % 2},{i / 40},{i // 20}")
    assert "not column 'Target'" in command("train -q first.csv").err
    assert command("train -q --label flag first.csv").err == ""


def test_row_numbers_do_not_give_the_label_away(command):
    write("sorted.csv", "Id,noise,kind", lambda i: f"{i + 1},{i % 2},{'ab'[i // 20]}")
    assert "'Id': ignored, as it holds ids" in command("train -t 0 sorted.csv").out
    assert "Accuracy = 50%" in command("predict sorted.csv sorted.csv.npz out").out
    command("train -t 0 --ordinal Id sorted.csv")
    assert "Accuracy = 100%" in command("predict sorted.csv sorted.csv.npz out").out


def test_labels_spelt_otherwise_in_the_test_file_are_named(command):
    Path("test.csv").write_text("x,kind\n0,no\n1,yes.\n")
    command("train kinds.csv")
    assert "no class 'yes.'" in command("predict test.csv kinds.csv.npz out").err
    assert "no class 'yes.'" in command("tune -c 1 -g 1 kinds.csv test.csv").err
    command("train --positive yes kinds.csv")
    assert "has the label 'yes'" in command("predict test.csv kinds.csv.npz out").err
    Path("test.csv").write_text("x,kind\n0,no\n")
    assert command("predict test.csv kinds.csv.npz out").err == ""


def test_a_filler_label_in_libsvm_text_is_no_slip(command):
    Path("train").write_text("1 1:1\n-1 1:-1\n")
    Path("test").write_text("0 1:1\n0 1:-1\n")
    command("train train")
    assert command("predict test train.model out").err == ""


def test_one_empty_label_is_named_as_the_reason_for_no_score(command):
    command("train kinds.csv")
    Path("test.csv").write_text("x,kind\n0,no\n1,\n")
    assert "line 3, column 'kind'" in command("predict test.csv kinds.csv.npz out").err
    Path("test.csv").write_text("x,kind\n0,?\n1,?\n")
    assert command("predict test.csv kinds.csv.npz out").err == ""


@pytest.mark.parametrize("name", ["test", "kinds.csv"])
def test_a_model_replaces_a_model_but_not_a_test_file(command, name):
    for each in ("train", "test"):
        Path(each).write_text("+1 1:1\n-1 1:-1\n")
    before = Path(name).read_bytes()
    assert "holds data" in command("train train", name, status=1).err
    assert Path(name).read_bytes() == before
    command("train train model")
    command("train train model")


def test_the_positive_class_is_weighted_by_its_name(command):
    command("train --positive yes --class-weight yes=3 -w-1 2 kinds.csv")
    assert refsvm.load_model("kinds.csv.npz").parameters.class_weight == {1: 3, -1: 2}


def test_messages_name_the_cause_in_the_terms_of_the_command_line(command):
    Path("book.xlsx").write_bytes(b"PK\x03\x04\x14\x00\xff")
    assert "save the table as CSV" in command("train book.xlsx", status=1).err
    assert "no flag -gnuplot" in command("tune -gnuplot null kinds.csv", status=2).err
    Path("gaps.csv").write_text("x,kind\n1,a\n,b\n2,b\n")
    assert command("train gaps.csv", status=1).err.endswith("train with --impute mean\n")
