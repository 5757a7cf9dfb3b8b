import json
import re
from concurrent.futures import ThreadPoolExecutor

import numpy
import pytest
from api_support import LAUNCHES, ROOT, need_api, private_cache  # noqa: F401
from json_keys import keys

wg = need_api("nvcc", "nvdisasm")

import checked_kernels  # noqa: E402
from mutation import Subject, mutants_of  # noqa: E402

# Each kernel's findings, as severity, kind and words of the message.
HAZARDS = {
    "lacks_a_barrier": ["error race data race"],
    "adds_to_what_nothing_wrote": ["error uninitialised_read"],
    "spare_warps_load_too": ["warning race data race; the output does not depend"],
    "blocks_overlap": ["error race data race"],
    "blocks_agree": ["warning same_value_race"],
    "lanes_overlap": ["error race data race between lanes"],
    "atomics_of_a_block": ["error race data race between atomic accesses"],
    "atomics_of_the_gpu": [],
    "lanes_in_lockstep": ["warning warp_synchronous"],
    "lanes_with_a_barrier": [],
    "bytes_of_one_word": [],
    "uses_what_nothing_wrote": ["error uninitialised_read"],
    "drops_what_nothing_wrote": ["warning uninitialised_read"],
    "negative_index": ["error out_of_bounds read"],
    "no_acquire_fence": ["warning acquire_fence"],
    "plain_store_to_a_flag": ["warning plain_flag", "warning plain_flag"],
    "mbarrier_without_init": ["error mbarrier more arrivals", "error mbarrier use of an mbarrier that was not init"],
    "mbarrier_counts_too_few": ["error mbarrier an arrival"],
    "exits_during_a_load": ["error exit_in_flight"],
    "reads_a_store_too_early": ["error in_flight"],
    "overwrites_what_was_read": ["warning proxy_fence"],
    "relaxed_cluster_barrier": ["error race a write reaches another block"],
}
# Mutants that give no error. A flag in shared memory is polled with plain loads, so its first write races unseen.
MILDER_MUTANTS = {
    ("named_barriers", "block barrier", "deadlock"),
    ("bulk_load_ring", "proxy fence", "warning"),
    ("flag_in_shared_memory", "block barrier", "silent"),
}


def line_of(comment):
    lines = (ROOT / "tests/programs/hazards.cu").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"// {comment}"))


@pytest.fixture(scope="module")
def hazards(tmp_path_factory):
    return checked_kernels.build("hazards.cu", tmp_path_factory.mktemp("hazards"))


@pytest.fixture(scope="module")
def synchronised(tmp_path_factory):
    return checked_kernels.build("synchronised.cu", tmp_path_factory.mktemp("synchronised"))


@pytest.fixture(scope="module")
def snapshot_of(hazards, tmp_path_factory):
    def save(name, blocks=checked_kernels.BLOCKS):
        folder = tmp_path_factory.mktemp("snapshot") / name
        checked_kernels.launch(hazards, name, blocks).save_snapshot(folder)
        return folder

    return save


@pytest.fixture(scope="module")
def racy(snapshot_of):
    return snapshot_of("lacks_a_barrier")


@pytest.mark.parametrize("name", HAZARDS)
def test_each_mistake_gives_its_finding(hazards, name):
    findings = checked_kernels.launch(hazards, name).check()
    found = sorted(f"{one.severity} {one.kind} {one.message}" for one in findings.errors + findings.warnings)
    assert len(found) == len(HAZARDS[name]) and all(map(str.startswith, found, HAZARDS[name])), findings


def test_correct_kernels_give_nothing_and_their_mutants_give_errors(synchronised, build_folder, tmp_path):
    verdicts = []
    with ThreadPoolExecutor(2) as pool:
        for name in checked_kernels.names_in("synchronised.cu"):
            checked_kernels.launch(synchronised, name).save_snapshot(tmp_path / name)
            subject = Subject(build_folder / "warpglass", tmp_path / name)
            assert not subject.findings, name
            mutants = list(mutants_of(subject.listing))
            verdicts += [
                (name, one.kind, verdict)
                for one, verdict in zip(mutants, pool.map(subject.verdict_on, mutants), strict=True)
            ]
    assert len(verdicts) >= 50
    assert sorted(verdict for verdict in verdicts if verdict[2] != "error") == sorted(MILDER_MUTANTS)


def test_the_stored_launches_give_no_error(warpglass):
    assert re.search(r"Checked \d\d launches: 0 errors", warpglass("check", LAUNCHES, "--blocks", 8).stdout)


def test_a_finding_names_both_accesses_the_address_and_the_cure(warpglass, racy, tmp_path):
    text = warpglass("check", racy, "--json", tmp_path / "found.json", status=1).stdout
    assert re.search(rf"write +hazards.cu:{line_of('the write')}, 0x\w+ `STS [^`]+`, block 0, warp \d", text)
    assert re.search(rf"read +hazards.cu:{line_of('the read')}, 0x\w+ `LDS [^`]+`, block 0, warp \d", text)
    assert "of shared memory in block 0" in text and "__syncthreads()" in text
    (finding,) = json.loads((tmp_path / "found.json").read_text())["findings"]
    write, read = sorted(finding["accesses"], key=lambda access: access["line"])
    assert (write["writes"], read["writes"]) == (True, False) and write["warp"] != read["warp"]
    assert (int(finding["address"], 16) - 1024) // 4 // 32 == write["warp"]
    assert finding["count"] > checked_kernels.BLOCKS and f"{finding['count']} times" in text


