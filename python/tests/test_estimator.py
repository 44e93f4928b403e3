import dataclasses
import gc
import re
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import vcost

SWISH = "NonLinearity1D<half,SWISH>"


def add_ten(vertex, target):
    replaced = vertex.replaced(target)
    return dataclasses.replace(replaced, cycles=replaced.cycles + 10)


def test_a_function_sees_its_vertex_and_target(registry):
    seen = []

    @registry.estimator("acme::Any", runs_on="worker", fidelity="measured")
    def look(v, target):
        seen.extend([v.name, v.arguments, v.has("x"), v.real("r"), v.list("in"), v.rows("work")])
        seen.extend([v.layout("in", 1), target["workerContexts"]])
        return vcost.Estimate(cycles=7, flops=3)

    name = "acme::Any<half,true,-4,FAST>"
    result = registry.estimate(
        "any<f16,true,-4,FAST>",
        {"in": np.array([64, 7])},
        r=0.5,
        work=[range(2), (5,)],
        layouts={"in": ["Span", "ShortSpan"]},
        target=vcost.Target(workerContexts=8, clockHz=1e9),
    )
    assert seen == [
        name,
        ("half", True, -4, "FAST"),
        False,
        0.5,
        [64, 7],
        [[0, 1], [5]],
        "ShortSpan",
        8,
    ]
    assert result == vcost.Result(name, __name__, 7, 3, pytest.approx(56e-9), "worker", "measured")


def test_registries_are_apart(registry, error_of):
    registry.estimator("acme::Own<half>", "acme::Own<float>")(lambda vertex, target: 1)
    assert registry.vertices("Own") == ["acme::Own<half>", "acme::Own<float>"]
    assert set(registry.families()) - set(vcost.default_registry.families()) == {"acme::Own"}
    assert error_of(registry.estimate, "Own<int>").code == "bad-arguments"


def test_a_failed_registration_adds_nothing(registry, error_of):
    clash = registry.estimator("acme::New", "popnn::" + SWISH)
    assert error_of(clash, add_ten).code == "duplicate-vertex"
    assert (
        error_of(registry.estimator("acme::New", override=True), add_ten).code == "unknown-vertex"
    )
    assert "rough" in str(error_of(registry.estimator("acme::New", fidelity="ruff"), add_ten))
    assert "acme::New" not in registry.families()
    with pytest.raises(TypeError, match="name the vertices"):
        registry.estimator(add_ten)


def test_overrides_stack_and_leave_bound_estimators_alone(registry, error_of):
    before = registry.bind(SWISH, "data")
    registry.estimator(SWISH, override=True, module="one")(add_ten)
    registry.estimator("NonLinearity1D", override=True, module="family")(add_ten)
    result = registry.estimate(SWISH, data=1024)
    assert (result.cycles, result.flops, result.module) == (1467 + 20, 2048, "family")
    assert (before(1024).cycles, before(1024).module) == (1467, "popnn")
    assert error_of(registry.estimate, SWISH, data=1, date=1).field == "date"


def test_a_refusal_keeps_its_code_and_field(registry, error_of):
    registry.estimator("acme::Odd")(lambda v, target: v.number("n") % 2 or v.reject("n", "is even"))
    error = error_of(registry.estimate, "Odd", n=2)
    assert (error.code, error.field, str(error)) == (
        "bad-field",
        "n",
        "acme::Odd: field 'n' is even",
    )
    assert error_of(registry.estimate, "Odd").field == "n"


