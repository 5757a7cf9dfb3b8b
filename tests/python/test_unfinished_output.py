"""A signal or a full disk leaves no file that looks whole but is not, and harms no earlier result."""

import contextlib
import json
import os
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest
from accel_sim_files import grouped, raw, write_run
from conftest import ROOT
from profile_files import gpu_frame, write_gpu_profile
from studies import LAUNCHES, SAXPY, copy_launch, simulate, table


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch):
    for name in ("out", "tmp"):
        (tmp_path / name).mkdir()
    copy_launch(tmp_path / "run" / "0")
    copy_launch(tmp_path / "run" / "1", LAUNCHES / "divergent")
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    monkeypatch.setenv("WARPGLASS_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)


def content(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


def room_for(size):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}


def wait_for(pattern, process):
    while not any(Path("out").glob(pattern)):
        assert process.poll() is None
        time.sleep(0.01)


@contextlib.contextmanager
def held_halfway(*command):
    """Gives the process once it has begun a file in out/. It cannot finish, since its output is a full pipe."""
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    os.write(writer, bytes(1 << 24))
    os.set_blocking(writer, True)
    with subprocess.Popen(command, stdout=writer, stderr=subprocess.PIPE) as process, open(reader, "rb") as output:
        os.close(writer)
        try:
            wait_for(".warpglass-*", process)
            yield process, output
        finally:
            process.kill()


WRITERS = [
    ["sim", "--json", "out/run.json", "--timeline", "out/timeline.json"],
    ["emulate", "-o", "out"],
    ["emulate", "-o", "out", "--format", "tracez"],
]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGPIPE, signal.SIGKILL])
@pytest.mark.parametrize("command", WRITERS)
def test_a_signal_leaves_the_earlier_result(warpglass, build_folder, command, how):
    warpglass(*command, LAUNCHES / "spinlock")
    earlier = content("out")
    with held_halfway(build_folder / "warpglass", *command, "run") as (process, output):
        output.close() if how == signal.SIGPIPE else process.send_signal(how)
        assert process.wait(60) == -how
        assert b"warpglass: cannot" not in process.stderr.read()
    whole = {name: data for name, data in content("out").items() if not name.endswith((".partial.json", ".resume"))}
    assert {name: data for name, data in whole.items() if not name.startswith(".")} == earlier
    if how != signal.SIGKILL:
        assert (whole, content("tmp")) == (earlier, {})
        assert not list(Path("cache").rglob("*.partial"))


def test_the_traces_of_a_killed_run_are_not_an_input(warpglass, build_folder):
    with held_halfway(build_folder / "warpglass", "emulate", "run", "-o", "out") as (process, _):
        wait_for("**/000.wgtrace", process)
    assert "holds none" in warpglass("sim", "out", status=2).stderr


@pytest.mark.parametrize("command", [*WRITERS, ["emulate", "--write-memory", "out/memory"]])
def test_a_full_disk_leaves_the_earlier_result(warpglass, command):
    warpglass(*command, "run/1")
    earlier = content("out")
    launches = "run/0" if "--write-memory" in command else "run"
    refusal = warpglass(*command, launches, status=2, **room_for(100)).stderr
    assert "cannot write" in refusal and refusal.count("\n") == 1
    assert (content("out"), content("tmp")) == (earlier, {})


def test_a_snapshot_is_replaced_whole_or_not_at_all(warpglass):
    first, second, *_ = (
        line.split("\t")[0].split("#")[1] for line in warpglass("extract", ROOT / "demo").stdout.splitlines()
    )
    command = ["extract", ROOT / "demo", "-o", "out", "--launch"]
    warpglass(*command, second)
    earlier = content("out")
    assert "cannot write" in warpglass(*command, first, status=2, **room_for(100)).stderr
    assert content("out") == earlier
    warpglass(*command, first)
    assert content("out").keys() == earlier.keys() and content("out")["launch.json"] != earlier["launch.json"]


@pytest.mark.parametrize("form", ["native", "traceg"])
def test_a_conversion_replaces_a_run_whole_or_not_at_all(warpglass, tmp_path, form):
    def convert(*kernels, **options):
        warpglass("convert", write_run(tmp_path / "in", *kernels), "-o", "out", "--format", form, **options)

    Path("out/notes.txt").write_text("mine")
    convert(*[grouped(1)] * 3)
    earlier = content("out")
    convert(grouped(2), grouped(2)[:-100], status=2)
    assert content("out") == earlier
    convert(grouped(2))
    assert [kernel["blocks"] for kernel in simulate(warpglass, tmp_path / "r.json", "out")["kernels"]] == [2]
    assert Path("out/notes.txt").read_text() == "mine"


@pytest.mark.parametrize(("form", "second"), [("native", "001.wgtrace"), ("tracez", "kernel-2.tracez")])
def test_a_folder_that_was_replaced_in_part_is_refused_until_it_is_written_again(warpglass, form, second):
    command = ["emulate", "run", "-o", "out", "--format", form]
    Path("out", second).mkdir()  # no file can take its place
    warpglass(*command, status=2)
    assert "did not finish" in warpglass("sim", "out", status=2).stderr
    Path("out", second).rmdir()
    warpglass(*command)
    assert "[1] " in warpglass("sim", "out").stdout


