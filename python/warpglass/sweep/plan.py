"""Turns a study into jobs."""

import hashlib
import itertools
import re
from pathlib import Path

from warpglass.errors import InputError
from warpglass.sweep.fingerprints import Fingerprints
from warpglass.sweep.folder import Manifest, job_folder
from warpglass.sweep.job import RESULTS, Job, Task
from warpglass.sweep.simulator import ask
from warpglass.sweep.study import Study, file_name

Launch = tuple[int, str] | None  # its index and path; None is the whole input


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _launches(study: Study, path: Path, simulator: Path) -> list[Launch]:
    if not study.per_kernel:
        return [None]
    try:
        listed = ask(simulator, "dump", "--list", "--kernels", study.kernels, str(path))
    except InputError:
        return [None]  # its one job fails with the reason, and the other inputs still run
    return [(int(index), file) for index, file in re.findall(r"^launch=(\d+) path=(.*)$", listed, re.MULTILINE)]


def _sim_options(study: Study, launch: Launch) -> list[str]:
    kernels = str(launch[0]) if launch else study.kernels
    words = ["sim", "--gpu", "./gpu.yaml", "--json", RESULTS]
    words += [f"--kernels={kernels}"] * bool(kernels) + ["--cold"] * study.cold + ["--detail"] * study.detail
    words += [] if study.reuse is None else ["--reuse" if study.reuse else "--no-reuse"]
    words += ["--sustained"] * study.sustained
    return words + [f"--launch-mode={study.launch_mode}"] * bool(study.launch_mode)


def plan(study: Study, folder: Path, simulator: Path, earlier: Manifest, profile: str) -> tuple[Manifest, list[Task]]:
    fingerprints = Fingerprints(earlier.fingerprints)
    build = f"{ask(simulator, '--version').strip().replace(' ', '-')}-{fingerprints.digest(simulator)[:8]}"
    manifest = Manifest(fingerprints=fingerprints.taken, build=build, profile=profile)
    for configuration in study.configurations:
        manifest.settings[configuration.name] = {"gpu": configuration.gpu} | configuration.settings
        for source in (*configuration.sources, *filter(None, [study.source])):
            fingerprints.digest(source)
    tasks = []
    for name, path in study.inputs.items():
        if folder.resolve().is_relative_to(path.resolve()):
            raise InputError(f"the sweep's folder {folder} lies inside the input {path}; name another with -o")
        launches = _launches(study, path, simulator)
        for configuration, launch in itertools.product(study.configurations_for(name), launches):
            # The files and options decide the results; what is in `where` does not. Plugins have digests of their own.
            if configuration.accel_sim_options and any(path.glob("kernelslist*")):
                program, files = (
                    simulator.with_name("accel-sim.out"),
                    {"gpgpusim.config": configuration.accel_sim_options},
                )
                options = ["-config", "gpgpusim.config", "-warpglass_json", RESULTS]
                where = ["-warpglass_threads", str(study.threads), "-trace", launch[1] if launch else str(path)]
            else:
                program, files = simulator, {"gpu.yaml": configuration.description}
                options = _sim_options(study, launch)
                where = ["--threads", str(study.threads), str(path)]
                where += [f"--plugin={plugin.copy_in(folder)}" for plugin in study.plugins]
            paths = {"input": str(path), "simulator": str(program)}
            digests = {what: fingerprints.digest(Path(file)) for what, file in paths.items()}
            digests["settings"] = _digest(files, options, profile)
            stamps = {file: fingerprints.taken[file][0] for file in paths.values()}
            for plugin in study.plugins:
                what = f"plugin {plugin.source.name}"
                paths[what] = str(plugin.source)
                digests[what] = _digest(digests.get(what), fingerprints.digest(plugin.source), plugin.digest)
            kernel = launch[0] if launch else None
            key = f"{file_name(name)}-{_digest(name, configuration.name, kernel, digests)}"
            job = Job(name, configuration.name, kernel, key, digests, paths)
            manifest.jobs.append(job)
            tasks.append(Task(job_folder(folder, job), [str(program), *options, *where], files, stamps, profile))
    return manifest, tasks
