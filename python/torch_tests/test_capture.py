import copy
import subprocess
import sys

import pytest
import torch
import torch.distributed as dist
import torch.nn.functional as F
from torch import nn
from torch.utils.checkpoint import checkpoint

import vcost
from vcost.torch import capture

BF16 = torch.bfloat16


def cost(program, *args, **options):
    return vcost.model(capture(program, *args), launches=True, **options)


def meta(*shape, dtype=BF16, grad=False):
    return torch.empty(shape, dtype=dtype, device="meta", requires_grad=grad)


def vertices(result):
    return [launch["vertex"].removeprefix("gpu::") for launch in result["launches"]]


def mlp():
    return nn.Sequential(nn.Linear(64, 256), nn.GELU(), nn.Linear(256, 32))


MLP_MACS = 16 * (64 * 256 + 256 * 32)
MLP_WEIGHTS = 65 * 256 + 257 * 32


def test_importing_vcost_imports_no_torch():
    code = "import sys, vcost; assert 'torch' not in sys.modules; vcost.torch.capture"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("device", ["cpu", "meta"])
@pytest.mark.parametrize("mode", [torch.enable_grad, torch.no_grad, torch.inference_mode])
def test_a_module_is_its_kernels_under_its_names(device, mode):
    model = nn.Sequential()
    model.add_module("body", mlp().to(device))
    with mode():
        result = cost(model, torch.zeros(16, 64, device=device))
    assert (result["target"], result["runtime"]) == ("h100", "eager")
    assert result["macs"] == MLP_MACS
    assert result["memory"]["weights"] == 4 * MLP_WEIGHTS
    assert vertices(result) == ["Matmul<f32>", "Map<gelu,f32>", "Matmul<f32>"]
    assert [layer["name"][:6] for layer in result["layers"]] == ["body.0", "body.1", "body.2"]


@pytest.mark.parametrize(
    "program",
    [
        lambda model, x: torch.export.export(model, (x,)),
        lambda model, x: torch.export.export(model, (x,)).run_decompositions(),
        lambda model, x: torch.fx.symbolic_trace(model),
        lambda model, x: torch.fx.symbolic_trace(model).graph,
        lambda model, x: torch.compile(model),
        lambda model, x: torch.jit.trace(model, x),
    ],
)
def test_other_forms_of_a_module(program):
    model, x = mlp(), torch.zeros(16, 64)
    result = cost(program(model, x), x)
    assert (result["macs"], result["memory"]["weights"]) == (MLP_MACS, 4 * MLP_WEIGHTS)


def test_an_exported_program_keeps_its_examples_and_names():
    result = cost(torch.export.export(mlp(), (torch.zeros(16, 64),)))
    assert [layer["name"][:2] for layer in result["layers"]] == ["0.", "1.", "2."]


@pytest.mark.parametrize(
    ("make", "copies"),
    [
        (lambda p: torch.optim.SGD(p, lr=0.1, momentum=0.9), 1),
        (torch.optim.AdamW, 2),
        (lambda p: torch.optim.AdamW(p, fused=True), 2),
        (torch.optim.RMSprop, 1),
        (torch.optim.Adagrad, 1),
    ],
)
def test_a_training_step_changes_nothing(make, copies):
    model = nn.Sequential(mlp(), nn.BatchNorm1d(32, affine=False))
    optimizer, before = make(model.parameters()), copy.deepcopy(model.state_dict())

    def step(x):
        model(x).sum().backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()

    first, second = (cost(step, torch.randn(16, 64)) for _ in range(2))
    assert first["macs"] == 3 * MLP_MACS - 16 * 64 * 256
    assert first["unmodelled"] == []
    assert first["memory"]["cache"] == pytest.approx(copies * 4 * MLP_WEIGHTS, abs=64)
    assert first["cycles"] == second["cycles"]
    assert all(state["step"] == 0 for state in optimizer.state.values())
    assert all(p.grad is None and not p.is_meta for p in model.parameters())
    assert all(torch.equal(before[key], value) for key, value in model.state_dict().items())
    gradients = [layer["name"] for layer in first["layers"] if layer["op"] == "aten.mm"]
    assert [name[:4] for name in gradients] == ["0.2.", "0.2.", "0.0."]


