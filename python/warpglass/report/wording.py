"""How figures, units and stall reasons are written and coloured."""

from warpglass.result_parts import Total

BLUE, ORANGE, GREEN, PURPLE, RED, GREY = "#2a74b8", "#e08a1e", "#2f9e63", "#8659b5", "#c63d2f", "#9aa5b1"
TRACK, POWER = "#edf0f3", "#b5a642"
# For things that have no colour of their own, such as kernels. Grey is for the rest.
PALETTE = (BLUE, ORANGE, GREEN, PURPLE, "#1d8f96", "#d46fb0", "#8a6d3b", "#8bb8e0")

# By Nsight Compute's names: what the warp waits for, and its colour.
_STALLS = {
    "selected": ("nothing: it issues", GREEN),
    "not_selected": ("its turn", "#9fd4b6"),
    "wait": ("a fixed latency", GREY),
    "long_scoreboard": ("global memory or an mbarrier", BLUE),
    "lg_throttle": ("room in the global queue", "#8bb8e0"),
    "short_scoreboard": ("shared memory or a special function", ORANGE),
    "mio_throttle": ("room in the load/store queue", "#f0c27f"),
    "math_pipe_throttle": ("a busy pipe", "#1d8f96"),
    "gmma": ("room in the WGMMA queue", PURPLE),
    "dispatch_stall": ("registers that a WGMMA is using", "#7fc6cb"),
    "barrier": ("a barrier, or a WGMMA's result", RED),
    "membar": ("a memory barrier", "#e4958c"),
    "branch_resolving": ("a branch", "#8a6d3b"),
    "no_instruction": ("code", "#d46fb0"),
    "imc_miss": ("a constant", "#b5a642"),
    "drain": ("its last stores", "#566573"),
    "sleeping": ("a sleep to end, or registers", "#c4b0dd"),
}


def stall_meaning(reason: str) -> str:
    return _STALLS.get(reason, (reason, GREY))[0]


def stall_colour(reason: str) -> str:
    return _STALLS.get(reason, (reason, GREY))[1]


def scaled(value: float, unit: str) -> str:
    """1234 B as 1.23 kB."""
    for prefix in ("", "k", "M", "G"):
        if value < 999.5:
            return f"{value:.3g} {prefix}{unit}"
        value /= 1000
    return f"{value:.3g} T{unit}" if value < 999.5 else f"{value:,.0f} T{unit}"


def duration(nanoseconds: float) -> str:
    return f"{nanoseconds / 1e3:.2f} µs" if nanoseconds < 1e6 else f"{nanoseconds / 1e6:,.3f} ms"


def energy(joules: float | None) -> str:
    if joules is None:
        return ""
    for prefix, size in (("n", 1e-9), ("µ", 1e-6), ("m", 1e-3)):
        if joules < 999.5 * size:
            return f"{joules / size:.3g} {prefix}J"
    return scaled(joules, "J")


def power(watts: float | None) -> str:
    return "" if watts is None else f"{watts:,.{int(watts < 10)}f} W"


def change(before: float, after: float) -> str:
    return f"{after / before - 1:+.1%}" if before else "from 0" if after else "+0.0%"


def dimensions(sizes: list[int]) -> str:
    """[4, 2, 1] as 4×2."""
    return "×".join(map(str, sizes)).removesuffix("×1").removesuffix("×1")


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}" + ("" if count == 1 else "es" if noun.endswith("ch") else "s")


def counted_work(launches: int, transfers: int) -> str:
    parts = [counted(launches, "launch")] if launches or not transfers else []
    if transfers:
        parts.append(f"{transfers:,} {'copy or memset' if transfers == 1 else 'copies and memsets'}")
    return ", ".join(parts)


def incomplete_mark(failed_launches: int, is_partial: bool = False, unfinished: int = 0) -> str:
    """A sweep's job may fail as a whole, with no launch to blame."""
    causes = [f"{counted(failed_launches, 'launch')} failed"] if failed_launches else []
    if is_partial:
        causes.append("partial results of an interrupted run" + (f", {unfinished:,} not run" if unfinished else ""))
    return f"incomplete: {'; '.join(causes)}" if causes else "incomplete"


def total_mark(total: Total) -> str:
    """Empty for one that is complete."""
    return "" if total.complete else incomplete_mark(total.failed, total.partial, total.unfinished)
