import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from disk_metrics_pb2 import DiskMetricsTrace
from profile_files import integral, read_manifest, read_trace
from system_metrics_pb2 import SystemMetricsTrace

ROOT = Path(__file__).resolve().parents[2]
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}
HOST_PROBES = """
system { enabled: true flush_interval_ms: 20 }
disk { enabled: true flush_interval_ms: 20 sampling_frequency_hz: 100 }
process_discovery { enabled: true scan_interval_ms: 10 }
"""


@pytest.fixture
def config(tmp_path):
    (tmp_path / "host.pbtxt").write_text(HOST_PROBES)
    return tmp_path / "host.pbtxt"


def test_profile_then_plot_without_a_gpu(warpglass, tmp_path):
    done = warpglass("profile", "-o", "p", "--", "sleep", "0.2", cwd=tmp_path, env=NO_GPU)
    assert done.stderr.count("without GPU counters") == 1
    assert len(read_manifest(tmp_path / "p").probes) == 3
    warpglass("plot", "p", "-o", "p.png", cwd=tmp_path)
    assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")


def test_an_interrupted_profile_leaves_the_earlier_one_whole(warpglass, tmp_path):
    warpglass("profile", "-o", "p/", "--", "sleep", "0.2", cwd=tmp_path, env=NO_GPU)
    earlier = {file.name: file.read_bytes() for file in (tmp_path / "p").glob("*.pb")}
    (tmp_path / "p/notes.txt").write_text("mine")
    warpglass("profile", "-o", "p/", "--", "sh", "-c", "kill -9 $PPID", cwd=tmp_path, env=NO_GPU, status=-9)
    assert len(earlier) == 4
    assert {file.name: file.read_bytes() for file in (tmp_path / "p/.earlier-profile").glob("*.pb")} == earlier
    assert (tmp_path / "p/notes.txt").read_text() == "mine"
    warpglass("plot", "p/.earlier-profile", "-o", "p.png", cwd=tmp_path)


def test_the_command_keeps_its_arguments_streams_and_status(warpglass, tmp_path):
    command = ["sh", "-c", 'cat; printf "<%s>" "$@"; exit 7', "sh", "-o", "[a,b]", "", "--"]
    done = warpglass("profile", "-o", tmp_path, "--", *command, status=7, input="in", env=NO_GPU)
    assert done.stdout == "in<-o><[a,b]><><-->"


def test_a_script_needs_no_first_line_that_names_the_shell(warpglass, tmp_path):
    (tmp_path / "script").write_text('echo "$1"; exit 3\n')
    (tmp_path / "script").chmod(0o755)
    assert (
        warpglass("profile", "-o", "p", "--", "./script", "a b", cwd=tmp_path, env=NO_GPU, status=3).stdout == "a b\n"
    )


def test_the_command_does_not_start_if_a_probe_cannot_write(warpglass, tmp_path):
    (tmp_path / "p/disk_metrics.pb").mkdir(parents=True)
    done = warpglass("profile", "-o", "p", "--", "touch", "ran", cwd=tmp_path, env=NO_GPU, status=2)
    assert "disk_metrics.pb" in done.stderr and not (tmp_path / "ran").exists()