@pytest.mark.parametrize(
    ("name", "floats"),
    [
        *((name, 2 * 64 * 32) for name in ("NAdam", "RAdam", "Adamax", "Adadelta", "Rprop")),
        ("Adagrad", 64 * 32),
        ("ASGD", 64 * 32),
        ("Adafactor", 64 + 32),
    ],
)
def test_optimisers_when_meta_is_the_default_device(name, floats):
    with torch.device("meta"):
        model = nn.Linear(64, 32, bias=False)
        optimizer = getattr(torch.optim, name)(model.parameters())
        result = cost(lambda: (model(torch.ones(8, 64)).sum().backward(), optimizer.step()))
    assert result["unmodelled"] == []
    assert result["memory"]["cache"] == pytest.approx(4 * floats, abs=16)


def test_a_step_with_a_closure_is_the_same_step():
    model = mlp()
    optimizer = torch.optim.AdamW(model.parameters())

    def closure():
        model(torch.zeros(16, 64)).sum().backward()

    plain, closed = cost(lambda: (closure(), optimizer.step())), cost(optimizer.step, closure)
    assert (vertices(closed), closed["memory"]) == (vertices(plain), plain["memory"])


def test_an_optimiser_updates_in_place():
    weight = nn.Parameter(meta(4096, 4096, dtype=torch.float32))
    optimizer = torch.optim.SGD([weight], lr=0.1, momentum=0.9)

    def step(x):
        (x @ weight).sum().backward()
        optimizer.step()

    memory = cost(step, meta(1, 4096, dtype=torch.float32))["memory"]
    assert memory["total"] == pytest.approx(3 * weight.nbytes, rel=0.01)


@pytest.mark.parametrize("reentrant", [False, True])
def test_recomputation_runs_the_forward_pass_again(reentrant):
    model = nn.Sequential(mlp(), nn.Tanh())

    def step(x):
        checkpoint(model, x, use_reentrant=reentrant).sum().backward()

    assert cost(step, torch.zeros(16, 64, requires_grad=True))["macs"] == 4 * MLP_MACS


def test_attention_is_one_operation_and_its_gradient_two():
    def attend(q, k):
        return F.scaled_dot_product_attention(q, k, k, is_causal=True, enable_gqa=True)

    q, k = meta(2, 8, 512, 64, grad=True), meta(2, 2, 512, 64, grad=True)
    forward = cost(attend, q, k)
    assert vertices(forward) == ["Attention<bf16>"]
    assert forward["launches"][0]["fields"]["kvHeads"] == 2
    assert forward["launches"][0]["fields"]["causal"]
    assert forward["macs"] == 2 * 2 * 8 * 512 * 512 * 64
    assert cost(lambda *x: attend(*x).sum().backward(), q, k)["macs"] == 3 * forward["macs"]
    layer, x = nn.MultiheadAttention(64, 4, dropout=0.1), torch.zeros(32, 2, 64)
    assert "Attention<f32>" in vertices(cost(lambda: layer(x, x, x, need_weights=False)))


def test_convolutions_have_gradients_of_their_own_size():
    model = nn.Sequential(nn.Conv2d(8, 16, 3, 2, 1, groups=4), nn.ConvTranspose2d(16, 4, 2, 2))
    macs = 16 * 16 * (16 * 2 * 9 + 16 * 4 * 4)
    x = torch.zeros(1, 8, 32, 32, requires_grad=True)
    assert cost(model, x)["macs"] == macs
    assert cost(lambda: model(x).sum().backward())["macs"] == 3 * macs


def test_channels_last_needs_no_transposes():
    conv, x = nn.Conv2d(64, 64, 3, bias=False).half(), torch.zeros(8, 64, 16, 16).half()
    assert len(vertices(cost(conv, x))) == 3
    assert vertices(cost(conv, x.to(memory_format=torch.channels_last))) == ["Conv<f16>"]


@pytest.mark.parametrize(("device", "type"), [("cuda", "f16"), ("cpu", "bf16")])
def test_autocast_narrows_products_and_not_softmax(device, type):
    model = nn.Linear(64, 64, bias=False)

    def run(x):
        with torch.autocast(device):
            return model(model(x.to("cuda"))).softmax(-1)

    found = vertices(cost(run, torch.zeros(16, 64)))
    assert found.count(f"Matmul<{type}>") == 2
    assert found[-1] == "Rows<softmax,f32>"
    assert sum(name.startswith("Map<cast") for name in found[:4]) == 2  # The weights only once.


