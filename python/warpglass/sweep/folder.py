"""A sweep's folder: the list of its jobs, and the state of each."""

import contextlib
import fcntl
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

from warpglass.errors import InputError
from warpglass.files import write_file
from warpglass.sweep.job import Job

FORMAT = 1
MANIFEST = "sweep.json"
TIDY_TABLE, TOTALS_TABLE, STATS_TABLE = "results.csv", "totals.csv", "stats.csv"
SET_ASIDE = "before-this-sweep"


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


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not path.is_file():
        raise InputError(f"{folder} is not the folder of a sweep: it has no {MANIFEST}")
    try:
        fields = json.loads(path.read_text(encoding="utf-8"))
        if (version := fields.pop("sweep")) != FORMAT:
            raise InputError(f"{path}: this version cannot read sweep format {version}")
        return Manifest(**fields | {"jobs": [Job(**job) for job in fields["jobs"]]})
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged; remove it and sweep again, and finished jobs are kept") from error


def earlier_manifest(folder: Path) -> Manifest:
    if (folder / MANIFEST).exists():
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


def default_folder(study: Path) -> Path:
    return study.with_suffix(".sweep")
