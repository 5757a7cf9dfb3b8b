"""Makes kernels from CUDA source, PTX and cubins."""

import functools
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from warpglass._api.kernel import Kernel
from warpglass._api.signature import types_in_cuda, types_in_ptx
from warpglass.errors import CompileError, InputError
from warpglass.files import write_file

Source = str | os.PathLike[str]


def compile_cuda(source: Source, name: str | None = None, *, options: Sequence[str] = ()) -> Kernel:
    """Compiles text, or the file at a Path, with nvcc. `name` chooses among several kernels."""
    image, origin, text = _compile("nvcc", ["-cubin", "-lineinfo", "-x", "cu"], options, source, "kernel.cu")
    return Kernel(image, origin, name, lambda kernel: types_in_cuda(text, kernel))


def compile_ptx(source: Source, name: str | None = None, *, options: Sequence[str] = ()) -> Kernel:
    """The same for PTX, with ptxas."""
    image, origin, text = _compile("ptxas", [], options, source, "kernel.ptx")
    return Kernel(image, origin, name, lambda kernel: types_in_ptx(text, kernel))


def load_cubin(cubin: bytes | Source, name: str | None = None) -> Kernel:
    """Takes the content or the path of a cubin for sm_90 or sm_90a."""
    if isinstance(cubin, bytes):
        return Kernel(cubin, "the cubin", name)
    return Kernel(_read(Path(cubin)), os.fspath(cubin), name)


def find_tool(tool: str) -> str:
    variable = f"WARPGLASS_{tool.upper()}"
    if chosen := os.environ.get(variable):
        if not (found := shutil.which(chosen)):
            raise CompileError(f"{variable} names {chosen}, which is not a program")
        return found
    roots = [*filter(None, map(os.environ.get, ("CUDA_HOME", "CUDA_PATH"))), "/usr/local/cuda"]
    folders = [*os.get_exec_path(), *(f"{root}/bin" for root in roots)]
    for pattern in ("nvidia/*/bin", "triton/backends/nvidia/bin"):
        folders += [str(folder) for packages in sys.path for folder in Path(packages).glob(pattern)]
    if not (found := shutil.which(tool, path=os.pathsep.join(folders))):
        raise CompileError(
            f"{tool} is not on PATH, in CUDA_HOME or in a Python package; "
            f"install warpglass with its `cuda` extra, or set {variable} to its path"
        )
    return found


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


@functools.cache
def _sources_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="warpglass-")


def _kept_source(text: str, name: str) -> Path:
    """A file that lasts as long as the process, so that a report can quote its lines."""
    path = Path(_sources_folder().name, hashlib.sha256(text.encode()).hexdigest()[:12], name)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_file(path, text)
    return path


def _compile(tool: str, flags: list[str], options: Sequence[str], source: Source, label: str) -> tuple[bytes, str, str]:
    """Gives the cubin, what to call the source in messages, and its text."""
    if isinstance(options, str):
        raise InputError(f"options must be a list of words, as in {options.split()}")
    is_text = isinstance(source, str) and any(mark in source for mark in "{#\n") and not os.path.isfile(source)
    origin = label if is_text else os.fspath(source)
    text = str(source) if is_text else _read(Path(source)).decode("utf-8-sig", errors="replace")
    with tempfile.TemporaryDirectory(prefix="warpglass-") as folder:
        path, output = _kept_source(text, label) if is_text else Path(source).absolute(), Path(folder, "kernel.cubin")
        command = [find_tool(tool), "-arch=sm_90a", *flags, *options, "-o", str(output), str(path)]
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace")
        if done.returncode != 0 or not output.exists():
            raise CompileError(f"{tool} could not compile {origin}:\n{done.stdout.replace(str(path), origin).strip()}")
        return output.read_bytes(), origin, text