def test_autocast_around_a_capture():
    with torch.autocast("cpu"):
        assert "Matmul<bf16>" in vertices(cost(mlp(), torch.zeros(16, 64)))
    assert "Matmul<f32>" in vertices(cost(mlp(), torch.zeros(16, 64)))


@pytest.mark.skipif(torch.cuda.is_available(), reason="PyTorch keeps autocast on")
def test_autocast_that_pytorch_switched_off_is_refused():
    model, x = mlp(), torch.zeros(16, 64)
    for autocast in (torch.autocast("cuda", BF16), torch.autocast("cuda")):
        with pytest.raises(vcost.Error, match="switches autocast"):
            capture(autocast(model), x)

    @torch.cuda.amp.autocast(enabled=False)
    @torch.autocast("cuda", enabled=False)
    def exact(x):
        return model(x)

    assert "Matmul<f32>" in vertices(cost(torch.autocast("cpu")(exact), x))


def test_autocast_that_was_created_on_a_gpu():
    autocast = torch.autocast("cuda", BF16)
    autocast._enabled = True
    assert "Matmul<bf16>" in vertices(cost(autocast(mlp()), torch.zeros(16, 64)))
    assert autocast.device == "cuda"
    assert not torch.is_autocast_enabled("cpu")


@pytest.mark.parametrize(("dtype", "type"), [(torch.float32, "f32"), (torch.float16, "f16")])
def test_grouped_products_take_any_type(dtype, type):
    x, w = meta(256, 64, dtype=dtype, grad=True), meta(4, 64, 32, dtype=dtype, grad=True)
    ends = meta(4, dtype=torch.int32)
    result = cost(lambda: F.grouped_mm(x, w, offs=ends).square().sum().backward())
    assert result["macs"] == 3 * 256 * 64 * 32
    assert all(f"{type}>" in name for name in vertices(result))


@pytest.mark.parametrize(
    ("program", "shapes", "macs"),
    [
        (torch.mm, [(16, 32), (32, 8)], 16 * 32 * 8),
        (torch.bmm, [(3, 8, 32), (3, 32, 16)], 3 * 8 * 32 * 16),
        (torch.mv, [(16, 32), (32,)], 16 * 32),
        (torch.vdot, [(32,), (32,)], 32),
        (F.linear, [(16, 32), (8, 32), (8,)], 16 * 32 * 8),
        (torch.addbmm, [(8, 16), (3, 8, 32), (3, 32, 16)], 3 * 8 * 32 * 16),
    ],
)
def test_a_complex_product_is_four_real_ones(program, shapes, macs):
    result = cost(program, *(meta(*shape, dtype=torch.complex64) for shape in shapes))
    assert result["macs"] == 4 * macs
    assert "Matmul<f32>" in vertices(result)


def test_complex_products_keep_to_the_data_sheet():
    x = meta(4096, 4096, dtype=torch.complex64)
    assert 1 < cost(torch.mm, x, x)["seconds"] / (8 * 4096**3 / 67e12) < 1.5
    assert 1 < cost(torch.mv, x, x[0])["seconds"] / (x.nbytes / 3.35e12) < 1.7
    image, weights = (meta(2, 4, n, n, dtype=torch.complex64) for n in (10, 3))
    # PyTorch itself runs three real convolutions, by Gauss's trick.
    assert cost(F.conv2d, image, weights)["macs"] == 3 * 2 * 2 * 8 * 8 * 4 * 9
    solved = cost(lambda: torch.linalg.solve_triangular(x, x, upper=True))
    assert "solve_triangular" in str(solved["unmodelled"])


def test_tf32_follows_pytorchs_setting():
    x = meta(64, 64, dtype=torch.float32)
    torch.set_float32_matmul_precision("high")
    try:
        assert vertices(cost(torch.mm, x, x)) == ["Matmul<tf32>"]
    finally:
        torch.set_float32_matmul_precision("highest")


def test_views_are_free_and_only_their_part_is_read():
    def run(x):
        return x.view(64, 16, 1024).transpose(0, 1)[:4, :, 256:512].unsqueeze(0).exp()

    (launch,) = cost(run, meta(1024, 1024))["launches"]
    assert launch["fields"]["bytes"] == 2 * 2 * 4 * 64 * 256


