"""Costs a file with an operator of our own. `scripts/network gated FILE` writes one."""

import sys

import vcost
from vcost import work


def gated_shapes(node: vcost.Node) -> list[vcost.Tensor]:
    x, weights = node.input(0), node.input(1)
    return [vcost.Tensor((*x.shape[:-1], weights.shape[1] // 2), x.type)]


def gated_work(node: vcost.Node) -> list[work.Step]:
    depth, width = node.input(1).shape
    results = node.output().elements
    return [
        work.Matmul(m=node.input(0).elements // depth, k=depth, n=width),
        work.Map("swish", results),
        work.Map("multiply", results, operand=results),
    ]


vcost.add_operator("com.acme.GatedLinear", shapes=gated_shapes, lowering=gated_work)
cost = vcost.model(sys.argv[1], dims={"tokens": 128}, target="h100")
print(f"{cost['macs']} MACs, {len(cost['unmodelled'])} unmodelled")
