"""SVR and NuSVR."""

from dataclasses import dataclass

from sklearn.base import RegressorMixin

from refsvm.estimators.base import Untuned


@dataclass(kw_only=True, eq=False, repr=False)
class SVR(RegressorMixin, Untuned):  # type: ignore[misc]
    """epsilon-support vector regression, with the parameters of `sklearn.svm.SVR` and `n_jobs`."""

    _svm_type = "epsilon_svr"

    C: float = 1.0
    epsilon: float = 0.1


@dataclass(kw_only=True, eq=False, repr=False)
class NuSVR(RegressorMixin, Untuned):  # type: ignore[misc]
    """nu-support vector regression, with the parameters of `sklearn.svm.NuSVR` and `n_jobs`."""

    _svm_type = "nu_svr"

    nu: float = 0.5
    C: float = 1.0