@pytest.mark.parametrize(
    "command",
    [
        ["report", "r.json", "-o", "out/file.html"],
        ["compare", "r.json", "r.json", "--html", "out/file.html"],
        ["correlate", "r.csv", "r.json", "--html", "out/file.html"],
        ["plot", "profile", "-o", "out/file.json"],
        ["tune", "--readings", ROOT / "python/warpglass/calibration/stored/h100.json", "-o", "out/file.yaml"],
    ],
)
def test_a_full_disk_leaves_the_earlier_page(warpglass, tmp_path, command):
    warpglass("sim", SAXPY, "--cold", "--json", "r.json")
    Path("r.csv").write_text("launch,cycles\nr/000,5000\n")
    write_gpu_profile(tmp_path / "profile", [[gpu_frame(["x__y.sum"], dict.fromkeys(range(9), [1]), 10**6)]])
    Path(command[-1]).write_text("earlier")
    assert "File too large" in warpglass(*command, status=2, **room_for(100)).stderr
    assert content("out") == {Path(command[-1]).name: b"earlier"}


def test_a_changed_study_keeps_the_earlier_results_until_it_has_its_own(warpglass, build_folder, tmp_path):
    sweep = ["sweep", "s.yaml", "-o", "out"]
    Path("s.yaml").write_text("inputs: run/0")
    warpglass(*sweep)
    earlier = content("out")
    Path("s.yaml").write_text("inputs: run/1")
    assert "1 to run" in warpglass(*sweep, "--dry-run").stderr
    assert content("out") == earlier

    presses_ctrl_c = tmp_path / "simulator"
    presses_ctrl_c.write_text(
        f'#!/bin/sh\n[ "$1" = sim ] && kill -INT $PPID && exec sleep 60\nexec "{build_folder}/warpglass" "$@"\n'
    )
    presses_ctrl_c.chmod(0o755)
    warpglass(*sweep, "--simulator", presses_ctrl_c, status=130)
    kept = content("out/before-this-sweep")
    assert all(kept[name] == earlier[name] for name in ("results.csv", "stats.csv", "results/h100/0.json"))
    assert "has not finished" in warpglass("compare", "out", "out", status=2).stderr
    warpglass(*sweep)
    assert [row["input"] for row in table(Path("out/results.csv"))] == ["1"]
    assert not Path("out/before-this-sweep").exists()


def test_runs_share_a_cache(build_folder):
    command = [build_folder / "warpglass", "sim", "run", "--threads", "1", "--json"]
    processes = [subprocess.Popen([*command, f"out/{run}.json"], stdout=subprocess.DEVNULL) for run in range(4)]
    assert [process.wait() for process in processes] == [0] * 4
    first, *others = (json.loads(data)["kernels"] for data in content("out").values())
    assert others == [first] * 3
    assert [path.suffix for path in Path("cache/traces").iterdir()] == [".wgtrace"] * 2


def test_the_cache_removes_its_own_files_only(warpglass):
    mine = ["000.wgtrace", "kernel-1.traceg", "kernelslist.g"]
    left_by_a_kill = [".warpglass-7-0.partial", "warpglass-aB3dEf-0.new"]
    Path("cache/traces").mkdir(parents=True)
    for name in mine + left_by_a_kill:
        Path("cache/traces", name).write_bytes(bytes(1 << 20))
        os.utime(Path("cache/traces", name), (0, 0))
    warpglass("sim", SAXPY, env={"WARPGLASS_CACHE_MB": "1"})
    assert [name for name in mine + left_by_a_kill if Path("cache/traces", name).exists()] == mine


def test_a_list_cannot_lead_post_processing_out_of_its_folder(build_folder, tmp_path):
    Path("kernel-1.trace").write_text(raw())
    for name in ("../kernel-1.trace", tmp_path / "kernel-1.trace"):
        Path("out/kernelslist").write_text(f"{name}\n")
        done = subprocess.run([build_folder / "post-traces-processing", "out"], capture_output=True, text=True)
        assert done.returncode == 2 and "outside its folder" in done.stderr
    assert not list(tmp_path.rglob("*.tracez"))


def test_a_configuration_cannot_lead_the_profiler_out_of_its_folder(warpglass, tmp_path):
    Path("mine").write_text("earlier")
    for name in ("../mine", tmp_path / "mine"):
        Path("c.pbtxt").write_text(f'system {{ enabled: true output_file: "{name}" }}')
        refusal = warpglass("profile", "-c", "c.pbtxt", "-o", "out", "--", "true", status=2).stderr
        assert "outside the output folder" in refusal
    assert Path("mine").read_text() == "earlier"


def test_the_names_of_a_study_stay_inside_the_sweep(warpglass, tmp_path):
    Path("s.yaml").write_text(f"inputs: {{'..': run/0, '../../../x': run/0, '{tmp_path}/y': run/0}}")
    warpglass("sweep", "s.yaml", "-o", "out")
    assert len(list(Path("out/results/h100").glob("*.json"))) == 3
    assert sorted(os.listdir()) == ["cache", "out", "run", "s.yaml", "tmp"]
