"""Draw the pictures in docs/pictures/ from generated data: `python docs/make_pictures.py`."""

import io
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

import refsvm
from refsvm import plots
from refsvm.io.streams import atomic_write
from refsvm.reference import smo

FOLDER, DOTS_PER_INCH = Path(__file__).with_name("pictures"), 110
COLOURS = {-1: "tab:blue", 1: "tab:orange"}  # as `plots.boundary` colours two classes


def losses():
    figure, (ax,) = panels(1, 6.4, 3.6)
    m = np.linspace(-2, 4, 601)
    ax.plot(m, np.log1p(np.exp(-m)), color="tab:green", label="logistic: log(1 + exp(-m))")
    ax.plot(m, np.maximum(0, 1 - m), color="black", label="hinge: max(0, 1 - m)")
    ax.axvspan(-2, 0, color="tab:red", alpha=0.08)
    ax.axvspan(0, 1, color="grey", alpha=0.12)
    for place, words in ((-1, "wrong side"), (0.5, "inside the\nmargin"), (2.5, "beyond it")):
        ax.text(place, 3.25, words, ha="center", va="top")
    ax.set(xlabel="m = y f(x)", ylabel="loss", xlim=(-2, 4), ylim=(-0.1, 3.4))
    ax.legend(loc="center right")
    save(figure, "losses")


def projections():
    half = np.array([[2, 1.5], [2, -1.5], [3, 0.5], [3.5, 2], [4, -1]])
    X, y = np.vstack((half, -half)), np.repeat([1, -1], len(half))
    best = refsvm.train(X, y, kernel="linear", C=np.inf).w  # by symmetry, b = 0
    figure, axes = panels(2, 9.6, 4.3)
    for ax, w, name in zip(axes, ([1, 0.8], best), ("A poor direction", "The SVM's"), strict=True):
        unit = w / np.linalg.norm(w)
        along, shortest = np.array([-unit[1], unit[0]]), (y * (X @ unit)).min()
        ax.axline((0, 0), unit, color="grey", linewidth=0.8)
        for side in (-1, 0, 1):
            point, style = side * shortest * unit, "dashed" if side else "solid"
            ax.axline(point, point + along, color="black", linewidth=1, linestyle=style)
        for x, label in zip(X, y, strict=True):
            foot = (x @ unit) * unit
            ax.plot(*np.transpose([x, foot]), color=COLOURS[label], linestyle="dotted")
            ax.plot(*foot, color=COLOURS[label], marker=".")
        scatter(ax, X, y)
        arrow(ax, (0, 0), unit / shortest, "w")
        title = f"{name}: shortest projection {shortest:.2f}, |w| = {1 / shortest:.2f}"
        ax.set_title(title, fontsize=11)
        ax.set(xlim=(-4.5, 4.5), ylim=(-3.6, 3.6), aspect="equal")
    save(figure, "projections")


def outlier():
    left = [[0, 2], [1, 1], [1, 3], [1, 4], [2, 0], [2, 2], [3, 5]]
    right = [[6, 1], [7, 0], [7, 2], [7, 4], [8, 1], [8, 5], [9, 3]]
    X, y = np.array([*left, *right, [3, 3]]), np.repeat([-1, 1], [7, 8])
    figure, axes = panels(3, 11, 2.9)
    cases = (("No outlier", 14, 1), ("One outlier", 15, 1), ("One outlier", 15, 100_000))
    for ax, (name, count, C) in zip(axes, cases, strict=True):
        model = refsvm.train(X[:count], y[:count], kernel="linear", C=C)
        plots.boundary(model, X[:count], y[:count], ax)
        ax.set_title(f"{name}, C = {C:,}: margin {model.margin:.2f}", fontsize=11)
        ax.set_aspect("equal")
    share_legend(figure)
    save(figure, "outlier")


