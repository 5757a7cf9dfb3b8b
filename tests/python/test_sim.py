import json
import os
import pty
import shutil
import struct
import subprocess
from pathlib import Path

import pytest

LAUNCHES = Path(__file__).resolve().parents[1] / "data" / "launches"


@pytest.fixture
def sim(warpglass, tmp_path):
    def run(launch, *arguments, **options):
        warpglass("sim", LAUNCHES / launch, "--json", tmp_path / "results.json", *arguments, **options)
        return json.loads((tmp_path / "results.json").read_text())

    return run


def copy_launch(name, to, **changes):
    shutil.copytree(LAUNCHES / name, to)
    (to / "launch.json").write_text(json.dumps(json.loads((to / "launch.json").read_text()) | changes))
    return to


def replace_code(launch, old, new):
    code = subprocess.run(["zstd", "-dc", launch / "code.sass.zst"], capture_output=True, check=True).stdout
    assert old in code
    subprocess.run(["zstd", "-qfo", launch / "code.sass.zst"], input=code.replace(old, new), check=True)


@pytest.fixture
def three_launches(tmp_path):
    for index, (kernel, tag) in enumerate([("_Z5firstPf", "net.a"), ("second", "net.a.inner"), ("third", "net.b")]):
        copy_launch("saxpy_small", tmp_path / "run" / str(index + 9), kernel=kernel, tag=tag)
    return tmp_path / "run"


def test_the_demo_summarises_each_kernel(warpglass):
    text = warpglass("demo").stdout
    for label in ("cycles", "time", "occupancy", "busiest", "L1", "L2", "DRAM", "stalls"):
        assert label in text


def test_results_follow_the_contract(sim):
    results = sim("saxpy_small")
    (kernel,) = results["kernels"]
    assert (kernel["name"], kernel["blocks"], kernel["warp_instructions"]) == ("saxpy", 128, 18412)
    assert kernel["counters"]["smsp__inst_executed.sum"] == 18412
    assert kernel["cycles"] == results["total"]["cycles"] + results["profiler_overhead"]
    assert sim("saxpy_small", "--set", "launch.profiler_overhead=0")["total"] == results["total"]


@pytest.mark.parametrize("launch", ["spinlock", "cluster_histogram", "async_pingpong", "triton_gemm"])
def test_traces_and_results_are_the_same_on_any_number_of_threads(warpglass, sim, tmp_path, launch):
    traces, results = set(), []
    for threads in (1, 2, 7):
        warpglass("emulate", LAUNCHES / launch, "--threads", threads, "-o", tmp_path / str(threads))
        (trace,) = (tmp_path / str(threads)).glob("*.wgtrace")
        traces.add(trace.read_bytes())
        results.append(sim(launch, "--threads", threads, env={"WARPGLASS_CACHE_MB": "0"})["kernels"])
    assert len(traces) == 1
    assert results[0] == results[1] == results[2] == sim(trace)["kernels"]


def test_l2_stays_warm_unless_cold(sim, three_launches):
    def dram_reads(*arguments):
        return [k["counters"]["dram__sectors_read.sum"] > 0 for k in sim(three_launches, *arguments)["kernels"]]

    assert dram_reads() == [True, False, False]
    assert dram_reads("--cold") == [True, True, True]


def test_cold_launches_side_by_side_give_the_same_results(sim, three_launches):
    copy_launch("spinlock", three_launches / "12")
    assert (
        sim(three_launches, "--cold", "--threads", 2)["kernels"]
        == sim(three_launches, "--cold", "--threads", 1)["kernels"]
    )


def test_totals_for_the_run_and_each_tag(sim, three_launches):
    results = sim(three_launches, "--set", "launch.gap=1000")
    times = [kernel["time_ns"] for kernel in results["kernels"]]
    assert results["total"]["time_ns"] == pytest.approx(sum(times) + 2000)
    assert results["tags"]["net.b"]["time_ns"] == pytest.approx(times[2] + 1000)


