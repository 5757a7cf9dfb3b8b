"""Builds the adapter for the installed PyTorch, and loads it."""

import ctypes
import hashlib
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

import torch

from warpglass.errors import CompileError, InputError

_SOURCE = Path(__file__).with_name("adapter.cpp")
_STAMP_START = "warpglass adapter for "
_KEPT_BUILDS = 8


def _stamp() -> str:
    source = hashlib.sha256(_SOURCE.read_bytes()).hexdigest()[:12]
    commit = str(torch.version.git_version)[:12]
    return re.sub(r"[^\w .,+-]", "_", f"PyTorch {torch.__version__}, commit {commit}, source {source}")


def build_library(path: str | os.PathLike[str]) -> None:
    """Compiles the adapter to `path`, for WARPGLASS_KINETO_LIBRARY to name on a machine without a compiler."""
    compiler = shlex.split(os.environ.get("CXX") or "c++")
    if not shutil.which(compiler[0]):
        raise CompileError(
            f"the profiler back end needs a C++20 compiler, and {compiler[0]} is missing; set CXX to one"
        )
    root = Path(torch.__file__).resolve().parent
    if not (root / "include/kineto/libkineto.h").exists():
        raise CompileError(f"PyTorch {torch.__version__} in {root} has no Kineto headers; install 2.10 or later")
    # Wheels bundle fmt's headers; conda keeps them with the environment's, beside the real libtorch_cpu.so.
    libraries = (root / "lib/libtorch_cpu.so").resolve().parent
    includes = [root / "include", root / "include/kineto", libraries.parent / "include"]
    with tempfile.TemporaryDirectory(dir=Path(path).parent) as folder:
        built = Path(folder, "adapter.so")
        command: list[str | Path] = [
            *compiler,
            *("-std=c++20", "-shared", "-fPIC", "-DUSE_KINETO", "-DFMT_HEADER_ONLY"),
            f"-D_GLIBCXX_USE_CXX11_ABI={int(torch.compiled_with_cxx11_abi())}",
            f'-DWARPGLASS_STAMP="{_STAMP_START}{_stamp()}"',
            *(f"-I{include}" for include in includes),
            *(_SOURCE, "-o", built, f"-L{libraries}", "-ltorch_cpu"),
        ]
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace")
        if done.returncode != 0:
            raise CompileError(
                f"the profiler back end does not compile for PyTorch {torch.__version__}:\n{done.stdout}"
            )
        built.replace(path)


def load_library() -> ctypes.CDLL:
    if chosen := os.environ.get("WARPGLASS_KINETO_LIBRARY"):
        return _load(Path(chosen).absolute())
    cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "warpglass")
    folder = Path(os.environ.get("WARPGLASS_CACHE_DIR") or cache, "kineto").absolute()
    name = hashlib.sha256(os.fsencode(f"{_stamp()} {torch.__file__}")).hexdigest()[:16] + ".so"
    try:
        if _built_for(folder / name) != _stamp():
            folder.mkdir(parents=True, exist_ok=True)
            build_library(folder / name)
            for old in sorted(folder.glob("*.so"), key=os.path.getmtime)[:-_KEPT_BUILDS]:
                old.unlink(missing_ok=True)
    except OSError:  # the cache cannot be written
        with tempfile.TemporaryDirectory() as scratch:
            build_library(Path(scratch, name))
            return _load(Path(scratch, name))
    return _load(folder / name)


def _built_for(path: Path) -> str | None:
    found = re.search(_STAMP_START.encode() + rb"([^\0]*)", path.read_bytes()) if path.is_file() else None
    return found[1].decode(errors="replace") if found else None


def _load(path: Path) -> ctypes.CDLL:
    # Checked before loading, since code for another version can abort the process.
    built_for = _built_for(path)
    if built_for is None:
        raise InputError(f"{path} is missing, or is not the profiler back end")
    if built_for != _stamp():
        raise InputError(f"{path} was built for {built_for}, not for {_stamp()}; build it again")
    library = ctypes.CDLL(str(path))
    text, small, large = ctypes.c_char_p, ctypes.c_int32, ctypes.c_int64
    library.warpglass_current_operator.restype = library.warpglass_start_ns.restype = large
    library.warpglass_name_device.argtypes = [small, text]
    library.warpglass_name_stream.argtypes = [small, small, text]
    library.warpglass_add_event.argtypes = [
        small,
        text,
        large,
        large,
        small,
        small,
        small,
        large,
        ctypes.c_void_p,
        large,
    ]
    return library
