"""Each picture shows what it says."""

import sys
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.contour import ContourSet
from matplotlib.figure import Figure

import refsvm
from refsvm import plots

X = np.random.default_rng(0).normal(size=(60, 2)) * [1, 100]
SIDE = (X[:, 0] + X[:, 1] / 100 > 0).astype(int)
AWKWARD = np.array(["$x^$", "_a,b", "=1+1"])  # the first is no valid formula


@pytest.fixture
def ax():
    figure = Figure(figsize=(5, 4), dpi=40)
    yield figure.add_subplot()
    figure.draw_without_rendering()


@pytest.fixture(scope="module")
def grid():
    """Scores that fall away from the best cell, slowly at first."""
    axes = {"gamma": [0.5, 0.125, 2, 8], "C": [1, 4, 16, 64, 256]}
    found = refsvm.grid_search(X, SIDE, axes, scale="standard")
    scores = 0.995 - 0.001 * np.arange(20.0).reshape(4, 5) ** 2
    best = {"gamma": 0.5, "C": 1}
    return replace(found, scores=scores, best_index=(0, 0), best_params=best)


def levels(ax):
    return [
        each.levels for each in ax.collections if isinstance(each, ContourSet) and not each.filled
    ]


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_contours_are_dense_near_the_best_cell(grid, ax):
    assert plots.contour(grid, ax) is ax
    assert "accuracy 99.50%" in ax.get_title() and "gamma = 0.5, C = 1" in ax.get_title()
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("log2 C", "log2 gamma")
    assert ax.collections[-1].get_offsets().tolist() == [[0, -1]]
    assert np.count_nonzero(levels(ax)[0] >= 99) >= 2 and len(levels(ax)[0]) < 15
    assert ax.texts


def test_the_contour_step_can_be_set(grid, ax):
    plots.contour(grid, ax, step=5)
    assert levels(ax)[0].tolist() == [65, 70, 75, 80, 85, 90, 95]


def test_marked_cells_are_crossed_in_both_pictures(grid, ax):
    scores, marks = grid.scores.copy(), grid.marks.copy()
    scores[3, 4], marks[3, 3:] = np.nan, "not converged"
    marked = replace(grid, scores=scores, marks=marks)
    assert plots.contour(marked, ax).collections[-1].get_offsets().tolist() == [[6, 3], [8, 3]]
    solid = plots.surface(marked, ax.figure.add_subplot(projection="3d"))
    assert legend(solid) == legend(ax) == ["no converged model"]
    assert solid.get_title() == ax.get_title()


def test_flat_grids_and_grids_of_other_shapes(grid, ax):
    flat = replace(grid, scores=np.ones((4, 5)))
    assert not levels(plots.contour(flat, ax))
    plots.surface(flat, ax.figure.add_subplot(projection="3d"))
    line = refsvm.grid_search(X / 100, SIDE, {"kernel": ["rbf", "linear"], "C": [2]})
    curve = plots.contour(line, ax.figure.add_subplot())
    assert curve.lines[0].get_ydata().tolist() == (100 * line.scores[:, 0]).tolist()
    with pytest.raises(refsvm.InputError, match="two parameters"):
        plots.surface(line)


def test_the_boundary_has_margins_and_support_vectors_in_raw_units(ax):
    model = refsvm.train(X, AWKWARD[SIDE], kernel="linear", scale="standard")
    plots.boundary(model, X, AWKWARD[SIDE], ax)
    assert [each.tolist() for each in levels(ax)] == [[0], [-1, 1]]
    margin = ax.collections[-2].get_paths()[1].vertices
    np.testing.assert_allclose(model.decision_function(margin), 1, atol=1e-6)
    assert ax.collections[-1].get_offsets().tolist() == X[model.support].tolist()
    assert legend(ax)[:2] == ["$x^$", "_a,b"]


def test_other_rows_are_not_ringed_as_support_vectors(ax):
    model = refsvm.train(X, SIDE, scale="standard")
    assert "support vectors" not in legend(plots.boundary(model, X[::-1], SIDE[::-1], ax))


@pytest.mark.parametrize(
    ("rows", "y", "keywords", "key"),
    [
        (X, np.arange(60) % 3, {}, "2"),
        (X, None, {"svm_type": "one_class"}, "inside"),
        (X, X[:, 0], {"svm_type": "epsilon_svr"}, "support vectors"),
        (X[:, :1], X[:, 0] ** 2, {"svm_type": "nu_svr"}, "tube"),
        (np.hstack((X, X**2)), SIDE, {"pca": 2}, "support vectors"),
    ],
)
def test_boundaries_of_other_models(ax, rows, y, keywords, key):
    model = refsvm.train(rows, y, scale="standard", **keywords)
    assert key in legend(plots.boundary(model, rows, y, ax))


def test_a_boundary_needs_two_features():
    with pytest.raises(refsvm.InputError, match="pca=2"):
        plots.boundary(refsvm.train(np.eye(3), [0, 1, 1]), np.eye(3))


def test_roc(ax):
    plots.roc(AWKWARD[[0, 1, 0, 1]], [-2, -1, 0, 1], ax)
    assert ax.lines[0].get_xydata().tolist() == [[0, 0], [0, 0.5], [0.5, 0.5], [0.5, 1], [1, 1]]
    assert legend(ax) == ["_a,b against $x^$: AUC 0.7500"]


def test_confusion_matrix(ax):
    plots.confusion_matrix(AWKWARD[[0, 0, 1, 2]], AWKWARD[[0, 1, 1, 2]], ax)
    assert [label.get_text() for label in ax.get_xticklabels()] == sorted(AWKWARD)
    assert "".join(text.get_text() for text in ax.texts) == "101010001"
    assert ax.get_title() == "Accuracy 75.00% (3/4)"


def test_explained_variance(ax):
    plots.explained_variance(refsvm.pca([[2, 0], [-2, 0], [0, 1], [0, -1]]), ax)
    assert [bar.get_height() for bar in ax.patches] == pytest.approx([80, 20])
    assert ax.lines[0].get_ydata() == pytest.approx([80, 100])


def test_without_matplotlib_the_extra_is_named(grid, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(ImportError, match=r"refsvm\[plot\]"):
        plots.contour(grid)


@pytest.mark.filterwarnings("ignore::refsvm.DataWarning")
def test_the_boundary_takes_a_fitted_estimator(ax):
    assert "support vectors" in legend(plots.boundary(refsvm.SVC().fit(X, SIDE), X, SIDE, ax))
