"""What a model predicts over the plane of two features."""

from dataclasses import replace
from typing import Any

import numpy as np

from refsvm.core.features import check_features
from refsvm.core.model import Model
from refsvm.plots.canvas import PLAIN, Axes, add_legend, axes_for
from refsvm.preprocessing.pipeline import apply_steps
from refsvm.records.arrays import Floats, Labels
from refsvm.records.errors import InputError
from refsvm.records.kernels import HISTOGRAM_KERNELS
from refsvm.records.steps import Encoding, Projection
from refsvm.selection.wording import show_label

RESOLUTION, BORDER, MOST_NAMED = 400, 0.08, 12
DOTS = {"s": 18, "edgecolors": "white", "linewidths": 0.4, "zorder": 3}
RINGS = {"s": 70, "facecolors": "none", "edgecolors": "black", "linewidths": 0.7, "zorder": 4}
LINES: list[Any] = [([0], "solid", "f = 0"), ([-1, 1], "dashed", "margins, |f| = 1")]


def boundary(model: Model, X: Any, y: Any = None, ax: Axes | None = None) -> Axes:
    """The rows X over the model's regions, with its margins and support vectors.

    X has two features, or the model reduces them to two with `pca=2`. Regression shows lines of
    equal prediction; on one feature, its curve and its tube. A fitted estimator serves as a model.
    """
    model, points, names = _in_the_plane(getattr(model, "model_", model), X)
    if y is not None and np.size(y) != len(points):
        raise InputError(f"X has {len(points)} rows, but y has shape {np.shape(y)}")
    y = model.predict(points) if y is None else np.ravel(y)
    ax, vectors = axes_for(ax), _support_vectors(model, points)
    keys: list[tuple[Any, str]] = []
    spans = [_span(model, column) for column in np.vstack((points, vectors)).T]
    if len(spans) == 1:
        keys += _draw_curve(ax, model, spans[0], points[:, 0], y)
        names.append("target")
    else:
        mesh = np.meshgrid(*spans)
        draw = _draw_values if model.parameters.is_regressor else _draw_classes
        keys += draw(ax, model, mesh, points, y)
        if len(vectors):
            keys.append((ax.scatter(*vectors.T, **RINGS), "support vectors"))
    if keys:
        add_legend(ax, *map(list, zip(*keys, strict=True)), loc="best", framealpha=0.9)
    ax.set_xlabel(names[0], **PLAIN)
    ax.set_ylabel(names[1], **PLAIN)
    kind = f"{model.parameters.svm_type}, {model.machine.kernel.name} kernel"
    ax.set_title(f"{kind}: {len(model.support):,} support vectors", fontsize=11)
    return ax


def _in_the_plane(model: Model, X: Any) -> tuple[Model, Floats, list[str]]:
    """A model that takes points of the plane, the rows as such points, and the plane's names."""
    features = check_features(X, model.parameters)
    if isinstance(features, list) or model.parameters.kernel == "precomputed" or not len(features):
        raise InputError("a boundary needs rows of features, not strings or a kernel matrix")
    rows = apply_steps(model.steps, features)
    assert not isinstance(rows, list)
    widths = (1, 2) if model.parameters.is_regressor else (2,)
    first = model.steps[0] if model.steps else None
    rules = first.rules if isinstance(first, Encoding) else ()
    width: int = getattr(first, "width", 0) or rows.shape[1]
    if width in widths and all(rule.kind == "number" for rule in rules):
        names = [rule.name or f"feature {rule.position}" for rule in rules]
        raw = apply_steps(model.steps[:1], features) if model.steps else rows
        points = np.asarray(raw)
        return model, points, names or [f"feature {place + 1}" for place in range(width)]
    if rows.shape[1] not in widths:
        raise InputError(
            f"a boundary needs two features, but the model has {rows.shape[1]:,}; "
            "train on two columns, or with pca=2"
        )
    noun = "component" if isinstance(model.steps[-1], Projection) else "encoded feature"
    names = [f"{noun} {place + 1}" for place in range(rows.shape[1])]
    return replace(model, steps=()), np.asarray(rows), names


