import json
import shutil
import signal
import subprocess

import cuda_programs
import pytest
from api_support import ROOT

if shutil.which("nvcc") is None:
    pytest.skip("there is no CUDA toolkit, and so no CUDA library of ours", allow_module_level=True)


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    return lambda *arguments, **options: cuda_programs.build(
        arguments[0], tmp_path_factory.mktemp("program"), *arguments[1:], **options
    )


@pytest.fixture(scope="module")
def program(build):
    return build("runtime_calls.cu", "-arch=sm_90a", "-lineinfo")


@pytest.fixture
def run(warpglass, tmp_path_factory):
    """The tests share their listings, which take most of their time."""
    cache = {"WARPGLASS_CACHE_DIR": str(tmp_path_factory.getbasetemp() / "listings")}
    return lambda *arguments, env=None, **options: warpglass("run", *arguments, env=cache | (env or {}), **options)


@pytest.fixture
def results_of(run, tmp_path):
    def run_and_read(*arguments, **options):
        run("--json", tmp_path / "results.json", *arguments, **options)
        return json.loads((tmp_path / "results.json").read_text())

    return run_and_read


def test_the_example_prints_its_result_and_then_the_summary(build, run):
    done = run("--", build(ROOT / "examples/no_gpu/saxpy.cu", "-arch=sm_90a"))
    assert done.stdout.startswith("correct, in ") and done.stdout.count("\n") == 1
    assert "[0] saxpy" in done.stderr and "for 1 kernel, 3 copies and memsets" in done.stderr


@pytest.mark.parametrize("case", cuda_programs.RUNTIME_CASES)
def test_runtime_calls(run, program, case):
    assert run("--", program, case).stdout == ""


def test_driver_calls_and_nvrtc(build, run):
    done = run("--", build("driver_calls.cu", *cuda_programs.DRIVER_OPTIONS), *cuda_programs.DRIVER_CASES)
    assert done.stdout == ""
    assert "ptxas could not compile" in done.stderr and "multiples of 16 bytes" in done.stderr


def test_a_debug_build_with_separate_compilation_and_per_thread_streams(build, results_of):
    program = build("runtime_calls.cu", "-arch=sm_90a", "-G", "-rdc=true", "--default-stream", "per-thread")
    assert {kernel["stream"] for kernel in results_of("--", program, "heap", "symbols")["kernels"]} == {1}


def test_ptx_is_compiled_and_code_for_other_gpus_is_named(build, run):
    assert "PTX 80" in run("--", build("runtime_calls.cu", "-arch=sm_80"), "symbols", "describe").stdout
    only_ampere = build(ROOT / "examples/no_gpu/saxpy.cu", "-gencode", "arch=compute_80,code=sm_80")
    assert "saxpy has neither code nor PTX that Hopper can run" in run("--", only_ampere, status=1).stderr


@pytest.mark.parametrize(("case", "message"), cuda_programs.FAULTS.items())
def test_a_fault_reaches_the_program_as_on_a_gpu(run, program, case, message):
    done = run("--", program, case, status=1)
    assert done.stdout == ""
    told = done.stderr.splitlines()[0]
    assert (
        told.startswith("warpglass: fail failed: block 0, warp 0") and message in told and "runtime_calls.cu:" in told
    )


def test_a_kernels_text_appears_when_the_host_waits(run, program):
    done = run("--", program, "printing")
    assert done.stdout == "launched\nfrom block 0\ndone\n"
    assert "1 launches whose time in printf, malloc and free is left out" in done.stderr


def test_queries_answer_from_the_gpu_file(run, program):
    assert run("--gpu", "h200", "--set", "chip.sms=40", "--", program, "describe").stdout == (
        "40 SMs, 60 MiB of L2, 139 GiB, PTX 90\n"
    )


def test_events_give_simulated_time(run, program, tmp_path):
    times = [float(line) for line in run("--json", tmp_path / "r.json", "--", program, "benchmark").stdout.split()]
    ends = [
        kernel["start_ns"] + kernel["time_ns"] for kernel in json.loads((tmp_path / "r.json").read_text())["kernels"]
    ]
    assert times[1:] == pytest.approx([ends[2] - ends[0], ends[6] - ends[2]], abs=1)
    slower = run("--set", "chip.sms=8", "--", program, "benchmark").stdout.split()
    assert float(slower[2]) > 2 * times[2]


def test_no_timing_only_emulates(run, program):
    done = run("--no-timing", "--", program, "benchmark", "graphs")
    assert done.stdout == "0\n0\n0\n"
    assert "Launches: 19;" in done.stderr and "Total on" not in done.stderr
    assert "--no-timing leaves nothing" in run("--no-timing", "--json", "r.json", "--", program, status=2).stderr


@pytest.mark.parametrize("options", [[], ["--cold"], ["--launch-mode", "stream"]])
def test_the_saved_capture_gives_the_same_results(warpglass, results_of, program, tmp_path, options):
    live = results_of("-o", tmp_path / "capture", *options, "--", program, "heap", "memory", "graphs")
    warpglass("sim", tmp_path / "capture", "--json", tmp_path / "saved.json", *options)
    saved = json.loads((tmp_path / "saved.json").read_text())
    assert [kernel["cycles"] for kernel in saved["kernels"]] == [kernel["cycles"] for kernel in live["kernels"]]
    assert (saved["total"], saved["left_out"]) == (live["total"], live["left_out"])
    assert warpglass("emulate", tmp_path / "capture").stdout.count("with no GPU result to compare") == 20


