"""Pictures. Each function draws on the Matplotlib axes `ax`, or on new ones, and returns them."""

from refsvm.plots.grids import contour, surface
from refsvm.plots.regions import boundary
from refsvm.plots.results import confusion_matrix, explained_variance, roc

__all__ = ["boundary", "confusion_matrix", "contour", "explained_variance", "roc", "surface"]