def _span(model: Model, values: Floats) -> Floats:
    border = BORDER * (np.ptp(values) or 1)
    # A histogram kernel has no value below the bins that it was given.
    below = 0 if model.parameters.kernel in HISTOGRAM_KERNELS else border
    return np.linspace(values.min() - below, values.max() + border, RESOLUTION)


def _support_vectors(model: Model, points: Floats) -> Floats:
    """In raw units. After scaling they can be found only if `points` are the training rows."""
    vectors = np.asarray(model.support_vectors)
    if len(model.steps) <= 1 and vectors.shape[1] == points.shape[1]:
        return vectors
    if len(vectors) and model.support.max() < len(points):
        candidates = points[model.support]
        seen = np.asarray(apply_steps(model.steps, candidates))
        if seen.shape == vectors.shape and np.allclose(seen, vectors):
            return candidates
    return points[:0]


def _draw_classes(
    ax: Axes, model: Model, mesh: Any, points: Floats, y: Labels
) -> list[tuple[Any, str]]:
    from matplotlib import colormaps
    from matplotlib.lines import Line2D

    is_one_class = model.parameters.svm_type == "one_class"
    classes = np.array([1, -1]) if is_one_class else np.sort(model.classes)
    plane = np.column_stack([side.ravel() for side in mesh])
    predicted = model.predict(plane).reshape(mesh[0].shape)
    keys = []
    for place, label in enumerate(classes.tolist()):
        colour = colormaps["tab10" if len(classes) <= 10 else "tab20"](place % 20)
        region = (predicted == label).astype(float)
        ax.contourf(*mesh, region, [0.5, 1.5], colors=[colour], alpha=0.18)
        if len(classes) > 2 and np.ptp(region):
            ax.contour(*mesh, region, [0.5], colors="black", linewidths=0.8)
        dots = ax.scatter(*points[y == label].T, color=colour, **DOTS)
        name = ("inside", "outside")[place] if is_one_class else show_label(label)
        keys += [(dots, name)] * (len(classes) <= MOST_NAMED)
    if (others := ~np.isin(y, classes)).any():
        keys.append((ax.scatter(*points[others].T, color="grey", **DOTS), "other labels"))
    if len(classes) == 2:
        f = model.decision_function(plane).reshape(mesh[0].shape)
        for levels, style, name in LINES[: 2 - is_one_class]:
            ax.contour(*mesh, f, levels, colors="black", linewidths=1, linestyles=style)
            keys.append((Line2D([], [], color="black", linewidth=1, linestyle=style), name))
    return keys


def _draw_values(
    ax: Axes, model: Model, mesh: Any, points: Floats, y: Labels
) -> list[tuple[Any, str]]:
    f = model.predict(np.column_stack([side.ravel() for side in mesh])).reshape(mesh[0].shape)
    scale = {"vmin": min(f.min(), y.min()), "vmax": max(f.max(), y.max())}
    ax.contourf(*mesh, f, 14, alpha=0.75, **scale)
    dots = ax.scatter(*points.T, c=y, **DOTS, **scale)
    ax.figure.colorbar(dots, ax=ax, label="target (dots) and prediction (bands)")
    return []


def _draw_curve(
    ax: Axes, model: Model, span: Floats, x: Floats, y: Labels
) -> list[tuple[Any, str]]:
    f, half = model.predict(span[:, None]), model.parameters.epsilon
    keys = [(ax.scatter(x, y, **DOTS), "rows"), (ax.plot(span, f, color="black")[0], "prediction")]
    if model.solutions:  # a LIBSVM file does not say how wide its tube is
        if model.parameters.svm_type == "nu_svr":
            half = model.solutions[0].equivalent or 0
        keys.append((ax.fill_between(span, f - half, f + half, color="grey", alpha=0.25), "tube"))
    is_support = np.isin(x, _support_vectors(model, x[:, None]))
    keys.append((ax.scatter(x[is_support], y[is_support], **RINGS), "support vectors"))
    return keys