@pytest.mark.parametrize("runtime", ["eager", "compiled"])
@pytest.mark.parametrize(
    ("program", "rows"),
    [
        (lambda x: x + 1, 1024),
        (torch.Tensor.contiguous, 1024),
        (lambda x: torch.cat([x, x]), 2048),
        (lambda x: x.softmax(1), 1024),
        (lambda x: x.sum(0), 1),
    ],
)
def test_a_repeated_part_is_read_once(program, rows, runtime):
    result = cost(lambda x: program(x[:1].expand(1024, -1)), meta(1024, 1024), runtime=runtime)
    (launch,) = result["launches"]
    assert launch["fields"]["bytes"] == pytest.approx(2 * 1024 * (1 + rows), rel=0.01)


def test_writes_in_place_take_no_memory():
    x = meta(1024, 1024)
    assert cost(lambda x: x.relu_().mul_(2), x)["memory"]["total"] == x.nbytes

    def append(cache, fresh):
        cache[:, 5:6] = fresh

    result = cost(append, x, meta(1024, 1))
    assert [launch["fields"]["bytes"] for launch in result["launches"]] == [2 * 2 * 1024]


def test_eager_launches_what_a_compiler_would_fuse():
    def norm(x):
        return x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-6)

    assert len(vertices(cost(norm, meta(512, 512)))) == 5
    assert vertices(cost(norm, meta(512, 512), runtime="compiled")) == ["Rows<rmsnorm,bf16>"]


def test_work_on_weights_alone_still_runs():
    weight = nn.Parameter(meta(512, 512))
    assert vertices(cost(lambda: weight.tanh())) == ["Map<tanh,bf16>"]


def test_other_operators_are_decomposed_into_one_kernel():
    result = cost(F.huber_loss, meta(512, 512), meta(512, 512))
    assert (result["unmodelled"], len(result["launches"])) == ([], 1)


@torch.library.custom_op("acme::gate", mutates_args=())
def gate(x: torch.Tensor, w: torch.Tensor, repeats: int = 2) -> torch.Tensor:
    raise AssertionError


gate.register_fake(lambda x, w, repeats=2: torch.empty_like(x))


def test_an_unknown_operator_is_named_until_it_is_added():
    x = meta(64, 64)
    assert "acme.gate" in str(cost(gate, x, x)["unmodelled"])

    def repeated(node, g, x, w):
        for _ in range(node.attributes["repeats"]):
            x = g.matmul(x, w)
        return x

    registry = vcost.Registry()
    registry.add_operator("acme.gate", decompose=repeated)
    assert registry.model(capture(gate, x, x, 3, registry=registry))["macs"] == 3 * 64**3


@pytest.mark.parametrize("device", ["cpu", "meta"])
def test_a_branch_on_data_names_its_line(device):
    def branches(x):
        return x if x.sum() > 0 else -x

    def selects(x):
        return x[x > 0]

    for program, code in [(branches, "x.sum() > 0"), (selects, "x[x > 0]")]:
        with pytest.raises(vcost.Error, match=r"test_capture\.py:\d+") as raised:
            capture(program, torch.ones(4, device=device))
        assert code in str(raised.value)
    assert torch.ones(2).sum() == 2  # No mode is left behind.


def test_lengths_and_masks_are_known():
    def run(x, lengths, attention_mask):
        assert attention_mask.all()
        return x[: lengths.max().item()] @ x

    graph = capture(run, meta(64, 64), torch.tensor([3, 9]), attention_mask=meta(2, 9, dtype=int))
    assert vcost.model(graph)["macs"] == 9 * 64 * 64


@pytest.mark.parametrize(
    ("select", "elements"),
    [
        (lambda x, mask: x[mask], 5 * 64),
        (lambda x, mask: x[:8, ~mask], 8 * 59),
        (lambda x, mask: x[mask[:, None] & mask], 25),
        (lambda x, mask: x[mask, [1, 2, 3, 4, 5]], 5),
        (lambda x, mask: x.masked_select(mask[:, None]), 5 * 64),
    ],
)
def test_a_real_mask_gives_a_size(select, elements):
    def run(x, mask):
        chosen = select(x, mask).flatten()
        (chosen @ chosen.detach()).backward()

    x = meta(64, 64, grad=True)
    assert cost(run, x, torch.arange(64) < 5)["macs"] == elements
    with pytest.raises(vcost.Error, match="depends on a tensor's data"):
        capture(run, x, meta(64, dtype=torch.bool))


