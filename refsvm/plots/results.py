"""How good predictions are, and how much of the variance PCA keeps."""

from typing import Any

import numpy as np

from refsvm.core.dataset import check_weights
from refsvm.plots.canvas import PLAIN, Axes, add_legend, axes_for
from refsvm.preprocessing.components import Components
from refsvm.records.errors import InputError
from refsvm.records.fitted import class_pairs
from refsvm.selection import metrics
from refsvm.selection.wording import show_label

MOST_NAMED_CURVES, MOST_NAMED_CLASSES, MOST_COUNTED_CLASSES = 10, 50, 30


def roc(
    y: Any,
    decisions: Any,
    ax: Axes | None = None,
    *,
    classes: Any = None,
    sample_weight: Any = None,
) -> Axes:
    """ROC curves from `model.decision_function(X)`: one for each pair of classes.

    The larger label is the positive one. Pass `model.classes` if they are not sorted, or if y
    lacks one of them.
    """
    y, values = np.ravel(y), np.asarray(decisions, dtype=float)
    classes = np.unique(y) if classes is None else np.asarray(classes)
    first, second, _ = class_pairs(classes)
    if len(classes) < 2 or values.size != len(y) * len(first) or len(values) != len(y):
        raise InputError(
            f"ROC needs two classes or more, and a decision value for each row and pair, but y has "
            f"{len(y)} rows of {len(classes)} classes and the values have shape {values.shape}"
        )
    weights, ax = check_weights(sample_weight, len(y)), axes_for(ax)
    curves, names, areas = [], [], []
    for *pair, f in zip(first, second, values.reshape(len(y), -1).T, strict=True):
        low, high = np.sort(classes[pair]).tolist()
        rows = ((y == low) | (y == high)) & (weights > 0)
        if len(np.unique(y[rows])) == 2:
            sample = (y[rows] == high, f[rows], weights[rows])
            curves += ax.plot(*metrics.roc_curve(*sample))
            areas.append(metrics.roc_auc(*sample))
            names.append(f"{show_label(high)} against {show_label(low)}: AUC {areas[-1]:.4f}")
    if not curves:
        raise InputError(f"y does not hold two of the classes {classes.tolist()}")
    ax.plot([0, 1], [0, 1], color="grey", linewidth=0.8, linestyle="dashed")
    if len(curves) <= MOST_NAMED_CURVES:
        add_legend(ax, curves, names, loc="lower right")
    title = f"ROC: {'mean ' * (len(areas) > 1)}AUC {np.mean(areas):.4f}"
    ax.set(xlabel="false positive rate", ylabel="true positive rate", title=title, aspect="equal")
    ax.grid(alpha=0.3)
    return ax


def confusion_matrix(y: Any, predicted: Any, ax: Axes | None = None) -> Axes:
    """Counts of rows, shaded by their share of the true class."""
    y, predicted = np.ravel(y), np.ravel(predicted)
    if len(y) != len(predicted) or len(y) == 0:
        raise InputError(f"there are {len(y)} labels and {len(predicted)} predictions")
    labels, counts = metrics.confusion_matrix(y, predicted)
    shares = 100 * counts / counts.sum(axis=1, keepdims=True).clip(1)
    ax = axes_for(ax)
    image = ax.imshow(shares, cmap="Blues", vmin=0, vmax=100)
    ax.figure.colorbar(image, ax=ax, label="share of the true class (%)")
    size = min(11, 150 / len(labels))
    if len(labels) <= MOST_NAMED_CLASSES:
        names, style = list(map(show_label, labels.tolist())), {"fontsize": size + 1, **PLAIN}
        is_crowded = len(names) * max(map(len, names)) > 40
        slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
        ax.set_xticks(range(len(names)), names, **style, **slant)
        ax.set_yticks(range(len(names)), names, **style)
    if len(labels) <= MOST_COUNTED_CLASSES:
        for (row, column), count in np.ndenumerate(counts):
            if count or len(labels) <= 10:
                colour = "white" if shares[row, column] > 55 else "black"
                ax.text(column, row, count, ha="center", va="center", color=colour, size=size)
    right = int(counts.trace())
    title = f"Accuracy {right / len(y):.2%} ({right}/{len(y)})"
    ax.set(xlabel="predicted class", ylabel="true class", title=title)
    return ax


def explained_variance(components: Components, ax: Axes | None = None) -> Axes:
    """Each component's share of the variance, and their running sum, for a result of `pca`."""
    ax, shares = axes_for(ax), 100 * components.explained
    numbers, total = np.arange(1, len(shares) + 1), shares.cumsum()
    is_few = len(shares) <= 50
    each = ax.bar(numbers, shares, width=0.8 if is_few else 1)
    (running,) = ax.plot(numbers, total, color="tab:orange", marker="o" * is_few, markersize=4)
    ax.axhline(95, color="grey", linewidth=0.8, linestyle="dashed")
    add_legend(ax, [each, running], ["each component", "running sum"], loc="center right")
    needed = min(int(np.searchsorted(total, 95)) + 1, len(shares))
    title = f"{total[needed - 1]:.1f}% of the variance is in {needed} of {len(shares)} components"
    ax.set(xlabel="component", ylabel="share of the variance (%)", title=title, ylim=(0, 103))
    ax.locator_params(axis="x", integer=True)
    return ax