@pytest.mark.parametrize(
    ("text", "indices"),
    [
        ("1", [1]),
        ("1-", [1, 2]),
        ("0,2", [0, 2]),
        ("ir", [0, 2]),
        ("first(float*", [0]),
        ("s*d", [1]),
        ("tag:net.a", [0, 1]),
    ],
)
def test_kernels_are_chosen(sim, three_launches, text, indices):
    assert [kernel["index"] for kernel in sim(three_launches, "--kernels", text)["kernels"]] == indices


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [(b"FFMA", b"FROB", "FROB"), (b"IMAD.WIDE R2, R7, 0x4", b"IMAD.WIDE R2, R7, 0x4000000", "LDG.E")],
)
def test_a_failed_kernel_is_named_and_the_others_run(warpglass, three_launches, tmp_path, old, new, cause):
    replace_code(three_launches / "10", old, new)
    done = warpglass("sim", three_launches, "--json", tmp_path / "results.json", status=1)
    assert "block 0, warp 0" in done.stderr and cause in done.stderr
    results = json.loads((tmp_path / "results.json").read_text())
    assert [kernel["index"] for kernel in results["kernels"]] == [0, 2]
    assert results["failures"][0]["index"] == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--thraeds", "2"], "did you mean '--threads'"),
        (["--set", "l2.sise=1"], "did you mean 'l2.size'"),
        (["--set", "chip.sms=-1"], "chip.sms must be"),
        (["--set", "l2.hash=modullo"], "did you mean 'modulo'"),
        (["--gpu", "h10"], "did you mean 'h100'"),
        (["--set", "sm.warps=4"], "needs 8 warps"),
        (["--kernels", "nothing"], "matches none"),
        (["--json", "/no/such/folder/out.json"], "cannot write"),
    ],
)
def test_bad_usage_gets_one_message(warpglass, arguments, message):
    done = warpglass("sim", LAUNCHES / "saxpy_small", *arguments, status=2)
    assert message in done.stderr and done.stderr.count("\n") == 1


