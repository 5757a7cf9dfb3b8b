import csv
import gzip
import itertools
import re
import signal
import subprocess

import pytest
from accel_sim_files import DATA, grouped, records, write_run

CONFIG = """
-gpgpu_compute_capability_major 9  # a small Hopper
-gpgpu_n_clusters 4
-gpgpu_n_mem 2
-gpgpu_kernel_launch_latency 1000
-gpgpu_perfect_inst_const_cache 1
-gpgpu_runtime_stat 500
-gpgpu_ptx_sim_mode 0
-a_forks_option 7
"""

# What get_stats.py and job_status.py search for.
PLAIN_KEYS = [
    *("kernel_launch_uid", "gpu_ipc", "gpu_tot_sim_cycle", "gpu_tot_sim_insn", "gpu_tot_ipc", "gpgpu_n_tot_w_icount"),
    *("gpgpu_n_shmem_bkconflict", "gpgpu_n_l1cache_bkconflict", "total dram reads", "total dram writes"),
]
L1, L2 = "Total_core_cache_stats_breakdown", "L2_cache_stats_breakdown"
DEFAULT_PATTERNS = [
    *(rf"{key}\s*=\s*(.*)" for key in PLAIN_KEYS),
    *(
        rf"\s+{cache}\[GLOBAL_ACC_{kind}\]\[{status}\]\s*=\s*(.*)"
        for cache in (L1, L2)
        for kind in "RW"
        for status in ("HIT", "TOTAL_ACCESS")
    ),
    rf"\s+{L1}\[GLOBAL_ACC_R\]\[MSHR_HIT\]\s*=\s*(.*)",
    r"gpgpu_simulation_time\s*=.*\(([0-9]+) sec\).*",
    r"gpu_occupancy\s*=\s*(.*)%",
    r"L2_BW\s*=\s*(.*)+GB\/Sec",
    r"gpgpu_simulation_rate\s+=\s+(.*)\s+\(inst\/sec\)",
    r"gpgpu_simulation_rate\s+=\s+(.*)\s+\(cycle\/sec\)",
    r"gpgpu_silicon_slowdown\s*=\s*(.*)x",
]
FAILURE = r"Assertion|Segmentation fault|Aborted|PBS|deadlock.*detected|failed|Failed|FAILED"
CLOSING = "GPGPU-Sim: *** simulation thread exiting ***\nGPGPU-Sim: *** exit detected ***\n"


@pytest.fixture
def simulate(build_folder, tmp_path):
    """Runs the kernels as a job script would, and returns the output."""
    (tmp_path / "gpgpusim.config").write_text(CONFIG)

    def run(kernels, *options, before="", status=0):
        write_run(tmp_path / "traces", *kernels, before=before)
        command = [build_folder / "accel-sim.out", "-config", "./gpgpusim.config", *map(str, options)]
        done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
        assert done.returncode == status, done.stderr
        assert (done.stderr == "") == (status == 0)
        return done.stdout if status == 0 else done.stderr

    return run


def values(output, key):
    return [int(value) for value in re.findall(rf"^\t?{re.escape(key)} = (\d+)", output, re.MULTILINE)]


def long_kernel(**fields):
    return grouped(1, lambda block, warp: records(block, warp, rounds=20), **fields)


def test_the_scripts_find_each_default_statistic(simulate):
    output = simulate([grouped(name="first"), grouped(name="second")])
    sections = re.split(r"^kernel_name = (\S+) $", output, flags=re.MULTILINE)
    assert sections[1::2] == ["first", "second"]
    for section in sections[2::2]:
        for pattern in DEFAULT_PATTERNS:
            found = [match for line in section.splitlines() if (match := re.match(pattern, line))]
            assert len(found) == 1, pattern
            if "L2_BW" not in pattern:
                assert float(found[0][1]) >= 0
    assert re.match(r"Accel-Sim \[build accelsim-commit-warpglass\S+\]\n.*GPGPU-Sim.*\[build \S*warpglass\S+\]", output)
    assert output.endswith(CLOSING)
    assert not re.search(FAILURE, output)


