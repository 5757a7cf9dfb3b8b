"""A study's plugins. Jobs load a copy in the sweep's folder, so they need no compiler and see no later edit."""

import hashlib
import tempfile
from collections.abc import Sequence
from pathlib import Path

from warpglass.errors import InputError
from warpglass.files import replacing
from warpglass.sweep.simulator import ask


class Plugin:
    """One that is named by its source is built once, here."""

    def __init__(self, source: Path, simulator: Path) -> None:
        self.source = source.absolute()
        if not self.source.is_file():
            raise InputError(f"there is no plugin {self.source}")
        self.built = self.source
        if source.suffix != ".so":
            self._folder = tempfile.TemporaryDirectory()
            self.built = Path(self._folder.name, source.stem + ".so")
            ask(simulator, "plugin", str(self.source), "-o", str(self.built))
        self._content = self.built.read_bytes()
        self.digest = hashlib.sha256(self._content).hexdigest()[:16]

    def copy_in(self, sweep_folder: Path) -> Path:
        return sweep_folder / "plugins" / self.digest / self.built.name

    def write_copy(self, sweep_folder: Path) -> None:
        copy = self.copy_in(sweep_folder)
        copy.parent.mkdir(parents=True, exist_ok=True)
        with replacing(copy) as partial:
            partial.write_bytes(self._content)


def plugin_options(plugins: Sequence[Plugin]) -> list[str]:
    return [f"--plugin={plugin.built}" for plugin in plugins]
