"""A sweep's folder: the list of its jobs, and the state of each."""

import contextlib
import fcntl
import json
import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

from warpglass.errors import InputError
from warpglass.files import write_file
from warpglass.json_text import read_json
from warpglass.sweep.job import Job

FORMAT = 1
MANIFEST = "sweep.json"
TIDY_TABLE, TOTALS_TABLE, STATS_TABLE = "results.csv", "totals.csv", "stats.csv"
PLOTS = "plots.html"
TABLES = TIDY_TABLE, TOTALS_TABLE, STATS_TABLE, PLOTS
RUNS, SET_ASIDE = "results", "before-this-sweep"


@dataclass
class Manifest:
    jobs: list[Job] = field(default_factory=list)
    # By configuration: its GPU, then what the study sets.
    settings: dict[str, dict[str, str]] = field(default_factory=dict)
    fingerprints: dict[str, list[str]] = field(default_factory=dict)
    build: str = ""
    profile: str = ""


def job_folder(folder: Path, job: Job) -> Path:
    return folder / "jobs" / Path(job.folder).name


def write_manifest(folder: Path, manifest: Manifest) -> None:
    write_file(folder / MANIFEST, json.dumps({"sweep": FORMAT} | asdict(manifest), indent=1))


class _DamagedManifest(InputError):
    def __init__(self, cause: object) -> None:
        super().__init__(f"{cause}; the sweep's list of jobs is damaged, and `warpglass sweep` writes it again")


def _check_types(manifest: Manifest) -> None:
    texts = [manifest.build, manifest.profile, *manifest.fingerprints]
    texts += [text for stamp, digest in manifest.fingerprints.values() for text in (stamp, digest)]
    texts += [text for values in manifest.settings.values() for text in values.values()]
    for job in manifest.jobs:
        texts += [job.input, job.configuration, job.folder, *job.digests.values(), *job.paths.values()]
        if job.configuration not in manifest.settings or not isinstance(job.kernel, int | None):
            raise ValueError(job)
    if b"\0" in os.fsencode("".join(texts)):
        raise ValueError(manifest)


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not path.is_file():
        raise InputError(f"{folder} is not the folder of a sweep: it has no {MANIFEST}")
    try:
        fields = read_json(path)
    except InputError as error:
        raise _DamagedManifest(error) from error
    try:
        if (version := fields.pop("sweep")) != FORMAT:
            raise InputError(f"{path}: this version cannot read sweep format {version}")
        manifest = Manifest(**fields | {"jobs": [Job(**job) for job in fields["jobs"]]})
        _check_types(manifest)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise _DamagedManifest(f"{path} has a missing or wrong entry") from error
    return manifest


def earlier_manifest(folder: Path) -> Manifest:
    """A damaged one is no loss: the names of the jobs' folders tell which are finished."""
    if (folder / MANIFEST).exists():
        with contextlib.suppress(_DamagedManifest):
            return read_manifest(folder)
    if folder.exists() and not (folder / ".lock").exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty, and is not the folder of a sweep; name another with -o")
    return Manifest()


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / ".lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise InputError(f"another sweep is running in {folder}; `warpglass status` shows its jobs") from error
        yield


def refuse_inputs_in_results(folder: Path, inputs: list[Path]) -> None:
    """A sweep replaces its tables, and moves or removes its results."""
    own = [Path(os.path.realpath(folder / name)) for name in (MANIFEST, *TABLES, RUNS, SET_ASIDE)]
    for path in inputs:
        if any(map(Path(os.path.realpath(path)).is_relative_to, own)):
            raise InputError(f"the sweep in {folder} would overwrite its input {path}; name another folder with -o")


def default_folder(study: Path) -> Path:
    return study.with_suffix(".sweep")
