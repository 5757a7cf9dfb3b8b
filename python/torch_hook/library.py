"""The library that CUDA_INJECTION64_PATH names, as something in which layers open and close."""

import ctypes
import functools
import itertools
import logging
import os
import threading
from collections.abc import Callable

logger = logging.getLogger("torch_hook")

Close = Callable[[], None]


class Tracer:
    """What stands in when no library is loaded."""

    def __init__(self, missing_because: str | None = None) -> None:
        self._missing_because = missing_because

    def warn_if_missing(self) -> None:
        if self._missing_because:
            logger.warning(
                "torch_hook: nothing will be captured, because %s. Start the program with `warpglass capture`.",
                self._missing_because,
            )
            self._missing_because = None

    def expect_hooks(self) -> None:
        """Switches capturing off until a layer opens, unless the user has chosen otherwise."""

    def open(self, name: str, call: int = 0) -> Close:
        """Captures under `name` until the result is called. Calls are counted by name, unless `call` is given."""
        return lambda: None


class WarpglassTracer(Tracer):
    def __init__(self, library: ctypes.CDLL) -> None:
        super().__init__()
        self._library = library
        library.warpglass_open_layer.restype = ctypes.c_uint64
        library.warpglass_close_layer.restype = None

    def expect_hooks(self) -> None:
        self._library.warpglass_expect_hooks()

    def open(self, name: str, call: int = 0) -> Close:
        layer = self._library.warpglass_open_layer(name.encode(errors="replace"), ctypes.c_uint64(call))
        return functools.partial(self._library.warpglass_close_layer, ctypes.c_uint64(layer))


class SwitchTracer(Tracer):
    """Any library with the three switches of Accel-Sim's tracer. It has one flag, so the nesting is kept here."""

    def __init__(self, library: ctypes.CDLL) -> None:
        super().__init__()
        self._enable = library.enable_nvbit_instrumentation
        self._disable = library.disable_nvbit_instrumentation
        self._set_tag = library.set_nvbit_instrumentation_tag
        self._lock = threading.Lock()
        self._ids = itertools.count()
        self._open: dict[int, bytes] = {}
        self._tags: dict[str, bytes] = {}  # kept, since the library may hold on to a tag's address

    def open(self, name: str, call: int = 0) -> Close:
        with self._lock:
            if not self._open:
                self._enable()
            layer = next(self._ids)
            self._open[layer] = self._tags.setdefault(name, name.encode(errors="replace"))
            self._set_tag(self._open[layer])
        return functools.partial(self._close, layer)

    def _close(self, layer: int) -> None:
        with self._lock:
            del self._open[layer]
            if self._open:
                self._set_tag(next(reversed(self._open.values())))
            else:
                self._disable()


@functools.cache
def tracer() -> Tracer:
    path = os.environ.get("CUDA_INJECTION64_PATH")
    if not path:
        return Tracer("CUDA_INJECTION64_PATH is not set")
    try:
        library = ctypes.CDLL(path)
        return WarpglassTracer(library) if hasattr(library, "warpglass_open_layer") else SwitchTracer(library)
    except (OSError, AttributeError) as error:
        return Tracer(f"the library in CUDA_INJECTION64_PATH cannot be used ({error})")