def test_findings_have_the_keys_of_the_stored_format_1(warpglass, racy, tmp_path):
    warpglass("check", racy, "--json", tmp_path / "found.json", status=1)
    stored = json.loads((ROOT / "tests/data/stored/findings-1.json").read_text())
    assert keys(stored) <= keys(json.loads((tmp_path / "found.json").read_text()))


def test_python_gives_what_the_command_does(warpglass, racy, tmp_path):
    text = warpglass("check", racy, "--json", tmp_path / "command.json", status=1).stdout
    findings = wg.check(racy)
    findings.save(tmp_path / "python.json")
    assert str(findings) == text.rstrip()
    assert (tmp_path / "python.json").read_text() == (tmp_path / "command.json").read_text()
    assert {access.line for access in findings.errors[0].accesses} == {line_of("the write"), line_of("the read")}
    assert wg.check(racy, suppress="lacks_*").suppressed == 1
    with pytest.raises(wg.InputError, match="blocks must be"):
        wg.check(racy, blocks=0)


def test_warnings_alone_give_status_0(warpglass, snapshot_of):
    assert "0 errors, 1 warning." in warpglass("check", snapshot_of("blocks_agree")).stdout


@pytest.mark.parametrize(
    "suppression", ["lacks_a", "lacks_*@hazards.cu:{read}", "@{read}", "@programs/hazards.cu:{read}"]
)
def test_a_suppression_covers_its_kernel_and_line(warpglass, racy, suppression):
    done = warpglass("check", racy, "--suppress", suppression.format(read=line_of("the read")))
    assert done.stdout == "Checked 1 launch: 0 errors, 0 warnings, 1 suppressed.\n"


@pytest.mark.parametrize("suppression", ["other", "other@{read}", "@zards.cu:{read}", "lacks_a_barrier@1"])
def test_a_suppression_covers_nothing_else(warpglass, racy, suppression):
    warpglass("check", racy, "--suppress", suppression.format(read=line_of("the read")), status=1)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_suppressions_from_a_file(warpglass, racy, tmp_path, encoding):
    file = tmp_path / "known.txt"
    file.write_text(f"lacks_a_barrier @ hazards.cu:{line_of('the write')}  # known\r\n\r\n", encoding=encoding)
    assert "1 suppressed" in warpglass("check", racy, "--suppressions", file).stdout
    assert "--json" in warpglass("check", racy, "--suppressions", file, "--json", file, status=2).stderr
    file.write_text("# known\nkernel@here\n", encoding=encoding)
    assert (
        "line 2: 'kernel@here' is not a suppression"
        in warpglass("check", racy, "--suppressions", file, status=2).stderr
    )


def test_a_sample_of_blocks_is_said_to_be_one(snapshot_of):
    launch = snapshot_of("lacks_a_barrier", 100)
    whole, sample = wg.check(launch), wg.check(launch, blocks=10)
    assert whole.errors[0].count == 10 * sample.errors[0].count and not whole.not_checked
    assert "beyond a sample of 10 of their blocks" in str(sample)


def test_a_fault_is_a_finding(warpglass, snapshot_of):
    launch = snapshot_of("atomics_of_the_gpu")
    description = json.loads((launch / "launch.json").read_text())
    (launch / "launch.json").write_text(json.dumps(description | {"grid": [1000, 1, 1]}))
    text = warpglass("check", launch, status=1).stdout
    assert "stray address" in text and "launches beyond their fault" in text


def test_a_trace_is_refused(warpglass):
    assert "is a trace" in warpglass("check", ROOT / "tests/data/stored/trace-1-lock.wgtrace", status=2).stderr


@pytest.mark.parametrize(
    ("name", "status", "words"),
    [
        ("lanes_with_a_barrier", 0, "both schedules give the same output"),
        ("lacks_a_barrier", 1, "a race or uninitialised memory is the cause"),
        ("adds_to_what_nothing_wrote", 0, "the order of its atomics, a race or uninitialised memory"),
    ],
)
def test_the_shaken_schedule_is_compared_with_the_standard_one(warpglass, snapshot_of, name, status, words):
    assert words in warpglass("emulate", snapshot_of(name), "--schedule", "shaken", status=status).stdout


def test_the_shaken_schedule_fills_with_nans(warpglass, snapshot_of, tmp_path):
    launch = snapshot_of("uses_what_nothing_wrote")
    warpglass("emulate", launch, "--schedule", "shaken", "--write-memory", tmp_path / "memory", status=1)
    for kind in ("f2", "f4", "f8"):
        assert numpy.isnan(
            numpy.fromfile(tmp_path / "memory", kind, offset=4 * checked_kernels.ELEMENTS + 256, count=8)
        ).all()
