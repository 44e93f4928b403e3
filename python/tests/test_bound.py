import copy
import dataclasses
import pickle
import sys
import warnings

import numpy as np
import pytest

import vcost

SWISH = "NonLinearity1D<half,SWISH>"


@pytest.mark.parametrize("dtype", ["u2", "i4", "i8", "u8", ">i4", "f4", "f8", "longlong"])
def test_an_array_gives_what_each_element_does(dtype):
    sizes = np.arange(0, 1200, 50).astype(dtype).reshape(4, 6).T[::2]
    results = vcost.bind(SWISH, "data")(sizes)
    assert results.cycles.shape == sizes.shape
    for at, size in np.ndenumerate(sizes):
        one = vcost.estimate(SWISH, data=size)
        assert (results.cycles[at], results.flops[at]) == (one.cycles, one.flops)
        assert results.seconds[at] == one.seconds
    assert (results.module, results.runs_on, results.fidelity) == ("popnn", "tile", "detailed")


def test_arrays_broadcast_while_lists_and_fixed_fields_stay_whole(registry):
    @registry.estimator("acme::Mix")
    def mix(vertex, target):
        return vertex.number("a") * vertex.number("b") + sum(vertex.list("in")) + vertex.number("c")

    a, b = np.array([[1], [2]]), np.array([10, 20, 30])
    bound = registry.bind("Mix", ["a", "in", "b"], c=100)
    assert bound(a, [3, 4], b).cycles.tolist() == (a * b + 107).tolist()
    assert bound(2, [3, 4], 5).cycles == 117
    assert bound(np.array(2), [], 5).cycles.tolist() == 110
    assert bound(np.empty((0, 3)), [], 5).cycles.shape == (0, 3)


def test_all_64_bits_and_the_sign_of_an_element_arrive(registry):
    registry.estimator("a::Echo")(lambda vertex, target: vertex.number("n"))
    registry.estimator("a::Abs")(lambda vertex, target: abs(vertex.signed_number("n")))
    registry.estimator("a::Flag")(lambda vertex, target: 5 + vertex.boolean("n"))
    assert registry.bind("Echo", "n")(np.array([2**64 - 1], "u8")).cycles.tolist() == [2**64 - 1]
    assert registry.bind("Abs", "n")(np.array([-3, 4], "i1")).cycles.tolist() == [3, 4]
    assert registry.bind("Flag", "n")(np.array([True, False])).cycles.tolist() == [6, 5]


@pytest.mark.parametrize("bad", [-1, 1.5, np.nan, np.inf, 2.0**64])
def test_a_bad_element_is_refused_with_its_position(bad, error_of):
    error = error_of(vcost.bind(SWISH, "data"), np.array([8, bad]))
    assert (error.code, error.field) == ("bad-field", "data")
    assert str(error).startswith("element 1: ")


def test_bad_calls_say_what_is_wrong(registry, error_of):
    registry.estimator("acme::Pair")(lambda vertex, target: 1)
    pair = registry.bind("Pair", ["a", "b"])
    assert "bound to 2 fields (a, b)" in str(error_of(pair, 1))
    assert "'a' is (2,), 'b' is (3,)" in str(error_of(pair, np.ones(2), np.ones(3)))
    assert error_of(pair, 1, np.array(["8"])).field == "b"
    assert error_of(pair, np.ma.array([1, 2], mask=[0, 1]), 1).field == "a"
    assert error_of(vcost.bind, SWISH, "date").field == "date"


def test_an_array_has_the_worst_fidelity_and_one_unit(registry, error_of):
    answers = [
        vcost.Estimate(1, fidelity="measured"),
        vcost.Estimate(1, fidelity="fitted"),
        vcost.Estimate(1, runs_on="worker"),
    ]
    registry.estimator("acme::Pick")(lambda vertex, target: answers[vertex.number("n")])
    pick = registry.bind("Pick", "n")
    assert pick(np.array([0, 1, 0])).fidelity == "fitted"
    assert "another unit" in str(error_of(pick, np.array([0, 2])))


def test_a_bound_estimator_warns_and_refuses_as_a_query_does(registry, tmp_path, error_of):
    file = tmp_path / "fitted.json"
    entry = '{"vertex": "acme::Fit", "cycles": "n - k", "ranges": {"n": [1, 9]}}'
    file.write_text(f'{{"estimators": [{entry}]}}')
    registry.load_estimators(file)
    fit = registry.bind("Fit", "n", k=1)
    assert fit(np.array([1, 9])).fidelity == "fitted"
    for outside in (10, np.array([[5, 10]])):
        with pytest.warns(vcost.EstimateWarning, match="n is outside the measured range"):
            fit(outside)
    strict = registry.bind("Fit", "n", k=1, strict=True)
    assert error_of(strict, np.array([5, 10, 0])).code == "placeholder"


def test_a_rough_estimator_file_warns_outside_its_ranges(registry, tmp_path):
    file = tmp_path / "rough.json"
    entry = '{"vertex":"a::B","cycles":"n","fidelity":"rough","ranges":{"n":[1,8]}}'
    file.write_text('{"estimators":[' + entry + "]}")
    registry.load_estimators(file)
    with pytest.warns(vcost.EstimateWarning, match="outside"):
        assert registry.bind("B", "n")(np.array([8, 9])).cycles.tolist() == [8, 9]


def test_one_query_gives_an_ordinary_result():
    bound = copy.copy(vcost.bind(SWISH, "data"))
    first, _ = bound(np.int32(1024)), bound(8)
    name = "popnn::NonLinearity1D<half,popnn::NonLinearityType::SWISH>"
    expected = vcost.Result(name, "popnn", 1467, 2048, 1467 / 1.33e9, "tile", "detailed")
    assert first == expected == pickle.loads(pickle.dumps(first))
    assert (hash(first), list(vars(first))) == (hash(expected), list(vars(expected)))
    with pytest.raises(dataclasses.FrozenInstanceError):
        first.cycles = 0
    with pytest.raises(TypeError, match="not by name"):
        bound(data=1024)


def test_a_warning_points_at_the_caller_and_may_be_an_error(registry):
    @registry.estimator("acme::Todo", fidelity="placeholder")
    def todo(vertex, target):
        assert vertex.layout("n") == "Span"
        return vertex.number("n")

    layouts = {"n": "Span"}
    bound = registry.bind("Todo", "n", layouts=layouts)
    for ask in (
        bound,
        lambda n: bound(np.array([n])),
        lambda n: registry.estimate("Todo", n=n, layouts=layouts),
    ):
        with pytest.warns(vcost.EstimateWarning, match="^acme::Todo: ") as caught:
            ask(4)
        assert [each.filename for each in caught] == [__file__]
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            with pytest.raises(vcost.EstimateWarning):
                ask(4)


def test_queries_leak_no_memory():
    bound = vcost.bind(SWISH, "data")

    def blocks_after_many():
        for size in range(1000, 3000):
            bound(size)
            vcost.estimate(SWISH, data=size, target={"tiles": 4})
        return sys.getallocatedblocks()

    before = blocks_after_many()
    assert blocks_after_many() - before < 200
