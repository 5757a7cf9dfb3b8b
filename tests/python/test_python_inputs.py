"""The subcommands written in Python refuse what passes a limit, or is of another kind, and name the cause."""

import json
import resource
import shutil
from pathlib import Path

import pytest
from studies import CAPTURE, SAXPY
from warpglass.errors import InputError
from warpglass.json_text import parse_json
from warpglass.profile import launches
from warpglass.profile.recording import open_recording
from warpglass.sweep.suites import read_definitions
from warpglass.sweep.yaml_file import read_yaml

STORED = CAPTURE.parent
RESULTS = STORED / "results-1.json"
READERS = [
    ["report", "bad/sweep.json"],
    ["compare", RESULTS, "bad/sweep.json"],
    ["correlate", "bad/sweep.json"],
    ["correlate", STORED / "profile-1", "bad/sweep.json"],
    ["tune", "--readings", "bad/sweep.json", "-o", "gpu.yaml"],
    ["status", "bad"],
    ["sweep", "bad/sweep.json"],
    ["capture", "-B", "x", "--definitions", "bad/sweep.json", "-o", "out"],
]


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("bad").mkdir()


@pytest.fixture
def refusal(warpglass, build_folder):
    if "sanitizer" in build_folder.name:
        pytest.skip("a sanitizer reserves more address space than the cap")

    def run(*arguments):
        def cap():
            resource.setrlimit(resource.RLIMIT_AS, (3 << 30, 3 << 30))

        return warpglass(*arguments, status=2, preexec_fn=cap, env={"OPENBLAS_NUM_THREADS": "1"}).stderr

    return run


def sparse(path, start=b"", size=5 << 30):
    with open(path, "wb") as file:
        file.write(start)
        file.truncate(size)


@pytest.mark.parametrize("command", READERS)
def test_deep_and_huge_files(refusal, command):
    Path("bad/sweep.json").write_text("[" * 2000)
    assert "nested more than 64 deep" in refusal(*command)
    sparse("bad/sweep.json")
    assert "sweep.json is too large" in refusal(*command)


def test_a_table_without_an_end(refusal):
    assert "/dev/zero is too large" in refusal("correlate", "/dev/zero", RESULTS)


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("session_metadata.pb", b""),
        ("events.pb", b"\x80\x80\x80\xa0\x02"),
        ("gpu_metrics.pb", b"\x86\x80\x80\xa0\x02\x0a\x80\x80\x80\xa0\x02"),
    ],
)
def test_a_piece_of_a_profile_that_is_too_large(refusal, name, start):
    profile = shutil.copytree(STORED / "profile-1", Path("profile"))
    sparse(profile / name, start, 600 << 20)
    assert f"{name} is too large" in refusal("plot", profile, "-o", "out.json")


def test_a_list_of_launches_reads_the_same_in_pieces(monkeypatch):
    whole = launches.read_launches(STORED / "profile-1/launches")
    monkeypatch.setattr(launches, "_PIECE_BYTES", 7)
    pieces = launches.read_launches(STORED / "profile-1/launches")
    assert pieces.kernels == whole.kernels and pieces.end.tolist() == whole.end.tolist() != []


def test_json_may_nest_up_to_the_limit_and_strings_do_not_count():
    text = json.dumps(["\\", '"' + "[" * 100, "", "]" * 100])
    assert parse_json("[" * 63 + text + "]" * 63, "x")
    with pytest.raises(InputError, match="x is nested more than 64 deep"):
        parse_json(f"[{text}," + "[" * 64 + "]" * 65, "x")


@pytest.mark.parametrize(
    "change", [{"failures": [1]}, {"parameters": 3}, {"host": "x"}, {"total": {"time_ns": float("nan")}}]
)
def test_results_with_a_wrong_type_are_refused(warpglass, change):
    Path("r.json").write_text(json.dumps(json.loads(RESULTS.read_text()) | change))
    assert "is not what `warpglass sim --json` writes" in warpglass("compare", "r.json", RESULTS, status=2).stderr


