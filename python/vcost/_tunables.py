"""Numbers of an estimator that `calibrate` fits."""

from dataclasses import dataclass

from . import _native


@dataclass(frozen=True)
class Tunable:
    """A number that is `prior` until it is fitted, and stays from `least` to `most`.

    `spread` is how far the prior may be off, as a natural logarithm; by default, a quarter of the
    range.
    """

    prior: float
    least: float
    most: float
    spread: float = 0


class TunableSet:
    """Numbers that are fitted together: `TunableSet("matmul", rate=Tunable(0.8, 0.1, 1))`.

    A target holds their values under the keys `tuned.SET.NUMBER`.
    """

    def __init__(self, name: str, /, **numbers: Tunable) -> None:
        self._native = _native.TunableSet(
            name, [(key, n.prior, n.least, n.most, n.spread) for key, n in numbers.items()]
        )
