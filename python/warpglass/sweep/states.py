"""The state of each job of a sweep, as `status` lists it."""

from dataclasses import dataclass
from pathlib import Path

from warpglass.sweep import slurm
from warpglass.sweep.fingerprints import Fingerprints
from warpglass.sweep.folder import Manifest, job_folder
from warpglass.sweep.job import RESULTS, Job, is_running, read_outcome
from warpglass.sweep.job_results import flaw_in


@dataclass(frozen=True)
class State:
    job: Job
    name: str
    remark: str = ""


def changed_files(manifest: Manifest) -> set[str]:
    now = Fingerprints(manifest.fingerprints)
    return {path for path, (_, digest) in manifest.fingerprints.items() if now.digest(Path(path)) != digest}


def job_states(folder: Path, manifest: Manifest, changed: set[str]) -> list[State]:
    outcomes = [read_outcome(job_folder(folder, job)) for job in manifest.jobs]
    ids = [slurm.slurm_id(job_folder(folder, job)) for job in manifest.jobs]
    queue = slurm.queue() if any(ids) and not all(outcomes) else {}
    states = []
    for job, outcome, slurm_id in zip(manifest.jobs, outcomes, ids, strict=True):
        stale = [what for what, path in job.paths.items() if path in changed]
        if outcome and outcome.error:
            states.append(State(job, "failed", outcome.error))
        elif outcome and (flaw := flaw_in(job_folder(folder, job) / RESULTS)):
            states.append(State(job, "failed", flaw))
        elif outcome and stale:
            states.append(State(job, "stale", f"the {' and the '.join(stale)} changed"))
        elif outcome:
            states.append(State(job, "done", f"{outcome.cpu_seconds:.1f} CPU s, {outcome.peak_bytes / 1e6:.0f} MB"))
        elif slurm_id and queue is None:
            states.append(State(job, "unknown", f"squeue gives no answer on Slurm job {slurm_id}"))
        elif queue and slurm_id in queue:
            is_queued = queue[slurm_id] in ("PENDING", "PREEMPTED") or queue[slurm_id].startswith("REQUEUE")
            states.append(State(job, "queued" if is_queued else "running", f"Slurm job {slurm_id}"))
        else:
            states.append(State(job, "running" if is_running(job_folder(folder, job)) else "waiting"))
    return states
