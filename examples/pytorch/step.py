"""Costs a module's forward pass and its training step, and has torch.compile plan by vcost."""

import torch

import vcost.torch

with torch.device("meta"):
    model = torch.nn.TransformerEncoderLayer(4096, 32, 16384, batch_first=True)
    x = torch.empty(8, 2048, 4096)

graph = vcost.torch.capture(model.eval(), x)
print(vcost.model(graph, target="h100", type="bf16")["seconds"])

optimizer = torch.optim.AdamW(model.parameters())


def step(x: torch.Tensor) -> None:
    with torch.autocast("cuda", torch.bfloat16):
        loss = model(x).square().mean()
    loss.backward()
    optimizer.step()


cost = vcost.model(vcost.torch.capture(step, x), target="h100")
print(cost["seconds"], cost["memory"]["total"])


@torch.library.custom_op("acme::gate", mutates_args=())
def gate(x: torch.Tensor, w: torch.Tensor) -> torch.Tensor:
    return torch.nn.functional.silu(x @ w)


gate.register_fake(lambda x, w: x.new_empty(*x.shape[:-1], w.shape[1]))
vcost.add_operator("acme.gate", decompose=lambda node, g, x, w: g.map("silu", g.matmul(x, w)))

w = torch.empty(4096, 4096, device="meta")
print(vcost.model(vcost.torch.capture(gate, x, w))["macs"])
print(vcost.torch.estimate(torch.ops.aten.mm.default, (w, w), target="a100"))

with vcost.torch.planning("h100"), torch._functorch.config.patch(activation_memory_budget=0.5):
    compiled = torch.compile(torch.nn.Linear(64, 64), backend="aot_eager")
    compiled(torch.zeros(8, 64)).sum().backward()
