import json
import shutil

from conftest import ROOT

LAUNCHES = ROOT / "tests" / "data" / "launches"


def copy_launches(folder, *names):
    for index, name in enumerate(names):
        shutil.copytree(LAUNCHES / name, folder / f"{index:03}")
    return folder


def test_reports_each_launch_and_writes_its_trace(warpglass, tmp_path):
    run = copy_launches(tmp_path / "run", "saxpy_small", "spinlock")
    done = warpglass("emulate", run, "-o", tmp_path / "traces")
    assert [line.split()[-4] for line in done.stdout.splitlines()] == ["exact", "exact"]
    assert sorted(path.name for path in (tmp_path / "traces").iterdir()) == ["000.wgtrace", "001.wgtrace"]


def test_a_kernel_that_fails_does_not_stop_the_next(warpglass, tmp_path):
    run = copy_launches(tmp_path / "run", "saxpy_small", "spinlock")
    shutil.copyfile(LAUNCHES / "histogram" / "code.sass.zst", run / "000" / "code.sass.zst")
    done = warpglass("emulate", run, status=1)
    assert "000: failed" in done.stdout and "001: exact" in done.stdout
    assert "block 0, warp" in done.stderr


def test_a_damaged_launch_is_named_and_does_not_stop_the_next(warpglass, tmp_path):
    run = copy_launches(tmp_path / "run", "saxpy_small", "spinlock")
    (run / "000" / "before.bin.zst").unlink()
    done = warpglass("emulate", run, status=2)
    assert "001: exact" in done.stdout
    assert "000/before.bin.zst" in done.stderr and done.stderr.count("\n") == 1


def test_another_output_than_the_gpus_is_a_failure(warpglass, tmp_path):
    launch = copy_launches(tmp_path / "run", "saxpy_small") / "000"
    description = json.loads((launch / "launch.json").read_text())
    description["grid"][0] -= 1
    (launch / "launch.json").write_text(json.dumps(description))
    done = warpglass("emulate", launch, status=1)
    assert ": wrong" in done.stdout and "no instruction stored it" in done.stdout


def test_writes_memory_with_or_without_a_gpu_result(warpglass, tmp_path):
    launch = copy_launches(tmp_path / "run", "saxpy_small") / "000"
    warpglass("emulate", launch, "--write-memory", tmp_path / "checked.bin")
    (launch / "after.bin.zst").unlink()
    done = warpglass("emulate", launch, "--write-memory", tmp_path / "blind.bin", "--schedule", "shaken")
    assert "no GPU result" in done.stdout
    regions = json.loads((launch / "launch.json").read_text())["regions"]
    assert (tmp_path / "blind.bin").stat().st_size == sum(region["bytes"] for region in regions)
    assert (tmp_path / "blind.bin").read_bytes() == (tmp_path / "checked.bin").read_bytes()


def test_memory_is_written_for_one_snapshot_only(warpglass, tmp_path):
    run = copy_launches(tmp_path / "run", "saxpy_small", "spinlock")
    assert "takes one snapshot" in warpglass("emulate", run, "--write-memory", tmp_path / "out", status=2).stderr
