"""A client of what vcost 0.3.0 added. Usage, in this folder: client.py PLUGIN.so SCRATCH_FOLDER

The note of files/kernels.json gives the formulas behind every time.
"""

import sys
import warnings
from pathlib import Path

import vcost
from vcost import work

warnings.simplefilter("ignore", vcost.EstimateWarning)
CHIP, scratch = "files/chip.json", Path(sys.argv[2])
mine = vcost.Registry()
mine.load_estimators("files/kernels.json")
mine.load_plugin(sys.argv[1])

# Four times a product of 1000 + 32 x 64 x 64 / 1024 = 1128 cycles, and an all-reduce of 2256.
g = vcost.Graph(mesh={"tensor": 2}, registry=mine)
x = g.input((32, 64), "f16")
with g.named("layers").loop(4, x) as carried:
    with g.module("mlp"), g.kernel():
        h = g.map("maximum", g.named("up").matmul(carried[0], g.weight((64, 64), "f16")), 1)
    carried[0] = g.collective("all-reduce", h, axis="tensor")
g.output(*carried)
g.save(scratch / "loop.json")
loaded = vcost.Graph.load(scratch / "loop.json", registry=mine)
cost = mine.model(loaded, target=CHIP, launches=True)
print("graph:", str(loaded) == str(g), h.shape, cost["cycles"], cost["layers"][0]["name"], cost["loops"][0]["count"])

# Attention has 2 x 4 x 32 x 16 MACs and the Gemm 16 x 32 x 8. The state has 4 x 32 x 16 halves.
cost = mine.model("files/by_hand.json", target=CHIP)
print("by hand:", cost["macs"], cost["memory"]["cache"], cost["devices"], cost["runtime"],
      "Written by hand" in cost["warnings"], [node["name"] for node in cost["unmodelled"]])

# One product of 32 x 64 x 128 = 262144 MACs, and so of 1256 cycles. Its weights' gradient has as many.
print("hlo:", mine.model(vcost.Graph.from_hlo(Path("files/module.hlo").read_text()), target=CHIP)["macs"])
mine.add_operator(
    "com.toy.Project",
    shapes=lambda node: [vcost.Tensor((node.input(0).shape[0], node.input(1).shape[1]), "f16")],
    lowering=lambda node: [work.Matmul(m=node.input(0).shape[0], k=node.input(0).shape[1], n=node.input(1).shape[1])],
    shard=lambda node: vcost.Indices(["mk", "kn"], ["mn"], preferred="n"),
    gradient=lambda node, b, of_output, x, w: [None, b.matmul(b.transpose(x, (1, 0)), of_output)],
)
g = vcost.Graph(registry=mine)
g.output(g.apply("com.toy.Project", g.input((32, 64), "f16"), g.weight((64, 128), "f16")))
print("operator:", mine.model(g, target=CHIP)["cycles"], mine.model(g, target=CHIP, train=True)["macs"])

# main.cpp works out 214272 bytes. Of the layers' matrices, 65536 weights shrink to a byte, and their
# 1152 columns gain a float each. The one that the config excludes by the family's name does not.
TOY = {"family": "files/families.json", "target": CHIP, "prompt": 24}
print("quantised:", mine.model("files/quantised.json", **TOY)["memory"]["weights"])
cost = mine.model("files/config.json", generate=8, concurrency=6, replicas=2, expert_devices=2, **TOY)
print("server:", cost["concurrency"], cost["running"], cost["replicas"])
# Two replicas share out 12 bytes for each of 107136 parameters.
cost = mine.model("files/config.json", train=True, batch=8, micro_batch=2, replicas=2, shard="optimizer", **TOY)
print("training:", cost["microBatches"], cost["memory"]["optimizer"])
layouts = mine.search("files/config.json", total_devices=2, generate=8, concurrency=4, expert_devices=1, **TOY)["layouts"]
again = mine.model("files/config.json", **layouts[0]["keywords"])
print("search:", sorted((x["devices"], x["stages"], x["replicas"]) for x in layouts),
      again["secondsPerToken"] == layouts[0]["secondsPerToken"])

# The timings follow the formula exactly, so any fit must come near its 1000 cycles and its rate of 0.5.
print("validate:", mine.validate("files/timings.csv", target=CHIP, max_error=0.01)["count"])
chip = mine.calibrate("files/timings.csv", target="files/toy.json")["calibrated"]
print("calibrate:", int(round(chip["tuned.chip.launch"], -2)), round(chip["tuned.chip.rate"], 1))
rows = [{"vertex": "mine::Line", "n": n, "cycles": 40 + 3 * n} for n in (1, 2, 5, 11, 23, 47, 97, 199)]
mine.fit(rows, output=scratch / "line.json")
mine.load_estimators(scratch / "line.json")
print("fit:", mine.estimate("mine::Line", n=100).cycles)
# The product is said to take twice its 1256 cycles.
runs = 4 * [{"file": g, "target": CHIP, "seconds": 2.512e-6}]
runtime = mine.calibrate_runtime(runs, "compiled", fit=["efficiency.matmul"])["calibrated"]
print("runtime:", round(1e6 * mine.model(g, target=CHIP, runtime=runtime)["seconds"], 1))


@mine.estimator("toy::Sort", tunables=vcost.TunableSet("sort", each=vcost.Tunable(prior=4, least=1, most=64)))
def sort(vertex: vcost.Vertex, target: vcost.Target) -> vcost.Estimate:
    if vertex.number("n") > target["extra.lanes"]:
        return vertex.infeasible("n", "it must fit a vector")
    return vcost.Estimate(10 + round(vertex.tuned("each") * vertex.number("n")), launch=10)


points = mine.sweep("toy::Sort", n=[64, 65], target=CHIP)["points"]
print("tunables:", points[0]["cycles"], points[1]["refused"])
# 3 stages of 64 x (128 + 128) halves.
tile = vcost.explain("gpu::Matmul<bf16>", m=4096, n=4096, k=4096, tileM=128, tileN=128, tileK=64, stages=3)
print("tile:", int(tile["choices"]["sharedBytes"]))

card = vcost.Target("files/card.json")
print("card:", card["calibration.map.bandwidth"], list(card["calibration.matmul16.timedSeconds"]))
plan = vcost.cost_plan("files/plan.json")
print("plan:", plan["flops"] == 2 * 64**3, int(plan["targetKeys"]["hostBytesPerSecond"]))
