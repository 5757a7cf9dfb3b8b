"""Launches a compiled kernel on the simulated GPU."""

import operator
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from warpglass._api.arguments import Parameter, pack
from warpglass._api.arrays import DeviceMemory
from warpglass._api.checking import Findings, check_request
from warpglass._api.native import core
from warpglass._api.results import KernelResult, Results
from warpglass._api.signature import ParameterType, parse_parameters, split_name
from warpglass._api.simulation import Overrides, Plugins, job_options, results_of
from warpglass.errors import ArgumentError, InputError, KernelError

Size = int | Sequence[int]


class Launch:
    """A finished launch. Its arrays are the caller's own, changed in place."""

    def __init__(self, results: Results, before: core.Snapshot, options: core.JobOptions | None = None) -> None:
        self.results = results
        self.timing: KernelResult = results[0]
        self._before = before
        self._options = options or job_options(None, None, None)

    def __repr__(self) -> str:
        return f"<Launch of {self.timing.name}: {self.timing.time_ns / 1000:,.2f} us on the {self.results.gpu}>"

    def _repr_html_(self) -> str:
        return self.results._repr_html_()

    def check(self, *, blocks: int | None = None, suppress: str | Iterable[str] = ()) -> Findings:
        """Runs the launch again on a copy of its memory, and finds its races and missing waits."""
        return Findings(core.check_snapshot(self._before, check_request(blocks, suppress), self._options))

    def save_snapshot(self, folder: str | os.PathLike[str]) -> None:
        """Writes the launch with its memory as it was before, for `simulate` and every command that takes an input."""
        self._before.save(os.fsencode(folder))


class Kernel:
    """One kernel of a cubin. compile_cuda, compile_ptx and load_cubin make these."""

    def __init__(
        self,
        image: bytes,
        origin: str,
        name: str | None,
        find_types: Callable[[str], list[ParameterType]] = lambda name: [],
        labels: Sequence[str] = (),
    ) -> None:
        cubin = core.Cubin(image, origin)
        self.cubin = image
        self.name = _choose_kernel(cubin.kernel_names(), name, origin)
        self._short_name, declared = split_name(core.demangle(self.name))
        self._info = cubin.info(self.name)
        types = find_types(self.name) if declared is None else parse_parameters(declared)
        if len(types) != len(self._info.parameters):
            types = [ParameterType()] * len(self._info.parameters)
        labels = labels or [f"argument {number + 1} of {self._short_name}" for number in range(len(types))]
        self._parameters = [
            Parameter(label, *place, declared_type)
            for label, place, declared_type in zip(labels, self._info.parameters, types, strict=True)
        ]
        # The core looks for nvdisasm among this interpreter's packages.
        os.environ.setdefault("WARPGLASS_PYTHON", sys.executable)
        self._code = cubin.snapshot(self.name)

    def __repr__(self) -> str:
        return f"<Kernel {core.demangle(self.name)}>"

    def launch(
        self,
        *arguments: Any,
        grid: Size,
        block: Size | None = None,
        cluster: Size | None = None,
        shared_bytes: int = 0,
        cooperative: bool = False,
        from_host: bool = False,
        gpu: str | os.PathLike[str] = "h100",
        overrides: Overrides | None = None,
        threads: int | None = None,
        detail: bool = False,
        advise: bool = False,
        sustained: bool = False,
        plugins: Plugins = (),
    ) -> Launch:
        """Runs the kernel on the CPU and times it. The arrays change only if it succeeds.

        The caches start cold. With `from_host`, the arrays count as just copied to the GPU, and so start in L2.
        """
        if len(arguments) != len(self._parameters):
            raise ArgumentError(f"{self._short_name} takes {len(self._parameters)} arguments, not {len(arguments)}")
        options = job_options(gpu, overrides, threads, plugins)
        block_size = self._fixed_size("block", block, self._info.required_block)
        if block_size is None:
            raise ArgumentError(f"{self._short_name} needs a block size, as in block=256")
        cluster_size = self._fixed_size("cluster", cluster, self._info.required_cluster)
        if not 0 <= operator.index(shared_bytes) < 1 << 32:
            raise InputError(f"shared_bytes cannot be {shared_bytes}")

        before = self._code.copy()
        before.set_shape(to_triple("grid", grid), block_size, cluster_size, int(shared_bytes), bool(cooperative))
        values, memory = pack(self._parameters, arguments, self._info.parameter_bytes, DeviceMemory)
        before.set_parameters(values)
        memory.copy_into(before, bool(from_host))
        after = before.copy()
        try:
            report = after.run(core.StudyRequest(bool(detail), bool(advise), bool(sustained)), options)
            print(report.printed.decode(errors="replace"), end="")
            results = results_of(report)
        except KernelError as error:
            message = self._code.with_source_lines(str(error))
            raise KernelError(f"{self._short_name}: {message}{memory.describe()}") from None
        memory.copy_back(after)
        return Launch(results, before, options)

    def _fixed_size(self, what: str, given: Size | None, required: list[int] | None) -> tuple[int, int, int] | None:
        if given is None:
            return to_triple(what, required) if required else None
        size = to_triple(what, given)
        if required and list(size) != required:
            raise InputError(f"{self._short_name} was compiled for the {what} {tuple(required)}, not {size}")
        return size


def to_triple(what: str, size: Any) -> tuple[int, int, int]:
    try:
        sides = [operator.index(side) for side in (size if hasattr(size, "__len__") else [size])]
    except TypeError:
        sides = []
    if not 1 <= len(sides) <= 3 or not all(0 < side < 1 << 32 for side in sides):
        raise ArgumentError(f"the {what} must be one to three positive whole numbers, not {size!r}")
    x, y, z, *_ = (*sides, 1, 1)
    return x, y, z


def _choose_kernel(names: list[str], wanted: str | None, origin: str) -> str:
    plain = {name: split_name(core.demangle(name))[0] for name in names}

    def answers_to(name: str) -> set[str]:
        spellings = (name, core.demangle(name).removeprefix("void "), plain[name], plain[name].partition("<")[0])
        return {spelling.replace(" ", "") for spelling in spellings}

    matches = [name for name in names if wanted is None or wanted.replace(" ", "") in answers_to(name)]
    if len(matches) == 1:
        return matches[0]
    if not names:
        raise InputError(f"{origin} holds no kernel; a template needs an explicit instantiation")
    choices = "; ".join(core.demangle(name).removeprefix("void ") for name in matches or names)
    problem = "has several kernels, so name one" if matches else f"has no kernel {wanted!r}; it has"
    raise InputError(f"{origin} {problem}: {choices}")
