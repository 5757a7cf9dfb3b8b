"""Energy and DRAM's bandwidth in reports, comparisons and sweeps."""

import json
import statistics

import pytest
from pages import rows_of
from studies import CAPTURE, OPERATOR, SAXPY, simulate, table
from warpglass.report.energy import power_over_time
from warpglass.report.wording import energy
from warpglass.result_parts import TransferResult
from warpglass.results import run_of


def test_a_report_gives_energy_by_component_kernel_and_operator(warpglass, tmp_path):
    results = simulate(warpglass, tmp_path / "r.json", CAPTURE, "--report", tmp_path / "r.html")
    page, total = (tmp_path / "r.html").read_text(), results["total"]
    assert f"The board uses {energy(total['energy_j'])}, at a mean of {total['power_w']:.0f} W" in page
    assert {row[0]: row[1] for row in rows_of(page, "Energy by component")} == {
        results["energy_components"][name]: energy(joules) for name, joules in total["energy"].items() if joules
    }
    assert rows_of(page, "Energy by kernel")[0][1] == energy(sum(x["energy_j"] for x in results["kernels"]))
    by_operator = {row[0]: row[1] for row in rows_of(page, "Energy by operator")}
    assert by_operator[OPERATOR] == energy(results["operators"][OPERATOR]["energy_j"])
    assert "power, 0 to " in page.split("<h3>Activity over time</h3>")[1]
    run = run_of(results)
    watts = power_over_time([*run.kernels, *run.transfers], 1e9 * total["energy"]["idle"] / total["time_ns"])
    assert statistics.mean(watts) == pytest.approx(total["power_w"], rel=1e-3)


def test_launches_that_overlap_share_the_idle_power():
    copy = {"kind": "copy", "direction": "host_to_device", "bytes": 1}
    nodes = [
        TransferResult.read(copy | {"start_ns": start, "time_ns": 1000, "energy_j": 150e-6}) for start in (0, 0, 2000)
    ]
    watts = power_over_time(nodes, idle_watts=100)
    assert [watts[0], watts[len(watts) // 2], watts[-1]] == pytest.approx([200, 100, 150])


def test_a_comparison_gives_the_change_in_energy(warpglass, tmp_path):
    a = simulate(warpglass, tmp_path / "a.json", SAXPY)["total"]["energy_j"]
    b = simulate(warpglass, tmp_path / "b.json", SAXPY, "--set", "dram.latency=900")["total"]["energy_j"]
    text = warpglass("compare", tmp_path / "a.json", tmp_path / "b.json").stdout
    assert text.split("Energy, idle")[1].splitlines()[2].split()[3] == f"{b / a - 1:+.1%}"
    assert "Energy" not in warpglass("compare", CAPTURE.with_name("results-1.json"), tmp_path / "b.json").stdout


def test_a_sweep_has_energy_in_its_tables_and_plots(warpglass, tmp_path):
    (tmp_path / "s.yaml").write_text(f"inputs: {SAXPY}\nsustained: true\ngrid: {{dram.bandwidth: [100, 4800]}}")
    warpglass("sweep", tmp_path / "s.yaml")
    results = simulate(warpglass, tmp_path / "r.json", SAXPY, "--set", "dram.bandwidth=4800", "--sustained")
    for name, part in (("results.csv", results["kernels"][0]), ("totals.csv", results["total"])):
        row = table(tmp_path / "s.sweep" / name)[1]
        assert [float(row[x]) for x in ("energy_j", "power_w")] == pytest.approx(
            [part["energy_j"], part["power_w"]], rel=1e-5
        )
    assert "Energy against dram.bandwidth" in (tmp_path / "s.sweep/plots.html").read_text()
    warpglass(
        "report", tmp_path / "s.sweep/results/h100-dram.bandwidth=4800/saxpy_small.json", "-o", tmp_path / "r.html"
    )
    page = (tmp_path / "r.html").read_text()
    assert "peak 4.8 TB/s" in page and "stays under its power limit" in page


def test_launches_that_ran_alone_idle_through_their_gaps(warpglass, tmp_path):
    (tmp_path / "s.yaml").write_text(f"inputs: {{c: {CAPTURE}}}\ngpus: h100\nper_kernel: yes")
    warpglass("sweep", tmp_path / "s.yaml")
    run = json.loads((tmp_path / "s.sweep/results/h100/c.json").read_text())
    total, first = run["total"], run["kernels"][0]
    gaps = (total["time_ns"] - total["kernel_time_ns"]) * first["energy"]["idle"] / first["time_ns"]
    assert total["energy_j"] == pytest.approx(gaps + sum(kernel["energy_j"] for kernel in run["kernels"]))
    assert total["energy_j"] == pytest.approx(sum(total["energy"].values()))
    assert total["power_w"] == pytest.approx(1e9 * total["energy_j"] / total["time_ns"])
