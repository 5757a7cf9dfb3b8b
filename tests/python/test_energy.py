import json

import pytest
from studies import CAPTURE, LAUNCHES, simulate

GEMM = LAUNCHES / "triton_gemm_tma"


def test_the_parts_of_a_run_add_up_to_its_energy(warpglass, tmp_path):
    run = simulate(warpglass, tmp_path / "r.json", CAPTURE)
    total = run["total"]
    assert total["energy_j"] == pytest.approx(total["power_w"] * total["time_ns"] / 1e9)
    assert total["energy_j"] == pytest.approx(sum(total["energy"].values()))
    assert total["energy_j"] == pytest.approx(sum(part["energy_j"] for part in run["operators"].values()))
    assert total["energy"].keys() == run["energy_components"].keys()
    assert all(node["power_w"] > 100 for node in run["kernels"] + run["transfers"])


def test_a_kernels_events_times_their_costs_give_its_energy(warpglass, tmp_path):
    run = simulate(warpglass, tmp_path / "r.json", GEMM)
    (kernel,) = run["kernels"]
    picojoules = sum(float(run["parameters"][cost]) * count for cost, count in kernel["energy_events"].items())
    assert picojoules / 1e12 == pytest.approx(kernel["energy_j"] - kernel["energy"]["idle"], rel=1e-4)
    assert kernel["energy"]["tensor"] > 0 and "power.mma_registers" not in kernel["energy_events"]


def test_a_trace_keeps_its_operands_and_accel_sims_files_get_typical_ones(warpglass, tmp_path):
    operands = simulate(warpglass, tmp_path / "r.json", GEMM)["kernels"][0]["operands"]
    assert 0 < operands["toggle_rate"] < 0.5
    warpglass("emulate", GEMM, "-o", tmp_path / "native")
    assert simulate(warpglass, tmp_path / "r.json", tmp_path / "native")["kernels"][0]["operands"] == operands
    warpglass("emulate", GEMM, "-o", tmp_path / "foreign", "--format", "traceg")
    done = warpglass("sim", tmp_path / "foreign", "--json", tmp_path / "r.json")
    run = json.loads((tmp_path / "r.json").read_text())
    assert "typical operands assumed" in done.stdout
    assert run["kernels"][0]["operands"] is None and any("typical operands" in note for note in run["notes"])


def test_a_lower_limit_lowers_the_clock_the_same_on_any_threads(warpglass, tmp_path):
    free = simulate(warpglass, tmp_path / "r.json", GEMM, "--sustained", "--set=chip.power_limit=2000")
    assert free["sustained"] == {"sm_clock_mhz": 1980, "is_capped": False}
    limit = round(free["total"]["power_w"]) - 200
    capped = [
        simulate(warpglass, tmp_path / "r.json", GEMM, "--sustained", f"--set=chip.power_limit={limit}", "--threads", n)
        for n in (1, 4)
    ]
    assert capped[0]["total"] == capped[1]["total"]
    assert capped[0]["sustained"]["is_capped"]
    assert capped[0]["total"]["power_w"] == pytest.approx(limit, rel=0.01)
    assert capped[0]["total"]["time_ns"] > 1.05 * free["total"]["time_ns"]


@pytest.mark.parametrize(("flag", "message"), [("--cold", "contradict"), ("--resume", "cannot be resumed")])
def test_what_a_sustained_run_cannot_be(warpglass, flag, message):
    assert message in warpglass("sim", GEMM, "--sustained", flag, status=2).stderr


def test_the_timeline_draws_the_power_that_the_total_holds(warpglass, tmp_path):
    run = simulate(warpglass, tmp_path / "r.json", GEMM, "--detail", "--timeline", tmp_path / "t.json")
    steps = [event for event in json.loads((tmp_path / "t.json").read_text())["traceEvents"] if event["ph"] == "C"]
    joules = sum(a["args"]["W"] * (b["ts"] - a["ts"]) / 1e6 for a, b in zip(steps, steps[1:], strict=False))
    assert joules == pytest.approx(run["total"]["energy_j"], rel=0.01)
    assert len({step["args"]["W"] for step in steps}) > 10


def test_dram_bandwidth_in_gigabytes_takes_the_place_of_clock_and_width(warpglass, tmp_path):
    def cycles(*settings):
        return simulate(warpglass, tmp_path / "r.json", LAUNCHES / "saxpy", *settings)["kernels"][0]["cycles"]

    assert cycles("--set", "dram.bandwidth=128") == cycles("--set", "dram.clock=100") > cycles()