def test_an_earlier_capture_is_kept(run, program, tmp_path):
    run("-o", tmp_path / "capture", "--", program, "overrun")
    assert "add --replace" in run("-o", tmp_path / "capture", "--", program, "overrun", status=2).stderr
    assert "keeps the earlier run" in run("-o", tmp_path / "capture", "--replace", "--", "true").stderr


def test_batches_of_a_long_run_follow_each_other(results_of, program):
    kernels = results_of("--", program, "many", env={"LAUNCHES": "4200"})["kernels"]
    assert [kernel["index"] for kernel in kernels] == list(range(4200))
    periods = {
        round(later["start_ns"] - kernel["start_ns"]) for kernel, later in zip(kernels[9:], kernels[10:], strict=False)
    }
    assert max(periods) - min(periods) <= 25


@pytest.mark.parametrize("options", [[], ["--cold"], ["--reuse"]])
def test_asking_for_the_time_barely_changes_it(warpglass, results_of, program, tmp_path, options):
    live = results_of("-o", tmp_path / "capture", *options, "--", program, "benchmark")
    warpglass("sim", tmp_path / "capture", "--json", tmp_path / "saved.json", *options)
    saved = json.loads((tmp_path / "saved.json").read_text())
    assert live["total"]["time_ns"] == pytest.approx(saved["total"]["time_ns"], rel=0.02)


def test_kernels_chooses_what_is_timed(results_of, program):
    results = results_of("--kernels", "scale", "--", program, "streams")
    assert [kernel["index"] for kernel in results["kernels"]] == [1]
    assert results["left_out"]["launches that --kernels does not choose"] == 2


def test_processes_follow_each_other(results_of, program):
    first, second = results_of("--", "sh", "-c", f"{program} overrun && {program} overrun")["kernels"]
    assert (first["index"], second["index"]) == (0, 1) and second["start_ns"] > first["start_ns"] + first["time_ns"]


def test_a_call_that_we_lack_is_named_once(run, program):
    done = run("--", program, "textures")
    assert done.stdout == "cudaErrorNotSupported\n" * 2 and done.stderr.count("cudaMallocArray") == 1


def test_the_programs_failure_is_passed_on_and_its_work_is_kept(run, program):
    assert "exit status 7" in run("--", "sh", "-c", "exit 7", status=7).stderr
    done = run("--", program, "overrun", "abort", status=128 + signal.SIGABRT)
    assert "[0] fail" in done.stderr and "ended by a signal" in done.stderr
    assert "cannot run '/nowhere'" in run("--", "/nowhere", status=2).stderr


def test_the_static_runtime_gets_one_message_with_the_cure(build, run):
    done = run("--", build(ROOT / "examples/no_gpu/saxpy.cu", "-arch=sm_90a", runtime="static"), status=2)
    assert done.stderr.count("warpglass: ") == 1 and "nvcc -cudart shared" in done.stderr


def test_cublas_gets_one_message_with_the_cure(build, run, tmp_path):
    (tmp_path / "blas.cu").write_text(
        "#include <cublas_v2.h>\nint main() { cublasHandle_t h; return cublasCreate(&h); }"
    )
    try:
        program = build(tmp_path / "blas.cu", "-lcublas")
    except subprocess.CalledProcessError:
        pytest.skip("the toolkit has no cuBLAS")
    done = run("--", program, status=2)
    assert done.stderr.count("warpglass: ") == 1 and "libcublas" in done.stderr and "warpglass capture" in done.stderr


def test_check_reports_a_race_once_for_all_launches(run, build, tmp_path):
    racy = build("racy_program.cu", "-arch=sm_90a", "-lineinfo")
    assert "Checked" not in run("--", racy).stderr
    done = run("--check", "--findings", tmp_path / "found.json", "--", racy, status=1)
    assert "launch 0 and 2 more" in done.stderr and "racy_program.cu:" in done.stderr and "Total on" in done.stderr
    assert json.loads((tmp_path / "found.json").read_text())["errors"] == 1
    assert "1 suppressed" in run("--check", "--no-timing", "--suppress", "reverse", "--", racy).stderr
    assert "need --check" in run("--blocks", 1, "--", racy, status=2).stderr


def test_check_leaves_a_correct_program_as_it_is(run, program):
    assert ": 0 errors" in run("--check", "--no-timing", "--", program, *cuda_programs.RUNTIME_CASES).stderr


def test_a_running_program_gets_advice(build, run, results_of):
    saxpy = build(ROOT / "examples/no_gpu/saxpy.cu", "-arch=sm_90a")
    assert results_of("--advise", "--", saxpy)["kernels"][0]["examined"]
    assert "nothing to advise on" in run("--advise", "--no-timing", "--", saxpy, status=2).stderr