@pytest.mark.parametrize("device", ["cpu", "meta"])
def test_function_transforms(device):
    w, x = torch.ones(64, 32, device=device), torch.ones(16, 64, device=device)
    assert cost(torch.vmap(lambda row: row @ w), x)["macs"] == 16 * 64 * 32
    assert cost(lambda: torch.vmap(lambda row: row @ w)(x))["macs"] == 16 * 64 * 32
    assert cost(torch.func.grad(lambda x: (x @ w).sum()), x)["macs"] == 2 * 16 * 64 * 32


def test_cond_takes_the_branch_that_is_known():
    def run(flag, x):
        return torch.cond(flag, lambda x: x @ x, lambda x: x + 1, (x,))

    assert cost(run, torch.tensor(True), meta(64, 64))["macs"] == 64**3
    assert cost(run, torch.tensor(False), meta(64, 64))["macs"] == 0
    with pytest.raises(vcost.Error, match=r"torch\.cond.*depends on"):
        capture(run, meta(dtype=torch.bool), meta(64, 64))


def test_what_cannot_be_captured_is_named():
    with pytest.raises(vcost.Error, match="while_loop"):
        capture(torch.while_loop, lambda i: i < 3, lambda i: (i + 1,), (torch.tensor(0),))
    x = torch.eye(8)
    for sparse in (x.to_sparse(), x.to_sparse_csr()):
        with pytest.raises(vcost.Error, match=str(sparse.layout)):
            capture(torch.sparse.mm, sparse, x)
    with pytest.raises(vcost.Error, match="nested"):
        capture(torch.relu, torch.nested.nested_tensor([x, x[:3]], layout=torch.jagged))
    with pytest.raises(vcost.Error, match="sparse"):
        capture(lambda x: x.to_sparse() @ x, x)
    with pytest.raises(vcost.Error, match="sparse"):
        capture(lambda m: m(torch.arange(4)).sum().backward(), nn.Embedding(8, 8, sparse=True))


def test_listed_numbers_are_known():
    def run(x):
        return x[: int(x.new_tensor([2.0, 3.0]).sum())] @ x

    assert cost(run, meta(64, 64))["macs"] == 5 * 64 * 64


def test_collectives(eight_devices):
    def run(x):
        dist.all_reduce(x)
        whole = x.new_empty(8 * 64, 64)
        dist.all_gather_into_tensor(whole, x)
        return dist._functional_collectives.reduce_scatter_tensor(whole, "sum", 0, dist.group.WORLD)

    result = cost(run, meta(64, 64))
    kinds = ["all-reduce", "all-gather", "reduce-scatter"]
    assert vertices(result) == [f"Collective<{kind}>" for kind in kinds]
    assert result["collectiveBytes"] == 17 * 2 * 64 * 64
    assert {launch["fields"]["devices"] for launch in result["launches"]} == {8}


def test_a_group_that_spans_hosts_takes_the_network(two_hosts):
    x = meta(8192, 8192)
    near, far = dist.new_group([0, 1]), dist.new_group([0, 8])
    at_network_rate = x.nbytes / 50e9
    assert cost(lambda x: dist.all_reduce(x, group=far), x)["seconds"] > at_network_rate
    assert cost(lambda x: dist.all_reduce(x, group=near), x)["seconds"] < at_network_rate / 4
    assert cost(lambda x: dist.send(x, 8), x)["seconds"] > at_network_rate
    assert cost(lambda x: dist.send(x, 1), x)["seconds"] < at_network_rate / 4


def test_fsdp_is_refused_and_left_whole(eight_devices):
    from torch.distributed.fsdp import fully_shard

    model, x = mlp(), torch.zeros(16, 64)
    advised = cost(model, x, train=True, replicas=8, shard="weights")
    assert "Collective<reduce-scatter>" in vertices(advised)
    fully_shard(model, mesh=dist.init_device_mesh("cpu", (8,)))
    for program in (model, lambda x: model(x).sum().backward()):
        with pytest.raises(vcost.Error, match="FSDP"):
            capture(program, x)
    assert model(x).shape == (16, 32)


def test_replicas_sum_their_gradients(eight_devices):
    model = nn.parallel.DistributedDataParallel(mlp(), init_sync=False)
    result = cost(lambda x: model(x).sum().backward(), torch.zeros(16, 64))
    assert result["collectiveBytes"] == 4 * MLP_WEIGHTS