@pytest.mark.parametrize("name", ["launch.json", "code.sass.zst", "before.bin.zst"])
@pytest.mark.parametrize("damage", ["missing", "cut", "corrupt"])
def test_a_damaged_file_is_named(warpglass, tmp_path, name, damage):
    file = copy_launch("saxpy_small", tmp_path / "launch") / name
    content = file.read_bytes()
    file.unlink()
    if damage != "missing":
        file.write_bytes(content[: len(content) // 2] + (b"" if damage == "cut" else bytes(len(content) // 2)))
    done = warpglass("sim", file.parent, status=2)
    assert name in done.stderr and done.stderr.count("\n") == 1


@pytest.mark.parametrize("name", ["launch.json", "before.bin.zst"])
def test_a_damaged_launch_does_not_cost_the_others_their_results(warpglass, three_launches, tmp_path, name):
    (three_launches / "10" / name).write_bytes(b"{")
    done = warpglass("sim", three_launches, "--json", tmp_path / "results.json", status=2)
    assert f"10/{name}" in done.stderr and done.stderr.count("\n") == 1
    results = json.loads((tmp_path / "results.json").read_text())
    assert [kernel["index"] for kernel in results["kernels"]] == [0, 2]
    assert [failure["index"] for failure in results["failures"]] == [1]


def test_a_second_gpu_reuses_the_trace_and_a_damaged_one_is_made_again(sim, tmp_path):
    first = sim("saxpy_small")["kernels"]
    (trace,) = (tmp_path / "cache" / "traces").iterdir()
    inode = trace.stat().st_ino
    sim("saxpy_small", "--gpu", "h200")
    assert trace.stat().st_ino == inode
    content = trace.read_bytes()
    for damaged in (content[:100], content[:30] + bytes(20) + content[50:]):
        trace.write_bytes(damaged)
        assert sim("saxpy_small")["kernels"] == first


def test_the_cache_is_bounded(sim, tmp_path):
    sim("saxpy_small")
    old = tmp_path / "cache" / "traces" / "0123456789abcdef.wgtrace"
    old.write_bytes(bytes(1 << 20))
    sim("spinlock", env={"WARPGLASS_CACHE_MB": "1"})
    assert not old.exists()


def test_a_trace_with_a_lock_order_warns_on_another_gpu(warpglass, tmp_path):
    warpglass("emulate", LAUNCHES / "spinlock", "-o", tmp_path / "trace")
    assert warpglass("sim", tmp_path / "trace").stderr == ""
    assert "lock order" in warpglass("sim", tmp_path / "trace", "--set", "chip.sms=66").stderr


def test_a_terminal_gets_a_progress_bar(build_folder, tmp_path):
    ours, theirs = pty.openpty()
    command = [build_folder / "warpglass", "sim", LAUNCHES / "triton_gemm_tma", "--threads", "1"]
    subprocess.run(
        command, stdout=subprocess.DEVNULL, stderr=theirs, env={"WARPGLASS_CACHE_DIR": str(tmp_path)}, check=True
    )
    os.close(theirs)
    assert b" left" in os.read(ours, 1 << 16)
    os.close(ours)


def test_a_log_gets_no_progress_bar(warpglass, tmp_path):
    command = ["sim", LAUNCHES / "triton_gemm_tma", "--threads", "1"]
    assert warpglass(*command, env={"WARPGLASS_CACHE_DIR": str(tmp_path)}).stderr == ""


def test_config_lists_value_unit_and_meaning(warpglass):
    lines = warpglass("config", "--gpu", "h200", "--set", "l2.ways=8").stdout.splitlines()
    rows = {line.split()[0]: line.split()[1:] for line in lines}
    assert rows["l2.ways"] == ["8", "ways", "associativity"]
    assert rows["l2.size"][:2] == ["60", "MiB"]


def test_dump_prints_a_snapshot_and_one_warp(warpglass):
    text = warpglass("dump", LAUNCHES / "saxpy_small", "--code", "--block", "3", "--warp", "1").stdout
    assert "grid=(128,1,1)" in text and "stall=13" in text and "written=true" in text
    assert "block=(3,0,0) warp=1" in text and "warp=0" not in text
    assert text.count("access space=global lanes=ffffffff") == 3
    assert "not a block" in warpglass("dump", LAUNCHES / "saxpy_small", "--block", "128", status=2).stderr


def test_reuse_samples_a_repeated_launch_wherever_its_arrays_lie(sim, tmp_path):
    launch = json.loads((LAUNCHES / "saxpy_small" / "launch.json").read_text())
    x, y, count = struct.unpack("<QQi", bytes.fromhex(launch["parameters"]))
    for turn in range(40):
        shift = turn << 30
        moved = [region | {"address": hex(int(region["address"], 16) + shift)} for region in launch["regions"]]
        parameters = struct.pack("<QQi", x + shift, y + shift, count // 2 if turn == 30 else count)
        copy_launch("saxpy_small", tmp_path / "run" / str(turn), regions=moved, parameters=parameters.hex())
    sampled, whole = sim(tmp_path / "run", "--reuse"), sim(tmp_path / "run")
    assert "reused_from" in sampled["kernels"][39]
    assert "reused_from" not in sampled["kernels"][30]
    low, high = sampled["total"]["time_interval_ns"]
    assert low < whole["total"]["time_ns"] < high
    assert "time_interval_ns" not in whole["total"]


def test_many_launches_give_the_total_and_tables_and_each_launch_on_request(warpglass, tmp_path):
    for turn in range(42):
        copy_launch("saxpy_small", tmp_path / "run" / str(turn), tag=f"layers.{turn}.mlp")
    text = warpglass("sim", tmp_path / "run").stdout
    assert "[0]" not in text
    assert text.index("Total on H100") < text.index("By kernel") < text.index("By layer")
    assert "saxpy: 42 kernels" in text
    assert "layers.*.mlp: 42 kernels" in text
    assert "[41] saxpy" in warpglass("sim", tmp_path / "run", "--each-launch").stdout
    assert "[41] saxpy" in warpglass("sim", tmp_path / "run", "--kernels", "40-").stdout


def test_dram_writes_include_what_the_profiler_leaves_in_l2(sim):
    with_it, without = (
        sim("saxpy", "--set", "l2.size=20", "--set", f"launch.profiler_residue={size}")["kernels"][0] for size in (2, 0)
    )
    assert with_it["counters"]["dram.profiler_write_sectors"] == 2**21 // 32
    assert (
        with_it["counters"]["dram__sectors_write.sum"] == without["counters"]["dram__sectors_write.sum"] + 2**21 // 32
    )
    assert with_it["cycles"] == without["cycles"]


def test_a_warm_run_of_several_launches_has_nothing_of_the_profiler(sim, three_launches):
    def left_by_profiler(*options):
        kernels = sim(three_launches, "--set", "l2.size=0.25", *options)["kernels"]
        return sum(kernel["counters"]["dram.profiler_write_sectors"] for kernel in kernels)

    assert left_by_profiler() == 0 < left_by_profiler("--cold")


def test_every_counter_in_the_results_is_explained(warpglass, sim):
    explained = [line.split()[0] for line in warpglass("config", "--counters").stdout.splitlines()]
    assert explained == list(sim("saxpy_small")["kernels"][0]["counters"])


def test_a_long_name_loses_its_namespaces_before_its_functor(warpglass, tmp_path):
    name = "at::native::elementwise_kernel<128, at::native::gpu_kernel_impl_nocast<at::native::(anonymous namespace)::"
    copy_launch("saxpy_small", tmp_path / "launch", kernel=name + "MulFunctor>>")
    title = warpglass("sim", tmp_path / "launch").stdout.splitlines()[0]
    assert title == "[0] elementwise_kernel<MulFunctor>"
