"""Simulated kernels, or any device's events, inside torch.profiler."""

from warpglass.kineto.device import Device, Event, Kind, current_operator, new_flow, register, unregister
from warpglass.kineto.library import build_library
from warpglass.kineto.simulated_gpu import disable, enable, profile, replay

__all__ = [
    "Device",
    "Event",
    "Kind",
    "build_library",
    "current_operator",
    "disable",
    "enable",
    "new_flow",
    "profile",
    "register",
    "replay",
    "unregister",
]