@pytest.mark.parametrize(
    ("given", "kind"),
    [
        (RESULTS, "results of `warpglass sim`; `warpglass report` draws them"),
        (STORED / "trace-1-tma.wgtrace", "a Warpglass trace"),
        (STORED / "gpu-1.yaml", "a YAML file"),
        (STORED / "profile-1/gpu_metrics.pb", "the file of one probe"),
        (STORED.parent / "ncu_export.csv", "a CSV table of counters"),
        (CAPTURE, "a capture"),
        (SAXPY, "a snapshot"),
        (SAXPY / "code.sass.zst", "a compressed file"),
        (b"NVR\0\1\2", "a report of Nsight Compute"),
        (b'{"traceEvents": []}', "a timeline"),
        (b"<!DOCTYPE html>", "a web page"),
        (b"hello", "a text file"),
        (b"", "an empty file"),
    ],
)
def test_what_is_no_profile_is_called_by_its_name(given, kind):
    if isinstance(given, bytes):
        Path("file").write_bytes(given)
    with pytest.raises(InputError, match=kind):
        open_recording(Path("file") if isinstance(given, bytes) else given)


MERGES = "a0: &a0 {x: 1}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}, *a{n}]}}\n" for n in range(25))
CHAIN = "a0: &a0 {x: 1}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: *a{n}}}\n" for n in range(999))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("inputs: a\n---\ncold: true", ":3: a second YAML document"),
        ("inputs: a\n...\ncold: true", ":3: not valid YAML: this lies outside the first document"),
        ("set:\n\tl2.size: 1", ":2: not valid YAML: a tab"),
        ("inputs:\ta", ":1: not valid YAML: a tab"),
        ("inputs: a\ncold:true\nthreads: 2", ":2: not valid YAML: a space is missing after the colon in 'cold:true'"),
        ("inputs:a\n# note\ncold: true", ":1: not valid YAML: a space is missing after the colon in 'inputs:a'"),
        ("inputs:a", ":1: the file needs 'key: value' lines; a space is missing after the colon"),
        ("set:\n  l2.size:25", ":2: set needs 'key: value' lines; a space is missing after the colon"),
        ("set: {l2.size:25}", "has no value; a space is missing after the colon"),
        ("inputs: a\ncold = true", ":2: not valid YAML: 'cold =' must be written 'cold: '"),
        ("inputs:\n- a\n-b\n", ":3: not valid YAML: a space is missing after the dash"),
        ("inputs: a\ncold\n", ":2: not valid YAML: a key lacks its colon"),
        ("inputs: [*.wgtrace]", "needs quotes"),
        ('inputs: "a\ncold: true', "a quote is not closed"),
        ("inputs: [a\ncold: true", "a [ is not closed"),
        ("set:\n    a: 1\n  b: 2", ":3: not valid YAML: the indentation differs"),
        ("inputs: a\x1b", "the control character U+001B"),
        ('inputs: "\\UFFFFFFFF"', "out of range"),
        ("set: &a {<<: {<<: *a}}", "the alias *a is used inside what it stands for"),
        pytest.param(MERGES, "its aliases repeat more than 1,000,000 values", id="merges"),
        pytest.param(CHAIN, "nested more than 64 deep", id="chain"),
    ],
)
def test_a_yaml_error_names_its_line_and_cause(text, message):
    Path("s.yaml").write_text(text)
    with pytest.raises(InputError) as refused:
        read_yaml(Path("s.yaml")).entries()["set"].entries()
    assert message in str(refused.value)


def test_marks_around_the_only_document_are_fine():
    Path("s.yaml").write_text("---\n# mine\n---\ninputs: a\n---\n")
    assert read_yaml(Path("s.yaml")).entries()["inputs"].text() == "a"


def test_a_mistyped_configuration_does_not_give_way_to_the_preset_of_its_name():
    Path("define.yml").write_text("note: see:this\nH100:\n  base_file:my.config\n")
    with pytest.raises(InputError, match="define.yml:3: H100 needs .* a space is missing after the colon"):
        read_definitions([Path("define.yml")])
