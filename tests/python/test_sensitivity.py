import json

import pytest
from studies import CAPTURE, HOSTILE, LAUNCHES, SAXPY, copy_capture, copy_launch, simulate, with_failing_launch

SMALL_GPU = "--set", "chip.sms=8", "--set", "chip.gpcs=2", "--set", "l2.size=1", "--set", "l2.slices=8"


@pytest.fixture
def rank(warpglass, tmp_path):
    def run(*arguments, **options):
        done = warpglass("sensitivity", *arguments, *SMALL_GPU, "--json", tmp_path / "s.json", **options)
        return json.loads((tmp_path / "s.json").read_text()), done

    return run


@pytest.mark.parametrize(
    ("setting", "first"), [("dram.bandwidth=10", "dram.bandwidth"), ("pipe.fp32_interval=100", "pipe.fp32_interval")]
)
def test_the_part_that_was_made_slow_comes_first(rank, setting, first):
    ranking, _ = rank(SAXPY, "--set", setting, "--parameters", "tensor.rate,pipe.fp32_interval,dram.bandwidth")
    best, *_, last = ranking["parameters"]
    assert best["parameter"] == first and best["dependence"] > 0.4 and not best["backwards"]
    assert last["dependence"] == 0 and last["higher"]["within_noise"]


def test_each_side_is_what_sim_gives(warpglass, rank, tmp_path):
    steady = SAXPY, "--set", "dram.refresh=0"  # one refresh is 8% of this launch
    ranking, done = rank(*steady, "--parameters", "l2.latency,dram.bandwidth", "--factor", "4")
    entries = {entry["parameter"]: entry for entry in ranking["parameters"]}
    assert (entries["dram.bandwidth"]["value"], entries["l2.latency"]["lower"]["value"]) == (pytest.approx(3352.32), 17)
    slower = simulate(warpglass, tmp_path / "r.json", *steady, *SMALL_GPU, "--set", "l2.latency=268")["total"][
        "time_ns"
    ]
    assert entries["l2.latency"]["higher"]["time_ns"] == slower
    assert f"{slower / ranking['time_ns'] - 1:+.1%}" in done.stdout and 0 < ranking["noise"] < 0.03


def test_the_default_set_is_ranked_or_says_why_not(rank):
    ranking, done = rank(CAPTURE)
    entries = {entry["parameter"]: entry for entry in ranking["parameters"]}
    assert len(entries) + len(ranking["not_ranked"]) == 31
    assert entries["launch.gap"]["dependence"] > 0 and entries["launch.gap"]["kernel"] is None
    assert "does not use" in ranking["not_ranked"]["tensor.rate"]
    assert "--sustained" in ranking["not_ranked"]["chip.power_limit"]
    assert "sm.warps" in entries["sm.warps"]["higher"]["error"] and not entries["sm.warps"]["higher"]["failed"]
    assert "not tried at 128" in done.stdout and "Left out of the time" in done.stdout


def test_a_run_that_fails_is_shown_as_failed_and_names_stay_text(rank, tmp_path):
    launch = copy_launch(tmp_path / HOSTILE.replace("/", ""), registers=200)
    ranking, done = rank(launch, "--parameters", "sm.registers,l2.hash", "--html", tmp_path / "s.html", status=1)
    (entry,) = ranking["parameters"]
    assert entry["lower"]["failed"] and "does not fit" in entry["lower"]["error"] and entry["higher"]["change"] < 0
    assert "cannot be scaled" in ranking["not_ranked"]["l2.hash"] and "\x1b" not in done.stdout
    page = (tmp_path / "s.html").read_text()
    assert "failed at 32,768" in page and "&lt;img" in page and "<img" not in page


def test_a_kept_folder_runs_only_what_is_new(rank, tmp_path):
    rank(SAXPY, "--parameters", "l2.ways", "-o", tmp_path / "runs")
    _, done = rank(SAXPY, "--parameters", "l2.ways,l1.ways", "-o", tmp_path / "runs")
    assert "9 jobs: 7 already done, 2 to run" in done.stderr


def test_the_power_limit_matters_to_a_sustained_run(rank):
    options = "--sustained", "--set", "chip.power_limit=100", "--parameters", "chip.power_limit", "--factor", "1.2"
    (entry,) = rank(LAUNCHES / "saxpy_small", *options)[0]["parameters"]
    assert entry["dependence"] > 0


def test_nothing_is_ranked_against_an_incomplete_time(warpglass, tmp_path):
    done = warpglass("sensitivity", copy_capture(tmp_path / "c", with_failing_launch), status=1)
    assert "nothing is ranked" in done.stderr and done.stdout == ""


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--parameters", "l2.sise"], "did you mean 'l2.size'?"),
        (["--parameters", "l3.*"], "'l3.*' matches no parameter"),
        (["--factor", "1"], "--factor must be from"),
        (["--factor", "nan"], "--factor must be from"),
        (["--set", "l2.size"], "--set takes KEY=VALUE"),
        (["--gpu", "h300"], "h300"),
        (["--kernels", "7"], "--kernels"),
        (["--json", "a/launch.json"], "would overwrite the input"),
        (["--json", "x", "--html", "x"], "the same file"),
        (["--html", "no/s.html"], "there is no folder"),
    ],
)
def test_bad_options_are_refused(warpglass, tmp_path, options, message):
    copy_launch(tmp_path / "a")
    assert message in warpglass("sensitivity", "a", *options, status=2, cwd=tmp_path).stderr
