"""What a sweep is to simulate: every input on every configuration."""

import hashlib
import os
import re
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from warpglass.errors import InputError

_LONGEST_FILE_NAME = 160


@dataclass(frozen=True)
class Configuration:
    name: str
    gpu: str
    settings: dict[str, str]
    description: str  # a GPU file with every parameter's value
    accel_sim_options: str = ""  # that it was made from, if any; Accel-Sim's traces run under these themselves
    sources: tuple[Path, ...] = ()  # the files that it was read from


@dataclass
class Study:
    inputs: dict[str, Path]
    configurations: list[Configuration]
    kernels: str = ""
    cold: bool = False
    detail: bool = False
    per_kernel: bool = False
    threads: int = 1
    slurm: dict[str, str] = field(default_factory=dict)
    source: Path | None = None
    launch_mode: str = ""
    reuse: bool | None = None  # None leaves it to the input
    gpu_by_input: dict[str, str] = field(default_factory=dict)  # where the user named no GPU
    sustained: bool = False

    @property
    def files(self) -> list[Path]:
        """All that it was read from, and its inputs."""
        sources = [source for configuration in self.configurations for source in configuration.sources]
        return [*filter(None, [self.source]), *sources, *self.inputs.values()]

    def configurations_for(self, input_name: str) -> list[Configuration]:
        gpu = self.gpu_by_input.get(input_name)
        return [configuration for configuration in self.configurations if gpu in (None, configuration.gpu)]


def file_name(name: str) -> str:
    """A user's name for something, fit to name a file."""
    safe = re.sub(r"^\.|[^\w.=,+^-]", lambda match: f"%{ord(match[0]):02X}", name.replace("/", "--"))
    if len(safe.encode()) <= _LONGEST_FILE_NAME:
        return safe
    head = safe.encode()[: _LONGEST_FILE_NAME - 9].decode(errors="ignore")
    return f"{head}-{hashlib.sha256(safe.encode()).hexdigest()[:8]}"


def find_simulator(path: Path | None = None) -> Path:
    """`path` is an executable, a build folder or a checkout. Without it, the one that started this command."""
    path = path or Path(os.environ.get("WARPGLASS_EXECUTABLE") or shutil.which("warpglass") or "warpglass")
    for candidate in (path, path / "warpglass", path / "build/release/warpglass"):
        if candidate.is_file() and os.access(candidate, os.X_OK):
            return candidate.resolve()
    raise InputError(f"{path} is not a warpglass executable, and holds none")


def ask(simulator: Path, *arguments: str) -> str:
    """Runs a short command, and passes its refusal on."""
    done = subprocess.run([simulator, *arguments], capture_output=True, text=True, errors="replace")
    if done.returncode != 0:
        raise InputError(done.stderr.strip().removeprefix("warpglass: ") or f"{simulator} {arguments[0]} failed")
    return done.stdout


def configure(simulator: Path, name: str, gpu: str, settings: dict[str, str]) -> Configuration:
    """Has the simulator check and resolve a GPU, which is a preset or an absolute path."""
    words = [f"--set={key}={value}" for key, value in settings.items()]
    description = ask(simulator, "config", "--yaml", f"--gpu={gpu}", *words)
    if os.path.isabs(gpu):
        return Configuration(name, Path(gpu).stem, settings, description, sources=(Path(gpu),))
    return Configuration(name, gpu, settings, description)