def lift():
    angles = np.linspace(0, 2 * np.pi, 20, endpoint=False)
    circle = np.column_stack((np.cos(angles), np.sin(angles)))
    X, y = np.vstack((0.5 * circle[::2], 2 * circle)), np.repeat([1, -1], [10, 20])

    def lifted(points):
        return np.column_stack((points, np.exp(-0.5 * (points**2).sum(axis=1))))

    model = refsvm.train(lifted(X), y, kernel="linear", C=np.inf, tol=1e-9)
    mesh = np.meshgrid(*[np.linspace(-2.4, 2.4, 81)] * 2)
    floor = lifted(np.column_stack([side.ravel() for side in mesh]))
    plane = ((model.rho - floor[:, :2] @ model.w[:2]) / model.w[2]).reshape(mesh[0].shape)
    bump = floor[:, 2].reshape(plane.shape)

    figure = Figure(figsize=(9.6, 4.3), layout="constrained")
    flat, raised = figure.add_subplot(121), figure.add_subplot(122, projection="3d")
    scatter(flat, X, y)
    flat.contour(*mesh, bump - plane, [0], colors="black", linewidths=1)
    flat.plot(0, 0, "k+", markersize=9)
    flat.set(xlabel="x1", ylabel="x2", aspect="equal")
    flat.set_title("The ring, the landmark (+) and the boundary", fontsize=11)
    raised.plot_wireframe(*mesh, bump, rcount=16, ccount=16, color="grey", linewidth=0.4)
    raised.plot_surface(*mesh, plane, rcount=1, ccount=1, color="tab:green", alpha=0.3)
    scatter(raised, lifted(X), y, depthshade=False)
    raised.view_init(elev=12, azim=-55)
    raised.set(xlabel="x1", ylabel="x2", zlabel="similarity", xticks=[-2, 0, 2], yticks=[-2, 0, 2])
    raised.set_title("Lifted by the bump, and split by a plane", fontsize=11)
    save(figure, "lift")


def gamma():
    random = np.random.default_rng(3)
    X = random.uniform(-2, 2, (5_120, 2))
    y = np.where(X[:, 1] - np.sin(2.2 * X[:, 0]) + random.normal(0, 0.35, len(X)) > 0, 1, -1)
    train, test = (X[:120], y[:120]), (X[120:], y[120:])
    figure, axes = panels(3, 11, 4.3)
    for ax, value in zip(axes, (0.01, 0.5, 50), strict=True):
        model = refsvm.train(*train, C=10, gamma=value)
        plots.boundary(model, *train, ax)
        scores = f"training rows {model.score(*train):.0%}, new rows {model.score(*test):.0%}"
        ax.set_title(f"gamma = {value}: {len(model.support)} support vectors\n{scores}", size=11)
    share_legend(figure)
    save(figure, "gamma")


def smo_steps():
    X, y = np.array([[0.0, 0], [0, 2], [1, 2], [2, 3], [3, 0]]), np.array([-1.0, -1, -1, 1, 1])
    K, lower, upper = X @ X.T, np.minimum(y, 0), np.maximum(y, 0)
    beta, g = np.zeros(len(y)), y.copy()
    mesh = np.meshgrid(*[np.linspace(-0.7, 3.9, 2)] * 2)
    figure, axes = panels(3, 10, 3.9)
    for step, ax in enumerate(axes, start=1):
        i, j = smo.select_pair(g, beta < upper, beta > lower, K.diagonal(), K.__getitem__)
        smo.take_step(i, j, beta, g, lower, upper, K.__getitem__)
        w, rho = beta @ X, smo.compute_rho(g, beta < upper, beta > lower)
        f, styles = w[0] * mesh[0] + w[1] * mesh[1] - rho, ["dashed", "solid", "dashed"]
        ax.contour(*mesh, f, [-1, 0, 1], colors="black", linewidths=1, linestyles=styles)
        scatter(ax, X, y)
        ax.scatter(*X[beta != 0].T, s=130, facecolors="none", edgecolors="black")
        for row, x in enumerate(X):
            ax.annotate(row, x, xytext=(10, -4), textcoords="offset points")
        values = ", ".join(f"{value:g}" for value in beta)
        ax.set_title(f"Step {step}: raise {i}, lower {j}\nbeta = {values}", fontsize=11)
        ax.set(aspect="equal", xticks=range(4), yticks=range(4))
    save(figure, "smo-steps")


