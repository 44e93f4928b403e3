"""A client of what vcost 0.2.0 added. Usage, in this folder: client.py PLUGIN.so

Lines that start with "model:" hold figures that a better cost model may change.
"""

import pickle
import warnings

import vcost

warnings.simplefilter("ignore", vcost.EstimateWarning)
SWISH = "NonLinearity1D<half,SWISH>"

npu = pickle.loads(pickle.dumps(vcost.Target({"kind": "npu", "clockHz": 1e9, "extra": {"lanes": 64}})))
print("target:", int(npu["extra.lanes"]))
print("explain:", vcost.explain(SWISH, data=1024)["cycles"])
print("describe:", [field["name"] for field in vcost.describe("NonLinearity2D")["fields"]])
print("sweep:", [point["cycles"] for point in vcost.sweep(SWISH, data=[256, 1024])["points"]])
print("program:", vcost.graph("files/program.json")["cycles"])

plan = vcost.cost_plan("files/plan.json")
print("plan:", vcost.graph(vcost.lower_plan(plan))["cycles"] == plan["cycles"])
print("plans:", len(vcost.sweep_plans("matmul", m=[64, 128], k=64, n=64, settings={"tiles": [4, 8]})["points"]))

cost = vcost.model("files/config.json", target="h100", batch=2, prompt=64, generate=8, devices=2,
                   runtime="files/runtime.json", plans=vcost.Plans())
print("config:", cost["macs"], cost["memory"]["cache"], cost["memory"]["fits"], len(cost["stages"]))
print("model:", cost["firstTokenSeconds"], cost["secondsPerToken"], cost["tokensPerSecond"])
