"""The core's warnings and errors, in the classes and the words that scikit-learn's users know."""

import warnings
from collections.abc import Iterable

from sklearn import exceptions

from refsvm.records import errors

# The core's advice names keywords of `train` that the estimators do not have.
EQUIVALENTS = {
    "scale='standard'": "StandardScaler",
    "train with impute='mean'": "use SimpleImputer",
    "train with --impute mean (in Python, impute='mean')": "use SimpleImputer",
    "svm_type='epsilon_svr'": "SVR",
}


class ConvergenceWarning(errors.ConvergenceWarning, exceptions.ConvergenceWarning):  # type: ignore[misc]
    """A filter for either library's class catches it."""


def reword(problem: Exception) -> None:
    message = str(problem)
    for ours, theirs in EQUIVALENTS.items():
        message = message.replace(ours, theirs)
    problem.args = (message,)


def warn(advice: Iterable[Warning]) -> None:
    for warning in advice:
        reword(warning)
        is_unconverged = isinstance(warning, errors.ConvergenceWarning)
        warnings.warn(
            ConvergenceWarning(*warning.args) if is_unconverged else warning, stacklevel=4
        )
