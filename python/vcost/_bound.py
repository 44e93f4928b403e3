"""Estimators for an inner loop, and over arrays."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, overload

from . import _native
from ._error import Error, EstimateWarning
from ._fields import Plain, Value
from ._result import ArrayResult, Result

if TYPE_CHECKING:
    from numpy.typing import NDArray

# The type in which the library reads each kind of array.
_WIDEST = {"b": "bool", "u": "uint64", "i": "int64", "f": "float64"}


def _column(field: str, array: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    import numpy as np

    if array.dtype.kind not in _WIDEST:
        message = f"field '{field}' is an array of {array.dtype}, but it must hold numbers"
        raise Error("bad-field", message, field)
    if np.any(getattr(array, "mask", False)):
        raise Error("bad-field", f"field '{field}' has masked elements; fill or drop them", field)
    return np.require(np.broadcast_to(array, shape), _WIDEST[array.dtype.kind], ["C", "A"])


class BoundEstimator:
    """An estimator with its vertex, target and field names resolved; see `Registry.bind`."""

    def __init__(
        self,
        native: _native.Bound,
        varying: tuple[str, ...],
        doubts: Callable[[Mapping[str, Value]], list[str]],
        owner: object,
    ) -> None:
        self._native = native
        self._varying = varying
        self._doubts = doubts  # It asks again by name, as a bound estimator gives no reasons.
        self._owner = owner  # It keeps the Python functions alive.
        self._vertex = native.name()
        self._module = native.module()

    @overload
    def __call__(self, *values: Plain) -> Result: ...  # type: ignore[misc]
    @overload
    def __call__(self, *values: Value) -> ArrayResult: ...

    def __call__(self, *values: Value) -> Result | ArrayResult:
        """Takes a value for each varying field.

        NumPy arrays are broadcast against each other, and each element is one query. A list is one
        value, of a list field. The warnings of an array are those of its most doubtful element.
        """
        if len(values) != len(self._varying):
            raise Error(
                "bad-field",
                f"{self._vertex}: it is bound to {len(self._varying)} fields "
                f"({', '.join(self._varying)}), but was given {len(values)} values",
            )
        result: Result | ArrayResult
        numpy = sys.modules.get("numpy")  # Whoever has an array has imported it.
        if numpy and any(isinstance(value, numpy.ndarray) for value in values):
            result, doubtful = self._over_arrays(dict(zip(self._varying, values, strict=True)))
        else:
            figures, is_doubtful = self._native.one(values)
            result = Result(self._vertex, self._module, *figures)
            doubtful = dict(zip(self._varying, values, strict=True)) if is_doubtful else None
        if doubtful is not None:
            for doubt in self._doubts(doubtful):
                warnings.warn(f"{self._vertex}: {doubt}", EstimateWarning, 2)
        return result

    def _over_arrays(self, values: dict[str, Value]) -> tuple[ArrayResult, dict[str, Value] | None]:
        """The result, and the values of its most doubtful element, if any is."""
        import numpy as np

        arrays = {field: value for field, value in values.items() if isinstance(value, np.ndarray)}
        try:
            shape = np.broadcast_shapes(*(array.shape for array in arrays.values()))
        except ValueError:
            shapes = ", ".join(f"'{field}' is {array.shape}" for field, array in arrays.items())
            message = f"{self._vertex}: the arrays do not broadcast to one shape: {shapes}"
            raise Error("bad-field", message) from None
        arrays = {field: _column(field, array, shape) for field, array in arrays.items()}
        columns: list[object] = [arrays.get(field, (value,)) for field, value in values.items()]
        cycles, flops = np.empty(shape, np.uint64), np.empty(shape, np.uint64)
        seconds = np.empty(shape, np.float64)
        runs_on, fidelity, row = self._native.many(columns, cycles, flops, seconds)
        result = ArrayResult(self._vertex, self._module, cycles, flops, seconds, runs_on, fidelity)
        if row is None:
            return result, None
        return result, values | {field: array.item(row) for field, array in arrays.items()}
