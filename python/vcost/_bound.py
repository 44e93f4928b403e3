"""Estimators for an inner loop, and over arrays."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from . import _native
from ._error import Error
from ._fields import Value
from ._result import ArrayResult

if TYPE_CHECKING:
    from numpy.typing import NDArray

# The type in which the library reads each kind of array.
_WIDEST = {"b": "bool", "u": "uint64", "i": "int64", "f": "float64"}


def _column(field: str, array: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    import numpy as np

    if array.dtype.kind not in _WIDEST:
        message = f"field '{field}' is an array of {array.dtype}, but it must hold numbers"
        raise Error("bad-field", message, field)
    if hasattr(array, "mask") and np.any(array.mask):
        raise Error("bad-field", f"field '{field}' has masked elements; fill or drop them", field)
    full = array if array.shape == shape else np.broadcast_to(array, shape)
    column = np.asarray(full, _WIDEST[array.dtype.kind], "C")
    return column if column.flags.aligned else column.copy()


class BoundEstimator(_native.Bound):
    """An estimator with its vertex, target and field names resolved; see `Registry.bind`.

    A call takes a value for each varying field. NumPy arrays are broadcast against each other, and
    each element is one query. A list is one value, of a list field. The warnings of an array are
    those of its most doubtful element.
    """

    # The registry, which keeps the Python functions alive.
    _owner: object

    def __copy__(self) -> BoundEstimator:
        return self

    def _over_arrays(self, *given: Value) -> ArrayResult:
        """The library calls this if any value is an array."""
        import numpy as np

        vertex, module, varying = self._names()
        values = dict(zip(varying, given, strict=True))
        arrays = {field: value for field, value in values.items() if isinstance(value, np.ndarray)}
        shapes = {array.shape for array in arrays.values()}
        try:
            shape = shapes.pop() if len(shapes) == 1 else np.broadcast_shapes(*shapes)
        except ValueError:
            listed = ", ".join(f"'{field}' is {array.shape}" for field, array in arrays.items())
            message = f"{vertex}: the arrays do not broadcast to one shape: {listed}"
            raise Error("bad-field", message) from None
        columns: list[object] = [
            _column(field, arrays[field], shape) if field in arrays else (value,)
            for field, value in values.items()
        ]
        cycles, flops = np.empty(shape, np.uint64), np.empty(shape, np.uint64)
        seconds = np.empty(shape, np.float64)
        runs_on, fidelity = self._many(columns, cycles, flops, seconds)
        return ArrayResult(vertex, module, cycles, flops, seconds, runs_on, fidelity)
