import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array

from refsvm import DataWarning, InputError
from refsvm.preprocessing.advice import uneven_columns
from refsvm.preprocessing.descriptions import describe_steps

FRAME = pd.DataFrame(
    {
        "price": [1.5, 2, 4, 8],
        "colour": ["red", "blue", " red ", "green"],
        "size": ["s10", "s2", "S1", "s2"],
        "new": [True, False, True, True],
    }
)
ENCODED = [[1.5, 0, 0, 1, 3, 1], [2, 1, 0, 0, 2, 0], [4, 0, 0, 1, 1, 1], [8, 0, 1, 0, 2, 1]]


def column(*cells):
    return pd.DataFrame({"c": cells})


def test_text_is_one_hot_or_in_natural_order(fit):
    steps = fit(FRAME, ordinal=["size"])
    assert_array_equal(steps.rows, ENCODED)
    assert steps.rows.flags.c_contiguous
    assert describe_steps(steps.steps) == [
        "column 'colour': one-hot, blue, green, red",
        "column 'size': ordinal, S1 < s2 < s10",
    ]
    assert_array_equal(fit(FRAME.to_numpy(), ordinal=[3]).rows, ENCODED)


def test_an_order_can_be_given(fit):
    sizes, order = column("low", "high"), ["low", "medium", "high"]
    assert_array_equal(fit(sizes, ordinal={"c": order})(column("medium", "high")), [[2], [3]])
    typed = sizes.astype(pd.CategoricalDtype(order, ordered=True))
    assert_array_equal(fit(typed, ordinal="c").rows, [[1], [3]])
    assert_array_equal(fit(column(5, 7), ordinal={1: [7, 5]}).rows, [[2], [1]])
    with pytest.raises(InputError, match="'high' has no place"):
        fit(sizes, ordinal={"c": order[:2]})


def test_a_frame_can_declare_numbers_categorical(fit):
    assert_array_equal(fit(column(7, 3).astype("category"))(column(3, 7)), np.eye(2))


def test_new_columns_are_matched_by_name(fit):
    steps = fit(FRAME.assign(id=list("abcd")), ordinal=["size"], ignore=["id"])
    assert_array_equal(steps(FRAME[FRAME.columns[::-1]].assign(label=1)), ENCODED)
    assert_array_equal(steps(FRAME.to_numpy()), ENCODED)
    with pytest.raises(InputError, match=r"lacks columns.*'price'"):
        steps(FRAME.drop(columns="price"))
    with pytest.raises(InputError, match="did you mean 'colour'"):
        fit(FRAME, ignore=["color"])


def test_arrays_can_ignore_columns(fit, X):
    assert_array_equal(fit(X, ignore=[1, 5])(X), X[:, 1:4])


def test_an_unseen_category_is_zeros_or_an_error(fit):
    steps = fit(FRAME, ordinal=["size"])
    with pytest.warns(DataWarning, match="'pink' in column 'colour'") as caught:
        assert not steps(FRAME.assign(colour="pink"))[:, 1:4].any()
    assert len(caught) == 1
    with pytest.raises(InputError, match=r"row 0.*'s3' has no place"):
        steps(FRAME.assign(size="s3"))


@pytest.mark.filterwarnings("error")
def test_rows_without_weight_give_no_categories(fit):
    cells = column("a", "b", "c")
    assert_array_equal(fit(cells, [1, 0, 1]).rows, [[1, 0], [0, 0], [0, 1]])
    assert_array_equal(fit(cells, [1, 0, 1], ordinal=[1]).rows, [[1], [1.5], [2]])


def test_codes_that_look_numeric_still_match(fit):
    assert_array_equal(fit(column("007", "12", "A1", "B2"))(column(12, 7)), np.eye(4)[[1, 0]])
    steps = fit(column("1.1", "1.10", "x", "y"))
    assert_array_equal(steps(column("1.10")), [[0, 1, 0, 0]])
    with pytest.raises(InputError, match=r"could be '1\.1' or '1\.10'"):
        steps(column(1.1))


