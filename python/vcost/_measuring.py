"""Fitting to measurements, and comparing with them."""

import json
import os
from collections.abc import Sequence
from numbers import Real
from typing import Any

from . import _native
from ._base import encoded, reported
from ._error import Error
from ._measured import Measured, Measurements, Row, as_file, files_and_rows
from ._network import Networks
from ._runs import keywords_of, runs_in
from ._target import Path, TargetLike, wrap_target


def _names(files: Sequence[Path | bytes]) -> str:
    return ", ".join(map(os.fsdecode, files)) or "rows in memory"


class Measuring(Networks):
    """The methods of a Registry that stand for `vcost fit`, `validate` and `calibrate`.

    Measurements are a path, or a list of paths and rows. A row is a dict: a line of JSON Lines, or
    a row of a table such as `{"vertex": "npu::Matmul<f16>", "m": 8, "seconds": 1e-5}`. `target` is
    that of rows that name none.
    """

    def _measured(
        self, given: Measurements, target: TargetLike | None, keyword: str, output: Path | None
    ) -> Measured:
        files, rows = files_and_rows(given)
        self._check_outputs(files, [target], **{keyword: output})
        paths = [os.fsencode(each) for each in files]
        return Measured(paths, as_file(rows), self._target_if_any(target), encoded(output))

    def fit(
        self,
        measurements: Measurements,
        /,
        *,
        target: TargetLike | None = None,
        output: Path | None = None,
    ) -> dict[str, Any]:
        """Gives an estimator file with a formula for each vertex, and writes it to `output`."""
        return reported(*self._native.fit(self._measured(measurements, target, "output", output)))

    def validate(
        self,
        measurements: Measurements,
        /,
        *,
        target: TargetLike | None = None,
        max_error: float | None = None,
        strict: bool = False,
        svg: Path | None = None,
    ) -> dict[str, Any]:
        """Compares estimates with measurements, in the keys of `vcost validate --json`.

        It is an Error if a row has no estimate, or one that is off by over `max_error` percent.
        """
        measured = self._measured(measurements, target, "svg", svg)
        percent = None if max_error is None else str(max_error)
        text, errors = self._native.validate(measured, percent, strict)
        if errors:
            more = f" (and {len(errors) - 1} more)" if errors[1:] else ""
            raise Error("bad-input", errors[0] + more)
        return reported(text)

    def calibrate(
        self,
        measurements: Measurements,
        /,
        *,
        target: TargetLike | None = None,
        folds: int = 5,
        fresh: bool = False,
        source: str | None = None,
        output: Path | None = None,
    ) -> dict[str, Any]:
        """Fits the tunables of a machine's estimators, and writes a target file to `output`.

        The result has the keys of `vcost calibrate --json`, and the Target as "calibrated".
        """
        if folds < 0:
            raise Error("bad-input", f"'folds' is {folds}, but it cannot be negative", "folds")
        measured = self._measured(measurements, target, "output", output)
        source = source or _names(measured.files)
        text, doubts, calibrated = self._native.calibrate(measured, folds, fresh, source)
        return {**reported(text, doubts), "calibrated": wrap_target(calibrated)}

    def calibrate_runtime(
        self,
        runs: Measurements,
        runtime: Path,
        /,
        *,
        fit: str | Sequence[str] = (),
        source: str | None = None,
        output: Path | None = None,
    ) -> dict[str, Any]:
        """Fits the numbers `fit` of a runtime to the times of whole networks.

        A run has a "file", which may be anything that `model` takes, its "seconds", and either
        "args" or keywords of `model`. The result has the keys of the command's JSON, and as
        "calibrated" a dict for the `runtime` of `model`.
        """
        files, rows = files_and_rows(runs)
        placed = [run for path in files for run in runs_in(path)]
        placed += [(f"run {number}", row) for number, row in enumerate(rows, 1)]
        subjects = [run.get("file") for _, run in placed]
        self._check_outputs([*files, *subjects], [runtime], output=output)
        text, file = self._native.calibrate_runtime(
            os.fsencode(runtime),
            [self._timed_run(*each) for each in placed],
            [fit] if isinstance(fit, str) else list(fit),
            source or f"Calibrated by vcost on {_names(files)}",
            encoded(output),
        )
        return {**json.loads(text), "calibrated": json.loads(file)}

    def _timed_run(self, place: str, run: Row) -> tuple[object, ...]:
        given = dict(run)
        subject = given.pop("file", None)
        stated = {key: given.pop(key) for key in _native.TIMED_FIGURES if key in given}
        stated.update(given.pop("expect", {}))
        figures = {key: stated[key] for key in _native.TIMED_FIGURES if key in stated}
        try:
            valid = [isinstance(each, Real) and 0 < float(each) < 1e12 for each in figures.values()]
            if subject is None or not valid or not all(valid):
                raise Error("bad-input", "a run needs a 'file', and 'seconds' above zero")
            given.update(keywords_of(given.pop("args", ())))
            subjects, keywords = self._model_arguments(self._bound(subject, given))
        except TypeError as error:
            raise Error("bad-input", f"{place}: {error}") from None
        except Error as error:
            raise Error(error.code, f"{place}: {error}", error.field) from None
        return (
            place,
            str(hash(subjects[0])),
            [(k, float(v)) for k, v in figures.items()],
            subjects,
            keywords,
        )
