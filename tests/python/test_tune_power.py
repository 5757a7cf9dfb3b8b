import json
import shutil

import pytest
from warpglass.calibration.tuning import STORED_READINGS, values_in
from warpglass.commands.tune import main
from warpglass.errors import InputError

COSTS = {"instruction": 150, "tensor": 0.4, "dram_read": 1800}


def made_up_readings(slope=0.8, warming=0):
    """Of a board with COSTS that idles at 70 + 50 W, and leaks 1 W a degree. A launch takes 1,000 ns at full clock."""
    readings = {"format": 1, "base": "h100", "chip.power_limit": 700, "power.no_context.watts": 70}
    readings |= {"power.idle_before.watts": 120, "power.idle_after.watts": 120 + warming, "power.reference_clock": 1980}
    readings |= {"power.idle_before.celsius": 40, "power.idle_after.celsius": 40 + warming}
    readings |= {"power.reference_sms": 132, "power.reference_l1_size": 256, "power.reference_l2_size": 50}

    def add(name, watts_at_full_clock, clock=1):
        rail = 50 + sum(watts * clock for event, watts in watts_at_full_clock.items() if event != "dram_read")
        total = 70 + rail * (1 + slope * (clock - 1)) ** 2 + watts_at_full_clock.get("dram_read", 0) * clock
        readings.update({f"power.{name}.watts": total + warming, f"power.{name}.ns": 1000 / clock})
        readings[f"power.{name}.celsius"] = 40 + warming + (total - 120) / 30
        readings.update({f"power.{name}.events.{e}": w * 1e6 / COSTS[e] for e, w in watts_at_full_clock.items()})

    for event in COSTS:
        add(f"{event}.zeros", {event: 200})
        add(f"{event}.normal", {"instruction": 50} | {event: 400})
    add("hot.zeros", {"tensor": 300})
    add("hot.normal", {"tensor": 900, "dram_read": 100}, clock=0.8)
    return readings


@pytest.fixture
def tune(warpglass, tmp_path):
    def run(readings, status=0):
        (tmp_path / "readings.json").write_text(json.dumps(readings))
        options = ["--readings", tmp_path / "readings.json", "-o", tmp_path / "gpu.yaml"]
        return warpglass("tune", "--power", *options, status=status)

    return run


@pytest.fixture
def power_of(warpglass):
    def read(gpu):
        values = values_in(warpglass("config", "--gpu", gpu, "--yaml").stdout)
        return {key.removeprefix("power."): float(value) for key, value in values.items() if key.startswith("power.")}

    return read


@pytest.mark.parametrize("warming", [0, 20])
def test_finds_the_costs_and_the_voltage_of_a_made_up_board(tune, power_of, tmp_path, warming):
    tune(made_up_readings(warming=warming))
    found, wanted = power_of(tmp_path / "gpu.yaml"), COSTS | {"board_idle": 70, "chip_idle": 50, "voltage_slope": 0.8}
    assert {key: found[key] for key in wanted} == pytest.approx(wanted, rel=0.02)


@pytest.mark.parametrize("gpu", ["h100", "h200"])
def test_the_presets_are_what_the_stored_readings_give(tune, power_of, tmp_path, gpu):
    tune(json.loads((STORED_READINGS / f"{gpu}-power.json").read_text()))
    assert power_of(tmp_path / "gpu.yaml") == pytest.approx(power_of(gpu), rel=0.011)


def test_a_board_that_never_reaches_its_limit_keeps_the_presets_voltage(tune):
    readings = {name: value for name, value in made_up_readings().items() if ".hot." not in name}
    assert "left as in h100: power.voltage_slope" in tune(readings).stderr


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"power.tensor.zeros.ns": 0}, "must be above 0"),
        ({"power.no_context.watts": None}, "lack power.no_context.watts"),
        ({"chip.power_limit": 300}, "too low"),
        ({"base": "h100\nsm: {}"}, "cannot be one"),
    ],
)
def test_bad_readings_leave_the_output_alone(tune, tmp_path, change, message):
    (tmp_path / "gpu.yaml").write_text("earlier")
    assert message in tune(made_up_readings() | change, status=2).stderr
    assert (tmp_path / "gpu.yaml").read_text() == "earlier"


def test_readings_of_time_are_not_taken_for_those_of_power(tune):
    assert "too few loads" in tune(json.loads((STORED_READINGS / "h100.json").read_text()), status=2).stderr


def test_without_permission_it_says_so_before_any_load_runs(build_folder, tmp_path, monkeypatch):
    for name in ("warpglass", "libcupti_profiler.so"):
        shutil.copy(build_folder / name, tmp_path)
    (tmp_path / "warpglass-micro").touch()
    monkeypatch.setenv("WARPGLASS_EXECUTABLE", str(tmp_path / "warpglass"))
    monkeypatch.setenv("LD_LIBRARY_PATH", str(build_folder / "tests/fakes"))
    monkeypatch.setenv("FAKE_NVML_STATUS", "4")
    with pytest.raises(InputError, match="power cannot be measured: .*Insufficient Permissions"):
        main(["--power", "-o", str(tmp_path / "gpu.yaml")])