def king_rook():
    X, y = refsvm.datasets.king_rook()
    train = np.random.default_rng(0).permutation(len(y))[:5_000]
    result = refsvm.tune(X[train], y[train], scale="standard", progress=False)
    for name, grid in zip(("coarse", "fine"), result.grids, strict=True):
        figure = Figure(figsize=(10.4, 4.3), layout="constrained")
        flat = plots.contour(grid, figure.add_subplot(121))
        raised = plots.surface(grid, figure.add_subplot(122, projection="3d"))
        headline = flat.get_title().replace("\n", " ")
        figure.suptitle(f"King and rook against king, 5,000 positions. {headline}")
        for ax in (flat, raised):
            ax.set_title("")
        raised.set_zlabel("")  # the colour bar beside it says the same
        for axis in (raised.xaxis, raised.yaxis):
            axis.set_ticks(axis.get_ticklocs()[::2])
        save(figure, f"king-rook-{name}")


def pca():
    X = np.random.default_rng(1).multivariate_normal([4, 3], [[3, 1.6], [1.6, 1.3]], 150)
    components = refsvm.pca(X)
    figure, (before, after) = panels(2, 10.4, 3.9)
    shading = {"c": components.tsquare, "s": 14, "cmap": "viridis_r"}
    before.scatter(*X.T, **shading)
    for place, axis in enumerate((components.coeff * 2 * np.sqrt(components.latent)).T):
        arrow(before, components.mean, components.mean + axis, f"coeff[:, {place}]")
    before.set(xlabel="feature 1", ylabel="feature 2", title="The rows, and coeff")
    dots = after.scatter(*components.score.T, **shading)
    variances = " and ".join(f"{value:.2f}" for value in components.latent)
    after.set(xlabel="score[:, 0]", ylabel="score[:, 1]", title=f"score, with latent {variances}")
    for ax in (before, after):
        ax.set_aspect("equal", adjustable="datalim")
    figure.colorbar(dots, ax=after, label="tsquare")
    save(figure, "pca")


def panels(count, width, height):
    figure = Figure(figsize=(width, height), layout="constrained")
    return figure, figure.subplots(1, count, squeeze=False)[0]


def scatter(ax, X, y, **style):
    ax.scatter(*X.T, c=[COLOURS[label] for label in y], s=36, zorder=3, **style)


def arrow(ax, start, end, name):
    style = {"arrowstyle": "-|>", "color": "tab:red", "linewidth": 2, "shrinkA": 0, "shrinkB": 0}
    ax.annotate("", end, start, arrowprops=style)
    ax.annotate(name, end, (-2, 6), textcoords="offset points", color="tab:red", ha="right")


def share_legend(figure):
    """One legend under all panels, where it hides no row."""
    legend = figure.axes[0].get_legend()
    labels = [text.get_text() for text in legend.get_texts()]
    figure.legend(legend.legend_handles, labels, loc="outside lower center", ncols=len(labels))
    for ax in figure.axes:
        ax.get_legend().remove()
        ax.set(xlabel="", ylabel="")


def save(figure, name):
    """A palette of 256 colours keeps the file small."""
    drawn = io.BytesIO()
    figure.savefig(drawn, format="png", dpi=DOTS_PER_INCH, bbox_inches="tight")
    picture = Image.open(drawn).convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=1)
    with atomic_write(FOLDER / f"{name}.png") as file:
        picture.save(file, format="png", optimize=True)


if __name__ == "__main__":
    for draw in (losses, projections, outlier, lift, gamma, smo_steps, king_rook, pca):
        draw()
