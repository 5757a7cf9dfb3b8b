import json
import os
import shutil

import pytest
from warpglass.calibration.rules import RULES, Use
from warpglass.calibration.tuning import STORED_READINGS, values_in
from warpglass.commands.tune import main


def stored(gpu):
    return json.loads((STORED_READINGS / f"{gpu}.json").read_text())


@pytest.fixture
def parameters(warpglass):
    return lambda gpu: values_in(warpglass("config", "--gpu", gpu, "--yaml").stdout)


@pytest.fixture
def tune(warpglass, tmp_path):
    def run(readings, status=0):
        (tmp_path / "readings.json").write_text(json.dumps(readings))
        return warpglass("tune", "--readings", tmp_path / "readings.json", "-o", tmp_path / "gpu.yaml", status=status)

    return run


@pytest.mark.parametrize("gpu", ["h100", "h200"])
def test_stored_readings_give_the_sizes_and_clocks_of_the_preset(tune, parameters, tmp_path, gpu):
    assert "left as in" not in tune(stored(gpu)).stderr
    tuned, preset = parameters(tmp_path / "gpu.yaml"), parameters(gpu)
    for key in (
        "chip.sms",
        "chip.sm_clock",
        "l2.size",
        "l2.slices",
        "dram.clock",
        "dram.channels",
        "pipe.alu_interval",
    ):
        assert tuned[key] == preset[key], key
    assert sum(json.loads(tuned["chip.gpc_sms"])) == 132


@pytest.mark.parametrize("gpu", ["h100", "h200"])
def test_both_gpus_have_the_sm_of_the_preset(tune, parameters, tmp_path, gpu):
    tune(stored(gpu))
    tuned, preset = parameters(tmp_path / "gpu.yaml"), parameters(gpu)
    units = "sm.", "pipe.", "tensor.", "l1.", "tma."
    read_directly = [rule.key for rule in RULES if rule.use is Use.DIRECT and rule.key.startswith(units)]
    assert len(read_directly) > 15
    assert {key: tuned[key] for key in read_directly} == {key: preset[key] for key in read_directly}


def test_a_slower_reading_moves_its_parameter_and_the_file_says_why(tune, parameters, tmp_path):
    readings = stored("h100")
    readings["latency.dram"] = [cycles + 99 for cycles in readings["latency.dram"]]
    readings["bandwidth.gpc.read_bytes"] /= 2
    tune(readings)
    tuned, preset = parameters(tmp_path / "gpu.yaml"), parameters("h100")
    assert float(tuned["dram.latency"]) == pytest.approx(float(preset["dram.latency"]) + 50, abs=0.5)
    key = "crossbar.gpc_read_bandwidth"
    assert float(tuned[key]) == pytest.approx(float(preset[key]) / 2, abs=0.5)
    assert tuned["l2.latency"] == preset["l2.latency"]
    assert "# latency.dram gives" in (tmp_path / "gpu.yaml").read_text()


def test_a_failed_probe_leaves_its_values_at_the_presets(tune, parameters, tmp_path):
    readings = {name: value for name, value in stored("h100").items() if not name.startswith("wgmma.")}
    assert "the probe 'wgmma' failed" in tune(readings | {"wgmma.failed": "timeout"}, status=1).stderr
    assert parameters(tmp_path / "gpu.yaml")["tensor.rate"] == parameters("h100")["tensor.rate"]
    assert "Left as in h100: tensor.rate" in (tmp_path / "gpu.yaml").read_text()


@pytest.mark.parametrize("duration", [0, 1e-320])
def test_a_reading_too_small_to_divide_by_leaves_its_values_at_the_presets(tune, duration):
    done = tune(stored("h100") | {"cold.dram.read_mib_512.gpu__time_duration.sum": duration})
    assert "left as in h100: l2.clock: a reading behind it is zero" in done.stderr


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 2}, "readings of format 2"),
        ({"chip.sms": "many"}, "chip.sms is not a number"),
        ({"clock.wgmma_one_sm.mhz": [1980]}, "clock.wgmma_one_sm.mhz needs 3 numbers or more"),
        ({"chip.warps": 4000}, "do not make a working GPU"),
        ({"chip.name": None}, "do not name a GPU"),
    ],
)
def test_bad_readings_leave_the_output_alone(tune, tmp_path, change, message):
    (tmp_path / "gpu.yaml").write_text("earlier")
    assert message in tune(stored("h100") | change, status=2).stderr
    assert (tmp_path / "gpu.yaml").read_text() == "earlier"


def test_runs_the_probes_beside_the_executable_and_does_without_the_profiler(build_folder, tmp_path):
    shutil.copy(build_folder / "warpglass", tmp_path)
    warm = {name: value for name, value in stored("h100").items() if not name.startswith("cold.")}
    probes = tmp_path / "warpglass-micro"
    probes.write_text(f"#!/bin/sh\necho '{json.dumps(warm)}'\n")
    probes.chmod(0o755)
    with pytest.MonkeyPatch.context() as patch:
        for name, path in {
            "WARPGLASS_EXECUTABLE": tmp_path / "warpglass",
            "PATH": tmp_path,
            "CUDA_HOME": tmp_path,
        }.items():
            patch.setenv(name, os.fspath(path))
        assert main(["-o", str(tmp_path / "gpu.yaml"), "--save-readings", str(tmp_path / "saved.json")]) == 0
    assert json.loads((tmp_path / "saved.json").read_text()) == warm
    assert "Left as in h100: launch.profiler_overhead" in (tmp_path / "gpu.yaml").read_text()