@pytest.mark.parametrize("start", ["accelsim-commit", "gpgpu-sim_git-commit"])
def test_the_executable_holds_each_build_id_once_with_nothing_after_it(build_folder, simulate, start):
    (found,) = re.findall(start.encode() + rb"[!-~]+", (build_folder / "accel-sim.out").read_bytes())
    assert f"[build {found.decode()}]\n" in simulate([grouped()])


def test_the_statistics_count_what_the_trace_did(simulate):
    output = simulate([grouped(), grouped()])
    assert values(output, "gpgpu_n_tot_w_icount") == [24, 48]
    assert values(output, "gpu_tot_sim_insn") == [4 * 176, 8 * 176]
    assert values(output, "gpu_tot_sim_cycle")[1] == sum(values(output, "gpu_sim_cycle"))
    assert values(output, f"{L1}[GLOBAL_ACC_R][TOTAL_ACCESS]") == [32, 64]
    assert values(output, f"{L1}[GLOBAL_ACC_R][HIT]") == [16, 32]
    assert values(output, f"{L2}[GLOBAL_ACC_R][HIT]") == [0, 16]
    assert values(output, f"{L2}[GLOBAL_ACC_W][TOTAL_ACCESS]") == [8, 16]
    assert values(output, "total dram reads") == [16, 16]


def test_options_that_are_not_modelled_are_named_once(simulate):
    output = simulate([grouped(), grouped()], "-a_forks_option", 8)
    assert output.count("-a_forks_option") == output.count("-gpgpu_ptx_sim_mode") == 1
    assert "-gpgpu_n_clusters" not in output


def test_a_misspelt_option_is_named_with_the_nearest(simulate):
    assert re.search(r"-gpgpu_n_clustres .*'-gpgpu_n_clusters'", simulate([grouped()], "-gpgpu_n_clustres", 4))


def test_the_gmma_units_option_times_wgmma(simulate):
    def chain(block, warp):
        product = "0010 ffffffff 1 R24 HGMMA.64x256x16.F32 2 UR20 R24 1 0 0 0 Val 1 0 1 0 1 0"
        return [
            *[product] * 40,
            "0020 ffffffff 0 WARPGROUP.DEPBAR.LE 0 0 0 0 Val",
            "0030 ffffffff 0 EXIT 0 0 0 0 NoVal",
        ]

    def cycles(timing):
        output = simulate([grouped(1, chain)], "-trace_opcode_latency_initiation_spec_op_5", timing)
        return values(output, "gpu_sim_cycle")[0]

    assert cycles("512,128") - cycles("128,32") == pytest.approx(40 * (512 - 128), rel=0.02)


@pytest.mark.parametrize("name", ["gpgpusim.config", "traces/kernelslist.g", "traces/kernel-1.traceg"])
def test_the_results_do_not_overwrite_an_input(simulate, name):
    assert "would overwrite the input" in simulate([grouped()], "-warpglass_json", name, status=1)


def test_launch_latency_counts_in_each_kernel(simulate):
    (short,), (long,) = (
        values(simulate([grouped()], "-gpgpu_kernel_launch_latency", latency), "gpu_sim_cycle") for latency in (0, 5000)
    )
    assert long - short == 5000


@pytest.mark.parametrize(("preload", "reads"), [(1, 0), (0, 16)])
def test_host_copies_preload_l2(simulate, preload, reads):
    output = simulate([grouped()], "-gpgpu_perf_sim_memcpy", preload, before=f"MemcpyHtoD,{DATA:#x},4096\n")
    assert values(output, "total dram reads") == [reads]


def test_l2_can_be_flushed_between_kernels(simulate):
    assert values(simulate([grouped(), grouped()], "-gpgpu_flush_l2_cache"), "total dram reads") == [16, 32]


def test_streams_overlap_only_where_the_option_asks(simulate):
    def total(streams, *options):
        return values(simulate([long_kernel(stream=stream) for stream in streams], *options), "gpu_tot_sim_cycle")[-1]

    serial = total([1, 2])
    assert total([1, 2], "-gpgpu_concurrent_kernel_sm", 1) < 0.8 * serial
    assert total([1, 1], "-gpgpu_concurrent_kernel_sm", 1) == serial
    assert total([1, 2], "-gpgpu_concurrent_kernel_sm", 1, "-gpgpu_max_concurrent_kernel", 1) == serial


