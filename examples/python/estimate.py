"""Queries built-in estimators, adds one, and overrides another."""

import dataclasses
import math

import numpy as np

import vcost

SWISH = "popnn::NonLinearity1D<half,SWISH>"

wide = vcost.Target("ipu2", workerContexts=8)
print(vcost.estimate(SWISH, data=1024, target=wide))

swish = vcost.bind(SWISH, ["data"], target="ipu2")
print(swish(np.arange(256, 1025, 256)).cycles)

print(vcost.explain(SWISH, data=1024)["shareOfPeak"])
print([field["name"] for field in vcost.describe("NonLinearity2D")["fields"]])

plan = vcost.plan("matmul", m=128, k=256, n=512, target="bow")
print(plan["cycles"], vcost.cost_plan(plan, target=wide)["cycles"])

program = vcost.lower_plan(plan)
program["steps"].append({"copy": [{"tiles": "all", "bytes": 2048}]})
print(vcost.graph(program)["cycles"])

swept = vcost.sweep_plans("matmul", m=[64, 128], k=64, n=64, settings={"tiles": [368, 736]})
for point in swept["points"]:
    print(point["at"], point["cycles"])

npu = vcost.Target({"kind": "npu", "clockHz": 1e9, "extra": {"lanes": 64}})
print(npu["extra.lanes"])

try:
    vcost.estimate(SWISH, data=-1)
except vcost.Error as error:
    print(error.code, error.field)


@vcost.estimator("acme::RmsNorm<half>", "acme::RmsNorm<float>", module="acme")
def rms_norm(vertex: vcost.Vertex, target: vcost.Target) -> vcost.Estimate:
    elements, workers = vertex.number("data"), target["workerContexts"]
    vectors = math.ceil(elements / (target.vector_width(str(vertex.arguments[0])) * workers))
    return vcost.Estimate(cycles=20 + workers * (9 + 3 * vectors), flops=3 * elements)


@vcost.estimator(SWISH, override=True, module="acme")
def swish_with_launch(vertex: vcost.Vertex, target: vcost.Target) -> vcost.Estimate:
    builtin = vertex.replaced(target)
    return dataclasses.replace(builtin, cycles=builtin.cycles + 40)


print(f"RmsNorm: {vcost.estimate('RmsNorm<f16>', data=1000).cycles} cycles")
print(f"swish: {vcost.estimate(SWISH, data=1024).cycles} cycles")
