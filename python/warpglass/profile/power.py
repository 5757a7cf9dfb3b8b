"""The power file: each board's energy counter, clock and temperature. Times are the host's, in ns."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from cupti_profiler.proto.power_metrics_pb2 import PowerBoard, PowerMetricsTrace

from warpglass.errors import InputError
from warpglass.profile.chart import Curve, Panel
from warpglass.profile.frames import read_frames
from warpglass.profile.gpu_file import Reals
from warpglass.profile.host_panels import HostFile, SampleTable

_LEAST_STEPS = 4
_WATTS_PER_MJ_PER_NS = 1e6


@dataclass(frozen=True)
class PowerReading:
    watts: float
    mhz: float
    celsius: float


@dataclass
class Board:
    facts: PowerBoard
    time: Reals
    millijoules: Reals
    mhz: Reals
    celsius: Reals

    @property
    def limit_watts(self) -> float:
        return self.facts.power_limit_mw / 1e3

    def steps(self) -> tuple[Reals, Reals]:
        """When the energy counter moved, and to what."""
        moved = np.flatnonzero(np.diff(self.millijoules)) + 1
        return self.time[moved], self.millijoules[moved]

    def between(self, start: float, end: float) -> PowerReading:
        """The slope of a line through the counter's steps, which evens out how late each was seen."""
        time, millijoules = self.steps()
        stepped, sampled = (time >= start) & (time <= end), (self.time >= start) & (self.time <= end)
        if np.count_nonzero(stepped) < _LEAST_STEPS:
            raise InputError(
                f"{(end - start) / 1e9:.2f} s are too short for the energy counter; it needs half a second"
            )
        slope = np.polyfit(time[stepped] - start, millijoules[stepped] - millijoules[0], 1)[0]
        return PowerReading(
            float(slope * _WATTS_PER_MJ_PER_NS), float(self.mhz[sampled].mean()), float(self.celsius[sampled].mean())
        )


class PowerFile(HostFile):
    def __init__(self, path: Path) -> None:
        super().__init__()
        table = SampleTable("board", "energy_mj", "sm_clock_mhz", "temperature_c")
        facts: list[PowerBoard] = []
        for frame in read_frames(path, PowerMetricsTrace):
            self.note_clocks(frame)
            table.add(frame.samples)
            facts = [PowerBoard.FromString(board.SerializeToString()) for board in frame.boards]
        columns = table.columns()
        self.boards = [Board(board, *np.delete(columns[:, columns[1] == at], 1, 0)) for at, board in enumerate(facts)]
        self._add_panels()

    def _add_panels(self) -> None:
        limits = {board.limit_watts for board in self.boards} - {0}
        power = Panel("Board power", "W", [], ("limit", limits.pop()) if len(limits) == 1 else None)
        clock, temperature = Panel("SM clock", "MHz", []), Panel("GPU temperature", "°C", [])
        for board in self.boards:
            label = f"{board.facts.name} {board.facts.uuid[:8]}"
            time, millijoules = board.steps()
            watts = np.diff(millijoules) / np.maximum(np.diff(time), 1) * _WATTS_PER_MJ_PER_NS
            power.curves.append(Curve(label, time[1:], watts))
            clock.curves.append(Curve(label, board.time, board.mhz))
            temperature.curves.append(Curve(label, board.time, board.celsius))
        self.panels = [power, clock, temperature]
