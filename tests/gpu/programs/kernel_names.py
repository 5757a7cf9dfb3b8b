"""kernel_names.py FILE SCRIPT runs the script, and writes the names of its kernels as torch.profiler sees them."""

import json
import runpy
import sys
from pathlib import Path

import torch

output, *sys.argv = sys.argv[1:]
with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
    runpy.run_path(sys.argv[0], run_name="__main__")
    torch.cuda.synchronize()
events = [event for event in profile.events() if event.device_type == torch.autograd.DeviceType.CUDA]
events.sort(key=lambda event: event.time_range.start)
Path(output).write_text(json.dumps([event.name for event in events if not event.name.startswith(("Memcpy", "Memset"))]))
