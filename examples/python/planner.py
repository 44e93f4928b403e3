"""Chooses how to split and fuse a feed-forward layer, by asking vcost what each choice costs."""

import itertools

import vcost


def seconds(devices: int, fused: bool) -> float:
    g = vcost.Graph(mesh={"tensor": devices})
    up = g.shard(g.weight((4096, 16384), "bf16"), 1, "tensor")
    h = g.matmul(g.input((16, 4096), "bf16"), up)
    h = g.map("gelu", h if fused else g.barrier(h))
    g.output(g.matmul(h, g.weight((16384, 4096), "bf16")))
    return float(vcost.model(g, target="h100", runtime="tensorrt")["seconds"])


best = min(itertools.product([1, 2, 4], [False, True]), key=lambda choice: seconds(*choice))
print(best)  # (4, True)
