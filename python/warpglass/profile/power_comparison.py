"""Sets a simulated run's power and clock beside the board's, where the profile repeats that run's launches."""

import numpy as np

from warpglass.errors import InputError
from warpglass.profile.chart import plain
from warpglass.profile.launches import Launches, read_launches
from warpglass.profile.power import PowerFile
from warpglass.profile.recording import Recording
from warpglass.result_parts import Document

# A longer pause ends a stretch of repetitions.
_LONGEST_PAUSE_NS = 50e6
# The governor and the energy counter lag behind a load.
_SETTLING_SHARE = 1 / 3
_LEAST_BUSY_SHARE = 0.8


def _longest_stretch(launches: Launches, run: Document) -> Launches:
    """Of launches with the simulated kernels' names and grids."""
    wanted = {(kernel["name"], ",".join(map(str, kernel["grid"]))) for kernel in run["kernels"]}
    launches = launches.where(np.array([(k.name, k.grid) in wanted for k in launches.kernels], bool)[launches.kernel])
    if not len(launches.start):
        raise InputError("the profile has no launch with the name and grid of a simulated kernel")
    stretch = np.cumsum(np.append(False, launches.start[1:] - launches.end[:-1] > _LONGEST_PAUSE_NS))
    return launches.where(stretch == np.argmax(np.bincount(stretch, launches.end - launches.start)))


def compare_power(recording: Recording, run: Document) -> list[str]:
    """Lines of a table. Raises InputError if the two cannot be compared."""
    total = run["total"]
    if "power_w" not in total:
        raise InputError("the results have no power; simulate again with this version")
    power = PowerFile(recording.power[0])
    stretch = _longest_stretch(read_launches(recording.launches_folder), run)
    uuid = stretch.kernels[stretch.kernel[0]].device_uuid
    board = next((board for board in power.boards if board.facts.uuid == uuid), None)
    if board is None:
        raise InputError("the profile has no power of the GPU that ran those launches")
    stretch = stretch.on_device(uuid)
    first, end = int(stretch.start[0]), int(stretch.end.max())
    start = first + int(_SETTLING_SHARE * (end - first))
    measured = board.between(start - power.wall_minus_steady, end - power.wall_minus_steady)
    rows = [
        ("Power, W", measured.watts, total["power_w"]),
        ("SM clock, MHz", measured.mhz, 1e3 * total["cycles"] / total["kernel_time_ns"]),
    ]
    lines = [
        plain(f"{board.facts.name}, over the last {(end - start) / 1e9:.1f} s of {len(stretch.start):,} launches"),
        f"{'':36}{'Measured':>10}{'Simulated':>11}{'Error':>13}",
        *(f"{name:36}{real:10.1f}{model:11.1f}{model / real - 1:+13.1%}" for name, real, model in rows if real > 0),
        f"{'Temperature, °C':36}{measured.celsius:10.1f}  not modelled",
    ]
    busy, simulated_busy = (
        (stretch.end - stretch.start).sum() / (end - first),
        total["kernel_time_ns"] / total["time_ns"],
    )
    if busy < _LEAST_BUSY_SHARE * simulated_busy:
        lines.append(
            f"These kernels ran for {busy:.0%} of that time, and for {simulated_busy:.0%} in the simulation; "
            "the board's power includes the rest."
        )
    if not run.get("sustained"):
        lines.append(
            "The simulation is of one repetition at the full clock; add --sustained to compare like with like."
        )
    return lines
