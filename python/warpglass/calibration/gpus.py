"""Tells whether counters were measured on the GPU that was simulated."""

import re
from dataclasses import dataclass

from warpglass.result_parts import Document


@dataclass(frozen=True)
class Gpu:
    """As much as a file says of it."""

    name: str = ""
    architecture: int = 0  # 90 for compute capability 9.0
    sms: int = 0

    @property
    def capability(self) -> str:
        return f"{self.architecture // 10}.{self.architecture % 10}" if self.architecture else ""

    @property
    def model(self) -> str:
        """H100, of "NVIDIA H100 80GB HBM3"."""
        match = re.search(r"\b([RG]TX \d{3,4}|[A-Z]{1,2}\d{2,4}[A-Z]?|[ALT]\d)\b", self.name.upper())
        return match[0] if match else ""

    def __str__(self) -> str:
        facts = [self.name, f"CC {self.capability}, sm_{self.architecture}" * bool(self.architecture)]
        return ", ".join(filter(None, [*facts, f"{self.sms} SMs" * bool(self.sms)]))


def simulated_gpu(run: Document) -> Gpu:
    parameters = run.get("parameters", {})
    return Gpu(str(run.get("gpu", "")), int(parameters.get("chip.architecture", 0)), int(parameters.get("chip.sms", 0)))


def gpu_warning(measured: Gpu, simulated: Gpu) -> str:
    """Empty unless a fact that both sides give differs."""
    facts = ((gpu.model, gpu.architecture, gpu.sms) for gpu in (measured, simulated))
    if not any(a and b and a != b for a, b in zip(*facts, strict=True)):
        return ""
    return (
        f"the counters are from another GPU ({measured}) than the simulation ({simulated}), "
        "so the errors hold the difference between the two"
    )
