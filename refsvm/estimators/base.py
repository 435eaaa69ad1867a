"""What all the estimators share: fitting through the core, and the fitted attributes."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, check_random_state

from refsvm.core import training
from refsvm.core.dataset import check_dataset
from refsvm.core.model import Model
from refsvm.estimators import inputs, messages
from refsvm.estimators.attributes import Attributes
from refsvm.records.arrays import Floats, Integers, Labels
from refsvm.records.checks import check_whole
from refsvm.records.errors import InputError
from refsvm.records.kernels import KernelChoice
from refsvm.records.parameters import EXECUTION_NAMES, PARAMETER_NAMES, split_keywords

CORE_NAMES = frozenset(PARAMETER_NAMES + EXECUTION_NAMES)


@dataclass(kw_only=True, eq=False, repr=False)
class Estimator(BaseEstimator):  # type: ignore[misc]
    """The fields are the parameters. After `fit`, `model_` is the refsvm model."""

    _svm_type: ClassVar[str]

    degree: int = 3
    coef0: float = 0.0
    verbose: bool | int = False
    max_iter: int = -1
    n_jobs: int | None = None

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        return self._fit(X, y, sample_weight=sample_weight)

    def predict(self, X: Any) -> Labels:
        return self._evaluate(Model.predict, X)

    @property
    def model_(self) -> Model:
        return self._fitted.model

    @property
    def support_(self) -> Integers:
        return self._fitted.support

    @property
    def support_vectors_(self) -> Any:
        return self._fitted.support_vectors

    @property
    def n_support_(self) -> Integers:
        count = max(len(self.model_.classes), 1)
        return np.bincount(self._fitted.vector_classes, minlength=count).astype(np.int32)

    @property
    def dual_coef_(self) -> Any:
        return self._fitted.dual_coef

    @property
    def intercept_(self) -> Floats:
        return -self._fitted.sign * self.model_.machine.rho

    @property
    def coef_(self) -> Any:
        if self.model_.parameters.kernel != "linear":
            raise AttributeError("coef_ is only available when using a linear kernel")
        return self._fitted.coef

    @property
    def fit_status_(self) -> int:
        return int(not self.model_.converged)

    @property
    def n_iter_(self) -> Any:
        counts = [solution.iterations for solution in self.model_.solutions]
        return np.array(counts) if self.model_.parameters.is_classifier else counts[0]

    @property
    def _gamma(self) -> float:
        """Private in scikit-learn too, but its users' only way to read what "scale" came to."""
        return np.float64(self.model_.machine.kernel.gamma)

    def __sklearn_is_fitted__(self) -> bool:
        return "_attributes" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        tags.input_tags.sparse = True
        return tags

    @property
    def _fitted(self) -> Attributes:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        return self._attributes

    def _fit(self, X: Any, y: Any, **data: Any) -> Self:
        self.__dict__.pop("_attributes", None)  # a failed fit must not leave the old model in use
        X, self._has_fixed_columns = inputs.training_rows(self, X)
        y = None if self._svm_type == "one_class" else inputs.targets(self, y)
        try:
            model, advice = self._train(X, y, self._keywords(y), **data)
        except InputError as error:
            messages.reword(error)
            raise
        self._attributes = Attributes(model)
        self.shape_fit_ = getattr(X, "shape", None) or (len(X),)
        self._describe_targets(y, data["sample_weight"])
        if self.verbose:
            print(model.summary())
        messages.warn(advice)
        return self

    def _keywords(self, y: Any) -> dict[str, Any]:
        """The parameters as keywords of `train`."""
        keywords = {name: value for name, value in vars(self).items() if name in CORE_NAMES}
        check_whole("max_iter", self.max_iter, -1, 2**62)
        keywords["max_iter"] = None if self.max_iter == -1 else self.max_iter
        keywords["svm_type"] = self._svm_type
        if (state := getattr(self, "random_state", None)) is not None:
            is_seed = isinstance(state, Integral)
            keywords["seed"] = state if is_seed else check_random_state(state).randint(2**31 - 1)
        return keywords

    def _train(
        self, X: Any, y: Any, keywords: dict[str, Any], **data: Any
    ) -> tuple[Model, list[Warning]]:
        learned, execution = split_keywords(keywords)
        return training.fit(check_dataset(X, y, data["sample_weight"], learned), learned, execution)

    def _describe_targets(self, y: Any, sample_weight: Any) -> None:
        """Set the fitted attributes that need more of y than the model keeps."""

    def _evaluate(self, method: Callable[[Model, Any], Labels], X: Any) -> Labels:
        model = self.model_
        try:
            return method(model, inputs.matching_rows(self, X) if self._has_fixed_columns else X)
        except InputError as error:
            messages.reword(error)
            raise


@dataclass(kw_only=True, eq=False, repr=False)
class Untuned(Estimator):
    """`shrinking` is accepted and has no effect: the solver decides for itself."""

    kernel: KernelChoice = "rbf"
    gamma: float | str = "scale"
    tol: float = 1e-3
    cache_size: float = 200
    shrinking: bool = True
