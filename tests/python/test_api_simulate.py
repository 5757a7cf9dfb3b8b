import json
import shutil
from dataclasses import asdict

import pytest
from api_support import LAUNCHES, need, need_api, private_cache, run_python  # noqa: F401
from studies import CAPTURE, OPERATOR, copy_capture, only_transfers, simulate

wg = need_api()
SAXPY = LAUNCHES / "saxpy_small"


def test_results_are_those_of_the_command(warpglass, tmp_path):
    warpglass("sim", SAXPY, "--gpu", "h200", "--set", "chip.sms=120", "--json", tmp_path / "command.json")
    expected = json.loads((tmp_path / "command.json").read_text())

    results = wg.simulate(SAXPY, "h200", {"chip.sms": 120})
    results.save(tmp_path / "api.json")

    assert json.loads((tmp_path / "api.json").read_text())["kernels"] == expected["kernels"]
    (kernel,) = results
    assert (kernel.cycles, kernel.counters) == (expected["kernels"][0]["cycles"], expected["kernels"][0]["counters"])
    assert results.time_ns == pytest.approx(kernel.time_ns) and kernel.time_ns > 0


def test_a_workload_has_its_places_transfers_and_totals(warpglass, tmp_path):
    expected = simulate(warpglass, tmp_path / "r.json", CAPTURE, "--launch-mode", "graph")
    with pytest.warns(UserWarning, match="captured on the Fake GPU"):
        results = wg.simulate(CAPTURE, launch_mode="graph")
    places = [(x["start_ns"], x["stream"], x["operator"]) for x in expected["kernels"]]
    assert [(kernel.start_ns, kernel.stream, kernel.operator) for kernel in results] == places
    assert [(x["start_ns"], x["stream"], x["operator"]) for x in results.to_records()] == places
    assert [asdict(transfer) for transfer in results.transfers] == [{"energy": {}} | x for x in expected["transfers"]]
    assert results.operators[OPERATOR].time_ns == expected["operators"][OPERATOR]["time_ns"]
    assert results.tags["first"].transfers == 1 and results.total.kernels == 4
    assert (results.left_out, list(results.notes)) == (expected["left_out"], expected["notes"])
    assert (results.launch_mode, results.complete) == ("graph", True)
    assert "4 launches, 3 copies and memsets" in repr(results) and "2 items in left_out" in repr(results)


def test_copies_alone_are_timed_on_the_captured_gpu(tmp_path):
    results = wg.simulate(copy_capture(tmp_path / "c", only_transfers, gpu="NVIDIA H200", sms=132))
    assert (len(results), len(results.transfers), results.gpu) == (0, 3, "H200") and results.time_ns > 0


def test_an_override_changes_the_time():
    assert wg.simulate(SAXPY, overrides={"chip.sm_clock": 990})[0].time_ns > 1.2 * wg.simulate(SAXPY)[0].time_ns


def test_results_turn_into_a_dataframe():
    need("pandas")
    results = wg.simulate(LAUNCHES, kernels="0-1")
    frame = results.to_dataframe()
    assert list(frame["name"]) == [kernel.name for kernel in results] and len(frame) == 2
    assert list(frame["gpc__cycles_elapsed.max"]) == list(frame["cycles"])


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (["missing"], {}, "cannot read missing"),
        ([b"not-\xff-utf8"], {}, "cannot read not-.-utf8"),
        ([SAXPY, "h10"], {}, "h100"),
        ([SAXPY, "h100", {"chip.smss": 1}], {}, "chip.sms"),
        ([SAXPY, "h100", ["chip.sms=1"]], {}, "overrides must map"),
        ([SAXPY], {"launch_mode": "eager"}, "eager"),
        ([SAXPY], {"threads": 0}, "threads must be"),
        ([SAXPY], {"kernels": "no_such_kernel"}, "no_such_kernel"),
    ],
)
def test_bad_input_is_an_exception(arguments, options, message):
    with pytest.raises(wg.InputError, match=message):
        wg.simulate(*arguments, **options)


def test_a_failed_launch_raises_unless_asked_to_keep_going(tmp_path):
    for name in "01":
        shutil.copytree(SAXPY, tmp_path / name)
    launch = json.loads((SAXPY / "launch.json").read_text())
    for region in launch["regions"]:
        region["address"] = hex(int(region["address"], 16) + (1 << 40))
    (tmp_path / "0" / "launch.json").write_text(json.dumps(launch))

    with pytest.raises(wg.KernelError, match="launch 0"):
        wg.simulate(tmp_path)
    results = wg.simulate(tmp_path, keep_going=True)
    assert ([kernel.index for kernel in results], [failure.index for failure in results.failures]) == ([1], [0])
    assert (results.complete, results.total.failed) == (False, 1) and "(incomplete: 1 launch failed)" in repr(results)


def test_another_thread_runs_meanwhile_and_ctrl_c_stops_the_run(tmp_path):
    for number in range(20_000):
        (tmp_path / str(number)).symlink_to(LAUNCHES / "triton_gemm")
    # The timer can send its signal only if the GIL is free, and the whole run would take far longer than the timeout.
    script = """
import os, signal, sys, threading, warpglass
signal.signal(signal.SIGINT, signal.default_int_handler)
warpglass.presets()
threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    warpglass.simulate(sys.argv[1])
except KeyboardInterrupt:
    print("stopped, and then", len(warpglass.simulate(sys.argv[1], kernels="0")))
"""
    assert run_python("-c", script, tmp_path, timeout=120).stdout == "stopped, and then 1\n"


def test_a_plugin_that_was_edited_is_loaded_afresh(tmp_path):
    source, plugin = (LAUNCHES.parents[2] / "examples/policies/srrip.cpp").read_text(), tmp_path / "mine.cpp"
    counts = []
    for step in (1, 2):
        plugin.write_text(source.replace("++reuses_", f"reuses_ += {step}"))
        results = wg.simulate(LAUNCHES / "saxpy_small", overrides={"l2.replacement": "srrip"}, plugins=plugin)
        counts.append(results[0].counters["l2.srrip.reuses"])
    assert 0 < 2 * counts[0] == counts[1]
