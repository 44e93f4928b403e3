"""Errors and warnings, and their way through the native library."""

import threading

# What this thread's estimator last raised. Only its description can pass through the library.
_raised = threading.local()


class Error(Exception):
    """A refusal. `code` is stable, such as "bad-field"; `field` is the one at fault, if any."""

    def __init__(self, code: str, message: str, field: str | None = None) -> None:
        super().__init__(code, message, field)
        self.code = code
        self.message = message
        self.field = field

    def __str__(self) -> str:
        return self.message


class EstimateWarning(UserWarning):
    """A figure is a placeholder, or is less trustworthy than it looks."""


def to_native(raised: BaseException, culprit: str) -> Error:
    """The Error that stands for what a callback raised, until `from_native` is given it."""
    if isinstance(raised, Error):
        error = raised
    else:
        error = Error("estimator-failed", f"{culprit} raised {raised!r}")
    _raised.last = (error, raised)
    return error


def from_native(code: str, message: bytes, field: bytes) -> BaseException:
    """The exception to raise for an error of the library."""
    error = Error(code, message.decode(errors="replace"), field.decode(errors="replace") or None)
    stand_in, cause = vars(_raised).pop("last", (None, None))
    # The library may have coped with that one, and failed for another reason.
    is_same = stand_in and stand_in.code == code and stand_in.field in (None, error.field)
    if is_same and isinstance(cause, BaseException):
        if not isinstance(cause, Exception):
            return cause  # KeyboardInterrupt and SystemExit are not failures of the estimator.
        error.__cause__ = cause
    return error
