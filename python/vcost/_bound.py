"""Estimators for an inner loop, and over arrays."""

from __future__ import annotations

import sys
import warnings
from typing import TYPE_CHECKING, Any, overload

from . import _native
from ._error import Error, EstimateWarning
from ._fields import Plain, Value, spell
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

    def __init__(self, native: _native.Bound, varying: tuple[str, ...], owner: object) -> None:
        self._native = native
        self._varying = varying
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
        value, of a list field.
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
            result = self._over_arrays(dict(zip(self._varying, values, strict=True)))
        else:
            figures = self._native.one(list(map(spell, self._varying, values)))
            result = Result(self._vertex, self._module, *figures)
        if result.fidelity == "placeholder":
            warnings.warn(f"{self._vertex}: the figure is a placeholder", EstimateWarning, 2)
        return result

    def _over_arrays(self, values: dict[str, Value]) -> ArrayResult:
        import numpy as np

        arrays = {field: value for field, value in values.items() if isinstance(value, np.ndarray)}
        try:
            shape = np.broadcast_shapes(*(array.shape for array in arrays.values()))
        except ValueError:
            shapes = ", ".join(f"'{field}' is {array.shape}" for field, array in arrays.items())
            message = f"{self._vertex}: the arrays do not broadcast to one shape: {shapes}"
            raise Error("bad-field", message) from None
        columns: list[object] = [
            _column(field, arrays[field], shape) if field in arrays else spell(field, value)
            for field, value in values.items()
        ]
        cycles, flops = np.empty(shape, np.uint64), np.empty(shape, np.uint64)
        seconds = np.empty(shape, np.float64)
        runs_on, fidelity = self._native.many(columns, cycles, flops, seconds)
        return ArrayResult(self._vertex, self._module, cycles, flops, seconds, runs_on, fidelity)
