"""Prunes a Triton autotuner's candidates to the five that vcost expects to be quickest.

    @triton.autotune(configs, key=["M", "N", "K"], prune_configs_by=pruning("bf16", "h100"))

It runs without Triton, on a stand-in for `triton.Config`.
"""

import itertools
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

import vcost


def pruning(element: str, target: str, keep: int = 5) -> dict[str, Any]:
    """A value for `prune_configs_by`, for a kernel with the names of Triton's matmul tutorial."""
    fields = ["m", "n", "k", "tileM", "tileN", "tileK", "stages", "splitK"]
    matmul = vcost.bind(f"gpu::Matmul<{element}>", fields, target=target)

    def prune(configs: Sequence[Any], named_args: Mapping[str, Any], **kwargs: Any) -> list[Any]:
        shape = [{**named_args, **kwargs}[name] for name in "MNK"]
        tile = [np.array([c.kwargs[f"BLOCK_SIZE_{name}"] for c in configs]) for name in "MNK"]
        stages = np.array([max(1, c.num_stages) for c in configs])
        splits = np.array([c.kwargs.get("SPLIT_K", 1) for c in configs])
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", vcost.EstimateWarning)  # Rough figures will do.
            cost = matmul(*shape, *tile, stages, splits)
        quickest = np.argsort(cost.seconds, kind="stable")[: min(keep, cost.feasible.sum())]
        return [configs[i] for i in quickest] or list(configs)

    return {"early_config_prune": prune}


@dataclass
class Config:
    """What `prune` reads of a `triton.Config`."""

    kwargs: dict[str, int]
    num_stages: int


if __name__ == "__main__":
    sides = (16, 32, 64, 128, 256)
    candidates = [
        Config({"BLOCK_SIZE_M": m, "BLOCK_SIZE_N": n, "BLOCK_SIZE_K": k}, stages)
        for m, n, k, stages in itertools.product(sides, sides, (32, 64, 128), (2, 3, 4, 5))
    ]
    prune = pruning("bf16", "h100")["early_config_prune"]
    for rows in (16, 4096):
        kept = prune(candidates, {"M": rows, "N": 4096, "K": 4096})
        print(f"M={rows}: {len(kept)} of {len(candidates)} candidates")
        for config in kept:
            print(" ", "x".join(map(str, config.kwargs.values())), f"in {config.num_stages} stages")