@pytest.mark.parametrize(
    ("option", "key", "limit"),
    [("-gpgpu_max_cycle", "gpu_tot_sim_cycle", 4000), ("-gpgpu_max_insn", "gpu_tot_sim_insn", 2000)],
)
def test_a_limit_stops_the_run_inside_a_kernel(simulate, option, key, limit):
    output = simulate([long_kernel(), long_kernel()], option, limit)
    (reached,) = values(output, key)
    assert limit <= reached < limit + 600
    assert output.endswith("GPGPU-Sim: ** break due to reaching the maximum cycles (or instructions) **\n" + CLOSING)


def test_the_time_series_adds_up_to_the_statistics(simulate, tmp_path):
    output = simulate([long_kernel(), long_kernel()])
    (file,) = tmp_path.glob("perf_counter_*.csv.gz")
    with gzip.open(file, "rt") as text:
        rows = list(csv.DictReader(text))
    cycles = [int(row["gpu_tot_sim_cycle"]) for row in rows]
    assert cycles == sorted(cycles)
    assert abs(cycles[10] - cycles[0] - 5000) < 100
    assert cycles[-1] == values(output, "gpu_tot_sim_cycle")[-1]

    def summed(pattern):
        return sum(int(value) for name, value in rows[-1].items() if re.fullmatch(pattern, name))

    assert summed(r"m_num_sim_winsn_\d+") == values(output, "gpgpu_n_tot_w_icount")[-1]
    assert summed(r"dram_reads_per_mc_\d+") == values(output, "total dram reads")[-1]
    assert summed(r"L1D_\d{3}_GLOBAL_ACC_R_HIT") == values(output, f"{L1}[GLOBAL_ACC_R][HIT]")[-1]
    assert summed(r"L2_bank_\d{3}_GLOBAL_ACC_W_\w+") == values(output, f"{L2}[GLOBAL_ACC_W][TOTAL_ACCESS]")[-1]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_killed_run_leaves_a_whole_series_with_every_reported_kernel(build_folder, tmp_path, how):
    write_run(tmp_path / "traces", long_kernel()).write_text("kernel-1.traceg\n" * 5000)
    command = [build_folder / "accel-sim.out", *re.sub("#.*", "", CONFIG).split()]
    # The pipe fills long before the last kernel, so the run cannot end first.
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
        ends = (end for line in process.stdout for end in values(line, "gpu_tot_sim_cycle"))
        reported = list(itertools.islice(ends, 20))
        process.send_signal(how)
        assert process.wait() == -how
        reported += ends
    (file,) = tmp_path.glob("perf_counter_*.csv.gz")
    with gzip.open(file, "rt") as text:
        *_, last_row = csv.DictReader(text)
    assert int(last_row["gpu_tot_sim_cycle"]) >= reported[-1] >= reported[19]


def test_threads_change_no_statistic(simulate):
    one, four = (simulate([grouped(40)], "-warpglass_threads", threads) for threads in (1, 4))
    assert one.split("gpgpu_simulation_time")[0] == four.split("gpgpu_simulation_time")[0]


def test_another_generation_gets_a_warning(simulate):
    assert simulate([grouped(architecture=70)] * 2).count("another generation") == 1


@pytest.mark.parametrize("text", ["", "# -gpgpu_n_mem 4\n\n"])
def test_a_configuration_without_options_is_refused(warpglass, tmp_path, text):
    (tmp_path / "empty.config").write_text(text)
    done = warpglass("config", "--from-accel-sim", tmp_path / "empty.config", status=2)
    assert "empty.config holds no options" in done.stderr


def test_bad_input_is_an_error_on_stderr(simulate):
    assert simulate([grouped()], "-gpgpu_n_mem", "x", status=1).startswith("GPGPU-Sim ** ERROR: -gpgpu_n_mem must be")
    assert "missing.config" in simulate([grouped()], "-config", "missing.config", status=1)
    assert "kernel-1.traceg:" in simulate([grouped()[:-40]], status=1)
    assert "kernel-7.traceg does not exist" in simulate([grouped()], before="kernel-7.traceg\n", status=1)
