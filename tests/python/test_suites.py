"""Accel-Sim's suite and configuration files, in `sweep`, `capture` and `measure`."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from accel_sim_files import grouped
from studies import LAUNCHES, copy_launch, table
from test_measure import STAND_IN

APPS = """
mine:
    exec_dir: "$MY_APPS/bin"
    data_dirs: "$MY_APPS/data"
    execs:
        - add:
            - args: 512 ./in.txt
              accel-sim-mem: 8G
            - args:
              kernel-name-filter: ".*b.*"
"""
CONFIGS = """
SMALL:
    base_file: "$MY_APPS/small/gpgpusim.config"
SASS:
    extra_params: "# nothing but a comment"
SLOW:
    extra_params: "-dram_latency 2000"
SHORT:
    extra_params: "-gpgpu_max_insn 1 -gpgpu_runtime_stat 100:0"
"""
NAMES = ["add/512___in_txt", "add/NO_ARGS"]


@pytest.fixture(autouse=True)
def definitions(tmp_path, monkeypatch):
    files = {
        "apps/define-mine.yml": APPS,
        "configs/define-mine.yml": CONFIGS,
        "small/gpgpusim.config": "-gpgpu_n_clusters 4\n-dram_latency 100\n",
        "small/trace.config": "-gpgpu_l1_latency 40\n",
        "data/add/data/in.txt": "",
        "bin/add": "#!/bin/sh\n",
    }
    for name in NAMES:
        files[f"root/device-0/12.0/{name}/traces/kernelslist.g"] = "kernel-1.traceg\nkernel-2.traceg\n"
        files |= {f"root/device-0/12.0/{name}/traces/kernel-{n}.traceg": grouped(blocks=n) for n in (1, 2)}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    (tmp_path / "bin/add").chmod(0o755)
    monkeypatch.setenv("MY_APPS", str(tmp_path))
    monkeypatch.chdir(tmp_path)


def blocks(text):
    """The rows of each block, by its title."""
    parts = [part.strip().splitlines() for part in re.split(r"-{100},+\n", text)[1:]]
    return {lines[0].rstrip(","): [line.split(",") for line in lines[1:]] for lines in parts}


def test_each_block_holds_what_its_title_finds_in_the_output(warpglass, build_folder, tmp_path):
    warpglass("sweep", "-B", "mine", "-C", "SMALL-SASS,SMALL-SLOW", "-T", "root", "-N", "run")
    stats = blocks((tmp_path / "run.sweep/stats.csv").read_text())
    traces = f"root/device-0/12.0/{NAMES[0]}/traces/kernelslist.g"
    command = [build_folder / "accel-sim.out", "-trace", traces, "-config", "small/gpgpusim.config"]
    output = subprocess.check_output([*command, "-config", "small/trace.config"], text=True)
    assert list(stats)[:2] == ["Accel-Sim-build", "GPGPU-Sim-build"]
    for title, rows in list(stats.items())[2:]:
        assert rows[0] == ["APPS", "SMALL-SASS", "SMALL-SLOW"] and rows[1][0] == f"{NAMES[0]}--final_kernel"
        printed = float(re.findall(title.replace(")+", ")"), output)[-1])
        assert re.search("simulation|slowdown", title) or float(rows[1][1]) == pytest.approx(printed, abs=2e-4), title
    cycles = stats[r"gpu_tot_sim_cycle\s*=\s*(.*)"]
    assert int(cycles[1][2]) > int(cycles[1][1]) + 1000

    by_launch = blocks(warpglass("status", "-N", "run", "-R", "-k", "-K", "-A").stdout)[r"gpu_tot_sim_cycle\s*=\s*(.*)"]
    assert by_launch[0] == ["CFG", *(f"{name}--_Z3addPi--{n}" for name in NAMES for n in (0, 1)), "AVG"]
    assert by_launch[1][0] == "SMALL-SASS" and float(by_launch[1][1]) + float(by_launch[1][2]) == int(cycles[1][1])


def test_takes_one_app_a_job_for_each_kernel_limits_and_presets(warpglass, tmp_path):
    files = "apps/define-mine.yml", "configs/define-mine.yml"
    warpglass(
        "sweep", *files, "-B", "mine:add:1", "-C", "SMALL-SHORT,H200-SASS", "-T", "root", "-N", "k", "--per-kernel"
    )
    rows = table(tmp_path / "k.sweep/results.csv")
    expected = [("add/NO_ARGS", gpu, launch) for gpu in ("SMALL", "H200") for launch in "01"]
    assert [(row["input"], row["gpu"], row["launch"]) for row in rows] == expected
    assert int(rows[1]["warp_instructions"]) < int(rows[3]["warp_instructions"]) == 24


def test_snapshots_run_on_the_gpu_that_the_options_describe(warpglass, tmp_path):
    copy_launch(tmp_path / "captures/add/NO_ARGS/traces/000")
    warpglass("sweep", "-B", "mine:add:1", "-C", "SMALL,SMALL-SLOW", "-T", "captures", "-N", "c")
    fast, slow = (int(row["cycles"]) for row in table(tmp_path / "c.sweep/results.csv"))
    assert slow > fast + 1000


@pytest.mark.parametrize(
    ("suites", "configurations", "traces", "message"),
    [
        ("mien", "SMALL", "root", "did you mean 'mine'?"),
        ("mine:add:2", "SMALL", "root", "from 0 to 1"),
        ("mine", "SMALL-SLOV", "root", "did you mean 'SLOW'?"),
        ("mine", "H100-SLOW", "root", "adds Accel-Sim options to a preset"),
        ("mine", "SMALL", "small", "define-mine.yml:7: there is no add/512___in_txt/traces"),
    ],
)
def test_refuses_what_is_not_defined(warpglass, suites, configurations, traces, message):
    assert message in warpglass("sweep", "-B", suites, "-C", configurations, "-T", traces, "-N", "x", status=2).stderr


def test_measures_each_program_beside_its_data(warpglass, tmp_path):
    (tmp_path / "bin/ncu").write_text(f"#!{sys.executable}\n{STAND_IN}".replace("[9000, 7000, 8000][run]", "9000"))
    (tmp_path / "bin/ncu").chmod(0o755)
    env = {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}", "KERNELS": json.dumps([["a", "b"]] * 20)}
    warpglass("measure", "-B", "mine", "-o", "hw", "--repeats", 1, env=env)
    kernels = [[row["kernel"] for row in table(tmp_path / f"hw/{name.replace('/', '--')}.csv")] for name in NAMES]
    assert kernels == [["a", "b"], ["b"]] and (tmp_path / "hw" / NAMES[0] / "data/in.txt").exists()
    assert f'"{tmp_path}/bin/add", "512", "./in.txt"]' in (tmp_path / "bin/calls").read_text()
    assert warpglass("measure", "-B", "mine", "-o", "hw", "--repeats", 1, env=env).stderr.count("already done") == 2


def test_captures_a_suite_for_a_sweep(warpglass, build_folder, tmp_path):
    program = build_folder / "tests" / "fakes" / "scripted_program"
    if not program.exists() or not shutil.which("nvdisasm"):
        pytest.skip("the capture library needs the CUDA toolkit")
    runs = [{"args": f"{LAUNCHES.with_name('cubins')}/whole.cubin launch launch"}, {"args": "no.cubin"}]
    suite = {"fake": {"exec_dir": str(program.parent), "execs": [{program.name: runs}]}}
    (tmp_path / "fake.yml").write_text(json.dumps(suite))
    done = warpglass("capture", "-B", "fake", "--definitions", "fake.yml", "-o", "captures", status=1)
    assert "1 of 2 programs done" in done.stdout and "failed: scripted_program/no_cubin" in done.stdout
    warpglass("sweep", "fake.yml", "-B", f"fake:{program.name}:0", "-C", "h100", "-T", "captures", "-N", "c")
    assert len(table(tmp_path / "c.sweep/results.csv")) == 2