def test_an_exception_is_the_cause_of_the_error(registry, error_of):
    registry.estimator("acme::Broken", module="acme")(lambda vertex, target: 1 // 0)
    error = error_of(registry.bind("Broken", "n"), np.arange(3))
    assert error.code == "estimator-failed"
    assert "module 'acme' raised ZeroDivisionError" in str(error)
    assert isinstance(error.__cause__, ZeroDivisionError)
    assert error_of(registry.estimate, "Nope").__cause__ is None


def test_an_interrupt_passes_through(registry):
    @registry.estimator("acme::Slow")
    def slow(vertex, target):
        raise KeyboardInterrupt

    registry.estimator("Slow", override=True)(add_ten)
    with pytest.raises(KeyboardInterrupt):
        registry.estimate("Slow")


@pytest.mark.parametrize(
    ("given", "code"),
    [(-1, "overflow"), (2**64, "overflow"), (1.5, "estimator-failed"), (None, "estimator-failed")],
)
def test_cycles_must_be_a_count(given, code, registry, error_of):
    registry.estimator("acme::Bad")(lambda vertex, target: given)
    assert error_of(registry.estimate, "Bad").code == code


def test_a_vertex_is_readable_only_in_its_call_but_a_target_lasts(registry, error_of):
    kept = []

    @registry.estimator("acme::Keep")
    def keep(vertex, target):
        with ThreadPoolExecutor() as pool:
            kept.extend([vertex, target, pool.submit(vertex.number, "n").exception()])
        return 1

    registry.estimate("Keep", n=1, target=vcost.Target(tiles=4))
    vertex, target, elsewhere = kept
    assert error_of(vertex.number, "n").code == elsewhere.code == "bad-declaration"
    assert target["tiles"] == 4


def test_a_function_lives_as_long_as_it_can_be_called():
    def build():
        own = vcost.Registry()
        function = own.estimator("acme::Loop")(lambda v, t: own.estimate(SWISH, data=1024).cycles)
        return own.bind("Loop", []), weakref.ref(function)

    bound, function = build()
    gc.collect()
    assert bound().cycles == 1467
    del bound
    gc.collect()
    assert function() is None


def test_a_sweep_calls_python_on_one_thread(registry):
    callers = set()

    @registry.estimator("gpu::Matmul", override=True)
    def watch(vertex, target):
        callers.add(threading.get_ident())
        return vertex.replaced(target)

    config = Path(__file__).parents[2] / "tests/data/configs/gpt2.json"
    registry.model(config, batch=range(1, 200), prompt=8, generate=2)
    assert callers == {threading.get_ident()}


def test_threads_register_while_others_query(registry):
    def work(n):
        registry.estimator(SWISH, override=True)(add_ten)
        registry.estimator(f"acme::Each<{n}>")(lambda vertex, target: n)
        assert len(set(registry.bind(SWISH, "data")(np.full(10, 1024)).cycles)) == 1
        return registry.estimate(f"Each<{n}>").cycles

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(24))) == list(range(24))
    assert registry.estimate(SWISH, data=1024).cycles == 1467 + 24 * 10


def test_the_interpreter_exits_cleanly_while_daemon_threads_estimate(run_script):
    script = f"""
        import contextlib, threading, time, numpy, vcost
        vcost.estimator("a::Sleep")(lambda vertex, target: time.sleep(0.001) or 1)
        vcost.estimator("a::Fail")(lambda vertex, target: 1 // 0)
        def spin(bound, started):
            while True:
                with contextlib.suppress(vcost.Error):
                    bound(sizes)
                started.set()
        sizes = numpy.arange(20)
        for name in ("{SWISH}", "Sleep", "Fail") * 2:
            started = threading.Event()
            bound = vcost.bind(name, "data")
            threading.Thread(target=spin, args=(bound, started), daemon=True).start()
            started.wait()
        print("done")
    """
    assert run_script(script) == "done\n"


def test_an_estimator_may_raise_every_documented_code(registry, error_of):
    manual = (Path(__file__).parents[2] / "docs/formats.md").read_text()
    table = manual.split("## Error codes")[1].split("\n## ")[0]
    codes = re.findall(r"^\| `([a-z-]+)`", table, re.MULTILINE)
    assert "does-not-fit" in codes

    @registry.estimator("acme::Refuse")
    def refuse(vertex, target):
        raise vcost.Error(codes[vertex.number("n")], "refused")

    assert [error_of(registry.estimate, "Refuse", n=n).code for n in range(len(codes))] == codes
