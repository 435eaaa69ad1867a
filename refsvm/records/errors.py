"""The errors and warnings that refsvm raises."""


class RefsvmError(Exception):
    """The base of every error whose message is written for the user."""


class InputError(RefsvmError, ValueError):
    """The data, a file or a parameter cannot be used. The message names the cause and the place."""


class UnsolvableError(InputError):
    """These parameters give no model on these rows. A search marks the cell and goes on."""


class KernelOverflowError(UnsolvableError):
    """A kernel value, or a sum of them, does not fit in float64."""

    def __init__(
        self,
        message: str = "kernel overflow: the kernel's values do not fit in float64; "
        "scale the features, or lower gamma, degree or C",
    ) -> None:
        super().__init__(message)


class MissingExtraError(RefsvmError, ImportError):
    """An optional package is needed. The message names the extra that installs it."""


class StoppedError(RefsvmError):
    """A call ended early because its control was told to stop."""


class RefsvmWarning(UserWarning):
    """The base of every warning."""


class ConvergenceWarning(RefsvmWarning):
    """A solver stopped before it reached `tol`. The model is usable, but not optimal."""


class DataWarning(RefsvmWarning):
    """The data can be used, but probably not in the way that was meant."""
