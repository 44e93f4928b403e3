import pytest

# Each would take minutes. No Python function runs inside them.
LONG_CALLS = [
    "vcost.plan('conv', batch=64, field=(64, 64, 64), kernel=3, inChannels=256, outChannels=256,"
    " passes=['forward', 'backward', 'update'], use_bounds=False,"
    " target=vcost.Target(tiles=2**20))",
    "vcost.sweep_plans('matmul', m=range(1000, 11000), k=4096, n=4096, use_bounds=False)",
    "vcost.model({'model_type': 'llama', 'hidden_size': 512, 'intermediate_size': 512,"
    " 'num_attention_heads': 8, 'num_hidden_layers': 1024, 'vocab_size': 512},"
    " stages=1024, batch=range(1, 10001))",
]


@pytest.mark.parametrize("call", LONG_CALLS)
def test_a_signal_ends_a_long_call(call, run_script):
    # The watchdog fails a call that does not see the signal.
    script = f"""
        import faulthandler, signal, vcost
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        faulthandler.dump_traceback_later(60, exit=True)
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.3)
            {call}
        except KeyboardInterrupt:
            print("interrupted")
        print(vcost.estimate("NonLinearity1D<half,SWISH>", data=1024).cycles)
    """
    assert run_script(script) == "interrupted\n1467\n"


def test_a_signal_ends_a_long_array(run_script, tmp_path):
    path = tmp_path / "slow.json"
    path.write_text('{"estimators":[{"vertex":"acme::Slow","cycles":"n + sum(rows)"}]}')
    script = f"""
        import faulthandler, signal, numpy, vcost
        vcost.default_registry.load_estimators({str(path)!r})
        slow = vcost.bind("acme::Slow", ["n", "rows"])
        sizes, rows = numpy.arange(2 * 10**6), [1] * 50000
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        faulthandler.dump_traceback_later(60, exit=True)
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.5)
            slow(sizes, rows)
        except KeyboardInterrupt:
            print("interrupted")
    """
    assert run_script(script) == "interrupted\n"
