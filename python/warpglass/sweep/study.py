"""What a sweep is to simulate: every input on every configuration."""

import hashlib
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from warpglass.sweep.plugins import Plugin, plugin_options
from warpglass.sweep.simulator import ask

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
    plugins: list[Plugin] = field(default_factory=list)

    @property
    def files(self) -> list[Path]:
        """All that it was read from, and its inputs."""
        sources = [source for configuration in self.configurations for source in configuration.sources]
        return [
            *filter(None, [self.source]),
            *sources,
            *(plugin.source for plugin in self.plugins),
            *self.inputs.values(),
        ]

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


def configure(
    simulator: Path, name: str, gpu: str, settings: dict[str, str], plugins: Sequence[Plugin] = ()
) -> Configuration:
    """Has the simulator check and resolve a GPU, which is a preset or an absolute path."""
    words = [f"--set={key}={value}" for key, value in settings.items()]
    description = ask(simulator, "config", "--yaml", f"--gpu={gpu}", *words, *plugin_options(plugins))
    if os.path.isabs(gpu):
        return Configuration(name, Path(gpu).stem, settings, description, sources=(Path(gpu),))
    return Configuration(name, gpu, settings, description)
