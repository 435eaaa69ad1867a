"""TunedSVC and TunedSVR: `tune` as an estimator."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from sklearn.base import RegressorMixin

from refsvm.core.model import Model
from refsvm.estimators.base import Estimator
from refsvm.estimators.classifiers import Classifier
from refsvm.records.errors import InputError
from refsvm.records.kernels import KernelChoice

# At these values a parameter is left unsaid, so that the search or its grid may choose it.
OPEN = {"degree": 3, "coef0": 0.0, "scale": "auto"}


@dataclass(kw_only=True, eq=False, repr=False)
class Tuned(Estimator):
    """A parameter left at None is for the search to choose; one that is given stays fixed."""

    kernel: KernelChoice | None = None
    C: float | None = None
    gamma: float | str | None = None
    tol: float | None = None
    cache_size: float = 500
    scale: str | None = "auto"
    pca: float | None = None
    cv: Any = 5
    scoring: Any = None
    grid: Mapping[str, Iterable[Any]] | None = None
    refine: bool = True

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None) -> Self:
        """Search, then fit on all rows. Rows of one of the `groups` stay in one fold."""
        return self._fit(X, y, sample_weight=sample_weight, groups=groups)

    def _train(
        self, X: Any, y: Any, keywords: dict[str, Any], **data: Any
    ) -> tuple[Model, list[Warning]]:
        from refsvm.selection.tuning import run_tuning

        if len(y) == 1:
            raise InputError("cross-validation needs more than one sample")
        fixed = {k: v for k, v in keywords.items() if v != OPEN.get(k)}
        result, advice = run_tuning(
            X, y, self.cv, self.scoring,
            grid=self.grid, refine=self.refine, progress=bool(self.verbose), **data, **fixed,
        )  # fmt: skip
        if self.verbose:
            print(result.summary())
        self.tuning_ = result
        self.best_params_, self.best_score_ = result.best_params, result.best_score
        return result.model, advice


@dataclass(kw_only=True, eq=False, repr=False)
class TunedSVC(Classifier, Tuned):
    """An SVC that chooses its scaling, C and gamma by cross-validation when it is fitted."""

    _svm_type = "c_svc"


@dataclass(kw_only=True, eq=False, repr=False)
class TunedSVR(RegressorMixin, Tuned):  # type: ignore[misc]
    """An SVR that chooses its scaling, C, gamma and epsilon by cross-validation when fitted."""

    _svm_type = "epsilon_svr"

    epsilon: float | None = None
    random_state: Any = None
