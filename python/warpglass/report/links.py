"""Links within a report, whose launches share sections and may have none."""

from warpglass.markup import Html, tag
from warpglass.report.distinct import DistinctKernel, grouped, time_of
from warpglass.result_parts import KernelResult, Source


def source_anchor(kernel: KernelResult, source: Source) -> str:
    """Empty if the kernel's listing has no such line."""
    code, (file, line) = kernel.document.get("code", {}), source
    if file not in code.get("files", ()):
        return ""
    at = code["files"].index(file)
    return f"k{kernel.index}-file{at}-{line}" if (at, line) in zip(code["file"], code["line"], strict=True) else ""


class Links:
    def __init__(self, sections: list[DistinctKernel]) -> None:
        self._sections = {launch.index: f"#k{x.example.index}" for x in sections for launch in x.launches}

    def to(self, launches: list[KernelResult], text: str) -> Html:
        """To the section in which the launches spend most time. The title has the text that a narrow cell cuts."""
        groups = grouped(launches, lambda launch: self._sections.get(launch.index, ""))
        target = max(filter(None, groups), key=lambda section: time_of(groups[section]), default="")
        return tag("a", text, href=target, title=text) if target else tag("span", text, title=text)
