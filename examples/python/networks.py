"""Costs a language model, sweeps its batch, and sums a range of its layers."""

from pathlib import Path

import vcost

CONFIG = Path(__file__).parents[1] / "configs" / "llama3-8b.json"

cost = vcost.model(CONFIG, target="h100", batch=32, prompt=1024, generate=256)
print(f"{cost['tokensPerSecond']:.0f} tokens a second; fits: {cost['memory']['fits']}")

sweep = vcost.model(CONFIG, target="h100", batch=[1, 8, 64], devices=[1, 2])
for point in sweep["points"]:
    print(point["at"], point["secondsPerToken"])

part = cost["layers"][1:10]
print(sum(layer["seconds"] for layer in part), part[0]["bytesBefore"], part[-1]["bytesAfter"])
