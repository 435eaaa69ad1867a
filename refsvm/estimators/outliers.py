"""OneClassSVM."""

from dataclasses import dataclass
from typing import Any

from sklearn.base import OutlierMixin

from refsvm.core.model import Model
from refsvm.estimators.base import Untuned
from refsvm.records.arrays import Floats


@dataclass(kw_only=True, eq=False, repr=False)
class OneClassSVM(OutlierMixin, Untuned):  # type: ignore[misc]
    """Outlier detection, with the parameters of `sklearn.svm.OneClassSVM` and `n_jobs`."""

    _svm_type = "one_class"

    nu: float = 0.5

    def decision_function(self, X: Any) -> Floats:
        """Positive inside the boundary and negative outside."""
        return self._evaluate(Model.decision_function, X)

    def score_samples(self, X: Any) -> Floats:
        return self.decision_function(X) + self.offset_

    @property
    def offset_(self) -> Floats:
        return -self.intercept_
