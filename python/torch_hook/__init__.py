"""Captures chosen layers of a PyTorch model, under `warpglass capture` or scripts/run.sh.

Importing this switches capturing off outside the hooked layers. Activity is logged at level DEBUG.
"""

from torch_hook.by_pattern import hook_requested_layers
from torch_hook.hooks import Hooks, capture_region, hook_nvbit_to_layer, hook_nvtx
from torch_hook.library import tracer
from torch_hook.wrapper import TorchModelHookWrapper

__all__ = ["Hooks", "TorchModelHookWrapper", "capture_region", "hook_nvbit_to_layer", "hook_nvtx"]

tracer().expect_hooks()
hook_requested_layers()
