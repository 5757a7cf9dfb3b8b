import json
from pathlib import Path

import pytest
from accel_sim_files import grouped, raw, records, write_run

LAUNCHES = Path(__file__).resolve().parents[1] / "data" / "launches"


@pytest.fixture
def sim(warpglass, tmp_path):
    def run(*arguments, **options):
        warpglass("sim", *arguments, "--threads", 1, "--json", tmp_path / "result.json", **options)
        return json.loads((tmp_path / "result.json").read_text())["kernels"]

    return run


def counts(kernels):
    return [(k["name"], k["blocks"], k["warp_instructions"], k["thread_instructions"]) for k in kernels]


@pytest.mark.parametrize(
    ("launch", "form"),
    [
        *((launch, "traceg") for launch in ("async_pingpong", "cp_async_mbarrier", "spinlock", "grid_sync")),
        *((launch, "tracez") for launch in ("remote_shared", "tma_multicast", "tma_nan_fill", "tma_reduce")),
    ],
)
def test_an_exported_launch_runs_with_the_same_counts(warpglass, sim, tmp_path, launch, form):
    warpglass("emulate", LAUNCHES / launch, "--threads", 1, "-o", tmp_path / "traces", "--format", form)
    assert (tmp_path / "traces" / "kernelslist.g").read_text().splitlines()[-1] == f"kernel-1.{form}"
    native, exported = sim(LAUNCHES / launch), sim(tmp_path / "traces")
    assert counts(exported) == counts(native)
    for counter in ("tma.bytes", "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum", "crossbar.remote_shared_bytes"):
        assert exported[0]["counters"][counter] == native[0]["counters"][counter], counter


def test_a_list_a_kernel_file_and_a_folder_are_all_inputs(sim, tmp_path):
    folder = tmp_path / "app" / "traces"
    listing = write_run(folder, grouped())
    (tmp_path / "kernel-1.trace").write_text(raw())
    expected = sim(listing)
    assert counts(expected) == [("_Z3addPi", 2, 24, 704)]
    for path in (folder, folder.parent, folder / "kernel-1.traceg", tmp_path / "kernel-1.trace"):
        assert [k["cycles"] for k in sim(path)] == [expected[0]["cycles"]]
    assert counts(sim("kernelslist.g", cwd=folder)) == counts(expected)


def test_the_model_decides_how_long_a_replayed_wait_lasts(sim, tmp_path):
    def cycles(nanoseconds):
        def warp_records(block, warp):
            init = "0100 00000001 1 UR63 SYNCS.EXCH.64 2 UR6 UR4 8 2 0x400 0 0 Val 1 0 1 400 1 7ffff800001ffffe"
            signal = [
                f"0110 ffffffff 0 NANOSLEEP 0 0 {nanoseconds} 0 NoVal",
                "0120 00000001 1 R255 SYNCS.ARRIVE.TRANS64.A1T0 2 R2 R255 4 2 0x400 0 0 Val 1 0 1 400 1 0",
                "0130 ffffffff 0 EXIT 0 0 0 0 NoVal",
            ]
            wait = [
                "0000 ffffffff 0 REPLAY_START 0 0 0 0",
                "0200 ffffffff 0 SYNCS.PHASECHK.TRANS64.TRYWAIT 2 R2 R3 4 1 0x400 0 0 0 Val 1 400 1 0",
                "0000 ffffffff 0 REPLAY_END 0 0 0 0",
                "0210 ffffffff 0 NANOSLEEP 0 0 50000 0 NoVal",
            ]
            return [init, *signal] if warp == 0 else [*wait, *records(block, warp)]

        return sim(write_run(tmp_path / "run", grouped(1, warp_records)), "--set", "chip.sm_clock=1000")[0]["cycles"]

    assert cycles(30000) - cycles(10000) == pytest.approx(20000, abs=300)


@pytest.mark.parametrize("gpu", ["v100", "a100"])
def test_older_presets_warn(warpglass, tmp_path, gpu):
    messages = warpglass("sim", write_run(tmp_path, grouped()), "--gpu", gpu).stderr
    assert "not calibrated" in messages
    assert "code for sm_90" in messages


def test_a_configuration_becomes_a_gpu_file(warpglass, sim, tmp_path):
    files = [tmp_path / "gpgpusim.config", tmp_path / "trace.config"]
    files[0].write_text("-gpgpu_n_clusters 7\n-gpgpu_kernel_launch_latency 90000\n-a_forks_option 1\n")
    files[1].write_text("-trace_opcode_latency_initiation_dp 64,32\n")
    done = warpglass("config", "--from-accel-sim", *files)
    assert "sms: 7 " in done.stdout
    assert "fp64_interval: 32 " in done.stdout
    assert "-a_forks_option" in done.stderr
    (tmp_path / "gpu.yaml").write_text(done.stdout)
    assert sim(write_run(tmp_path, grouped()), "--gpu", tmp_path / "gpu.yaml")[0]["cycles"] > 90000