def test_tensor_parallelism_is_one_devices_share(eight_devices):
    from torch.distributed.tensor import parallel

    plan = {"0": parallel.ColwiseParallel(), "2": parallel.RowwiseParallel()}
    model = parallel.parallelize_module(mlp(), dist.init_device_mesh("cpu", (8,)), plan)
    result = cost(model, torch.zeros(16, 64))
    assert (result["macs"], result["collectiveBytes"]) == (MLP_MACS // 8, 4 * 16 * 32)
    assert not result["unmodelled"]


def test_devices_split_a_captured_module():
    model = nn.Sequential(nn.Linear(1024, 4096), nn.GELU(), nn.Linear(4096, 1024))
    result = cost(model, torch.zeros(512, 1024), devices=4)
    assert result["collectiveBytes"] == 4 * 512 * 1024


def test_the_caller_holds_its_arguments():
    x = meta(1024, 1024)
    assert cost(lambda x: x.sin().cos().exp(), x)["memory"]["total"] == 3 * x.nbytes


def test_gradients_last_through_the_optimisers_step():
    with torch.device("meta"):
        model = nn.Sequential(*(nn.Linear(1024, 1024, bias=False) for _ in range(4)))
    optimizer = torch.optim.AdamW(model.parameters())

    def step(x):
        model(x).sum().backward()
        optimizer.step()
        optimizer.zero_grad()

    # Weights, gradients, two moments, and the square roots of one.
    memory = cost(step, meta(1, 1024, dtype=torch.float32))["memory"]
    assert memory["total"] == pytest.approx(5 * 4 * 4 * 1024**2, rel=0.01)


@pytest.mark.parametrize("runtime", ["eager", "compiled"])
def test_a_cache_that_is_concatenated_is_copied(runtime):
    def decode(q, past):
        keys = torch.cat([past, q], 2)
        return F.scaled_dot_product_attention(q, keys, keys), keys

    past = meta(8, 8, 4096, 128)
    result = cost(decode, meta(8, 8, 1, 128), past, runtime=runtime)
    assert result["trafficBytes"] == pytest.approx(4 * past.nbytes, rel=0.01)


def test_attention_is_spelled_out_where_pytorch_has_no_kernel():
    from torch.nn.attention import SDPBackend, sdpa_kernel

    def attend(q):
        return F.scaled_dot_product_attention(q, q, q)

    def by_choice(q):
        with sdpa_kernel(SDPBackend.MATH):
            return attend(q)

    for result in (
        cost(by_choice, meta(1, 4, 1024, 64)),
        cost(attend, meta(4, 1024, 64)),
        cost(attend, meta(1, 4, 1024, 64, dtype=torch.float64)),
    ):
        assert result["macs"] == 2 * 4 * 1024 * 1024 * 64
        assert result["memory"]["total"] > 4 * 4 * 1024 * 1024


def test_a_causal_mask_starts_at_the_first_key():
    def seconds(keys):
        def attend(q, k):
            return F.scaled_dot_product_attention(q, k, k, is_causal=True)

        return cost(attend, meta(4, 32, 128, 128), meta(4, 32, keys, 128))["seconds"]

    assert seconds(16384) == seconds(128)


@pytest.mark.parametrize(
    ("op", "bytes_each"),
    [
        (lambda x, i, _: x.gather(0, i), 8 + 2 + 2),
        (lambda x, i, y: x.scatter_(0, i, y), 8 + 2 + 2),
        (lambda x, i, y: x.scatter_add_(0, i, y), 8 + 2 + 2 + 2),
        (lambda x, i, y: x.index_put_((i,), y), 8 + 2 + 2),
        (lambda x, i, y: x.index_put_((i,), y, accumulate=True), 8 + 2 + 2 + 2),
    ],
)
def test_gathers_and_scatters_read_their_indices(op, bytes_each):
    n = 1 << 20
    result = cost(op, meta(4 * n), meta(n, dtype=torch.int64), meta(n))
    assert result["trafficBytes"] == bytes_each * n


@pytest.mark.parametrize(
    "op",
    [
        lambda x, i: x.index_fill_(0, i, 0),
        lambda x, i: x.index_fill_(-1, i, 0),
        lambda x, i: x.__setitem__(i, 0),
        lambda x, i: x.__setitem__((slice(None), i), 0),
    ],
)
def test_a_number_fills_all_the_rows_that_are_picked(op):
    result = cost(op, meta(2048, 2048), meta(512, dtype=torch.int64))
    assert result["trafficBytes"] == pytest.approx(2 * 512 * 2048, rel=0.01)
