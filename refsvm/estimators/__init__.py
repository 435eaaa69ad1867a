"""scikit-learn's support vector estimators, on refsvm's solver."""

from refsvm.records.errors import MissingExtraError

try:
    import sklearn  # noqa: F401
except ImportError:
    raise MissingExtraError(
        "the estimators need scikit-learn: pip install 'refsvm[sklearn]'"
    ) from None

from refsvm.estimators.classifiers import SVC, NuSVC
from refsvm.estimators.outliers import OneClassSVM
from refsvm.estimators.regressors import SVR, NuSVR
from refsvm.estimators.tuned import TunedSVC, TunedSVR

__all__ = ["SVC", "SVR", "NuSVC", "NuSVR", "OneClassSVM", "TunedSVC", "TunedSVR"]
