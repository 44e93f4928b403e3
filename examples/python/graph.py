"""Builds a graph, costs it, and stores it in the file that is named on the command line."""

import sys

import vcost

g = vcost.Graph(mesh={"tensor": 4})
x = g.input((2048, 4096), "bf16")
y = g.matmul(x, g.weight((4096, 16384), "bf16"))
with g.kernel():  # Exactly one kernel, whatever the runtime would fuse.
    z = g.map("tanh", g.map("abs", y))
g.output(z, g.collective("all-reduce", x, axis="tensor"))

cost = vcost.model(g, target="h100", launches=True)
for launch in cost["launches"]:
    print(launch["stream"], launch["vertex"], launch["start"], launch["seconds"])
g.save(sys.argv[1])

stack = vcost.Graph()
first = stack.input((128, 1024), "f16")
with stack.named("layers").loop(32, first) as carried:
    h = stack.matmul(carried[0], stack.weight((1024, 1024), "f16"))
    carried[0] = stack.map("maximum", h, 0)
stack.output(*carried)
print(stack)
print(vcost.model(stack, target="h100")["macs"], "MACs")