def test_few_repeating_codes_are_categories(fit):
    assert fit(column(*["2", "3", "4", "5more"] * 10)).rows.shape == (40, 4)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1", "2", "?", "4"], r"row 2.*column 'c'.*missing, '\?'"),
        (["1", "n/a", "NA"], r"row 1.*'n/a' \(also in row 2\)"),
        ([1, None], "row 1.*missing"),
        (["a", None, "a"], "row 1.*missing"),
        ([1, np.inf], "row 1.*not a finite"),
        (["1", "2", "1", "l"], "row 3.*'l' is not a plain number"),
        ([*map(str, range(30)), *["unknown"] * 40], "row 30.*not a plain number"),
        (["5%", "10%"] * 5, "row 0.*not a plain number"),
        ([f"id{i}" for i in range(20)], "--ignore.*--text"),
    ],
)
def test_doubtful_cells_are_named(fit, cells, message):
    with pytest.raises(InputError, match=message):
        fit(column(*cells))


@pytest.mark.parametrize("store", [np.asarray, csr_array, pd.DataFrame])
@pytest.mark.parametrize(("method", "typical"), [("mean", np.nanmean), ("median", np.nanmedian)])
def test_imputation_counts_rows_by_weight(fit, X, method, typical, store):
    gappy, weights = X.copy(), np.arange(40) % 3
    gappy[::7, [1, 3]] = np.nan
    fill = typical(np.repeat(gappy, weights, axis=0), axis=0)
    steps = fit(store(gappy), weights, impute=method)
    assert_allclose(steps.rows, np.where(np.isnan(gappy), fill, gappy))
    assert_allclose(steps(store(np.full((1, 5), np.nan))), [fill])
    assert np.isnan(gappy[0, 1])


def test_a_missing_category_becomes_the_commonest(fit):
    steps = fit(column("a", "a", "b", "?", pd.NA), [1, 1, 3, 1, 1], impute="mean")
    assert_array_equal(steps.rows[3:], [[0, 1], [0, 1]])
    with pytest.raises(InputError, match="column 'c' has no values"):
        fit(column(np.nan, np.nan), impute="mean")


def test_uneven_columns_go_by_name(fit):
    steps = fit(FRAME[["colour", "new"]].assign(price=FRAME.price * 1e4))
    assert uneven_columns(steps.steps, steps.rows, np.ones(4)) == ["column 'price'"]


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        (lambda i: f"2020-01-{i % 20 + 1:02}", "holds dates"),
        (lambda i: f"{i % 20 + 1}.3.2020 12:30", "holds dates"),
        (lambda i: pd.Timestamp(2020, 1, i % 20 + 1), "holds dates"),
        (lambda i: f"{50 + i % 20} kg", "looks numeric"),
        (lambda i: str(i % 4) if i % 7 else "#DIV/0!", "looks numeric"),
        (lambda i: str(i % 8 / 4) if i % 3 else "<0.1", "looks numeric"),
    ],
)
def test_quantities_that_repeat_are_not_taken_for_categories(fit, cell, cause):
    with pytest.raises(InputError, match=cause):
        fit(column(*map(cell, range(60))))


def test_bands_and_a_few_dates_are_categories(fit):
    assert fit(column(*[f"{5 * i}-{5 * i + 4}" for i in range(12)] * 3)).rows.shape == (36, 12)
    assert fit(column(*["2020-01-01", "2020-07-01"] * 9)).rows.shape == (18, 2)


def test_only_distinct_whole_numbers_under_the_name_of_an_id_are_left_out(fit):
    count = np.arange(20)
    ids = dict.fromkeys(["ID", "user_id", "PassengerId", "Unnamed: 0"], count)
    kept = {"paid": count, "store_id": count % 3, "index": count / 7}
    assert_array_equal(fit(pd.DataFrame(ids | kept)).rows, pd.DataFrame(kept))
    assert_array_equal(fit(pd.DataFrame({"id": count})).rows[:, 0], count)