def test_a_grandchilds_load_is_found_and_counted_once(warpglass, tmp_path, config, storage):
    # It stays until the profile shows that it has been sampled after its work.
    load = f"""
import os, sys, time
sys.path[:0] = [{str(ROOT / "python")!r}, {str(ROOT / "tests/python")!r}]
sys.dont_write_bytecode = True
from pathlib import Path
open({str(storage / "load")!r}, "wb").write(bytes(32 << 20))
while time.process_time() < 0.5: pass
def wait_for_frames(path):
    for _ in range(3):
        size = path.stat().st_size
        while path.stat().st_size < size + 300: time.sleep(0.02)
for name in ("system", "disk"): wait_for_frames(Path({str(tmp_path)!r}, name + "_metrics.pb"))
print(os.getpid(), time.process_time(), flush=True)
os._exit(0)
"""
    nested = ["sh", "-c", """sh -c '"$@"; true' sh "$@"; true""", "sh", sys.executable, "-c", load]
    pid, seconds = warpglass("profile", "-o", tmp_path, "-c", config, "--", *nested).stdout.split()
    system = read_trace(tmp_path / "system_metrics.pb", SystemMetricsTrace)
    ticks = sorted({sample.timestamp_ns for sample in system.cpu_process_samples})
    own = [sample for sample in system.cpu_process_samples if sample.pid == int(pid)]
    start = max([tick for tick in ticks if tick < own[0].timestamp_ns], default=system.steady_clock_reference_ns)
    assert sum(integral(own, part, start) for part in ("user_pct", "system_pct")) / 100 == pytest.approx(
        float(seconds), rel=0.1
    )

    disk = read_trace(tmp_path / "disk_metrics.pb", DiskMetricsTrace)
    ticks = [disk.steady_clock_reference_ns, *sorted({sample.timestamp_ns for sample in disk.process_samples})]
    lengths = {tick: (tick - before) / 1e9 for before, tick in zip(ticks, ticks[1:], strict=False)}
    written = sum(sample.write_bytes_per_sec * lengths[sample.timestamp_ns] for sample in disk.process_samples)
    assert written == pytest.approx(32 << 20, rel=0.1)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_a_killed_profile_opens(warpglass, build_folder, tmp_path, config, how):
    command = [build_folder / "warpglass", "profile", "-o", tmp_path, "-c", config, "--", "cat"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        samples = tmp_path / "system_metrics.pb"
        while process.poll() is None and not (samples.exists() and samples.stat().st_size > 2000):
            time.sleep(0.01)
        process.send_signal(how)
        assert process.wait() == (-how if how == signal.SIGKILL else 128 + how)
    os.truncate(samples, samples.stat().st_size - 3)
    assert "cut short" in warpglass("plot", tmp_path, "-o", tmp_path / "trace.json").stderr
    assert "Process memory" in (tmp_path / "trace.json").read_text()


def test_bad_input_runs_nothing_and_keeps_the_last_profile(warpglass, tmp_path):
    warpglass("profile", "-o", "p", "--", "true", cwd=tmp_path, env=NO_GPU)
    before = read_manifest(tmp_path / "p")
    (tmp_path / "typo.pbtxt").write_text("system {\n  enabeld: true\n}\n")
    touch = ["--", "touch", "ran"]
    for arguments, variables, message in [
        (["--", "no-such-program"], {}, "cannot run 'no-such-program'"),
        (["-c", "typo.pbtxt", *touch], {}, "typo.pbtxt:2: unknown key 'enabeld'"),
        (["-c", os.devnull, *touch], {}, "enables no probe"),
        (["-m", "l3", *touch], {}, "unknown metric group 'l3'"),
        (["-d", "first", *touch], {}, "'first' is no GPU's number"),
        (touch, {"PM_SAMPLING_INTERVAL_SYSCLK": "3us"}, "PM_SAMPLING_INTERVAL_SYSCLK is '3us'"),
        ([], {}, "give a folder and a command"),
    ]:
        done = warpglass("profile", "-o", "p", *arguments, cwd=tmp_path, env=NO_GPU | variables, status=2)
        assert message in done.stderr
    assert not (tmp_path / "ran").exists()
    assert read_manifest(tmp_path / "p") == before


def test_a_configuration_saved_on_windows(warpglass, tmp_path, config):
    config.write_text(HOST_PROBES, encoding="utf-16", newline="\r\n")
    warpglass("profile", "-o", tmp_path, "-c", config, "--", "true")
    assert len(read_manifest(tmp_path).probes) == 2


def test_metrics_are_listed_and_checked_without_a_gpu(warpglass, build_folder):
    listing = ["profile", "--list-metrics", "--chip", "GH100"]
    done = subprocess.run([build_folder / "warpglass", *listing, "dram__sectors"], capture_output=True, text=True)
    if any(lack in done.stderr for lack in ("no CUDA support", "libcupti.so", "need an NVIDIA driver")):
        pytest.skip("needs CUPTI")
    assert {"dram__sectors.sum", "dram__sectors_read"} <= {line.split("\t")[0] for line in done.stdout.splitlines()}
    chosen = warpglass(*listing, "-m", "dram", env={"INJECTION_METRICS": "lts__t_sectors.sum; dram__sectors.sum"})
    assert chosen.stdout.split() == [
        "lts__t_sectors.sum",
        *(f"dram__sectors{way}.sum" for way in ("", "_read", "_write")),
    ]
    clash = warpglass(*listing, "-m", "gpc", "-m", "hub", status=2).stderr
    assert "srcnode_hub_aperture_device_op_read.pct' needs 2 passes" in clash
    assert (
        "did you mean 'sm__cycles_active.avg'"
        in warpglass(*listing, "--metrics", "sm__cycle_active.avg", status=2).stderr
    )


@pytest.fixture
def fakes(build_folder):
    """The folder of the stand-ins for NVIDIA's driver and CUPTI."""
    folder = build_folder / "tests" / "fakes"
    if not (folder / "scripted_program").exists() or not (build_folder / "libwarpglass_launches.so").exists():
        pytest.skip("needs the CUDA toolkit to build")
    return folder


@pytest.mark.parametrize(
    ("chip", "variables", "message"),
    [
        ("GZ100", {"FAKE_METRICS_ERROR": "1"}, "CUPTI knows no chip 'GZ100'"),
        ("GH100", {"FAKE_METRICS_ERROR": "999"}, "cannot load the metrics of GH100: CUPTI_ERROR_UNKNOWN"),
        ("GH100", {"FAKE_METRICS_ERROR": "15"}, "libnvperf_host.so"),
        ("GH100", {"FAKE_STUB_DRIVER": "1"}, "need an NVIDIA driver"),
    ],
)
def test_a_failure_to_list_metrics_names_its_cause(warpglass, fakes, chip, variables, message):
    environment = {"LD_LIBRARY_PATH": str(fakes)} | variables
    assert message in warpglass("profile", "--list-metrics", "--chip", chip, env=environment, status=2).stderr


def test_the_records_that_cupti_dropped_are_counted_over_all_processes(warpglass, fakes, tmp_path, config):
    program = [fakes / "scripted_program", ROOT / "tests/data/cubins/whole.cubin"]
    command = ["profile", "-o", tmp_path / "p", "-c", config, "--", "sh", "-c", '"$@"; "$@"', "sh", *program]
    assert "no room for 1,200 of its records" in warpglass(*command, env={"FAKE_DROPPED_RECORDS": "300"}).stderr
    warpglass("plot", tmp_path / "p", "-o", tmp_path / "trace.json")
    assert "no room" not in warpglass(*command).stderr


def test_the_wrapper_scripts(build_folder, tmp_path):
    options = {"cwd": tmp_path, "env": os.environ | NO_GPU | {"WARPGLASS_BUILD_DIR": str(build_folder)}, "check": True}
    done = subprocess.run([ROOT / "scripts/cupti.sh", "-m", "dram", "echo", "-m", "x"], capture_output=True, **options)
    assert done.stdout == b"-m x\n"
    subprocess.run(
        [sys.executable, ROOT / "scripts/visualize_all.py", "session_metadata.pb", "-o", "t.json"], **options
    )
    assert '"echo"' in (tmp_path / "t.json").read_text()
