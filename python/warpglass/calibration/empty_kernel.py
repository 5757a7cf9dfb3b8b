"""A program that launches an empty kernel several times. It needs the driver, but no CUDA toolkit."""

import ctypes
import sys

PTX = b".version 7.0\n.target sm_80\n.address_size 64\n.visible .entry empty() { ret; }\n"
LAUNCHES = 7  # the profiler adds more to later ones


def main() -> None:
    driver = ctypes.CDLL("libcuda.so.1")

    def call(name: str, *arguments: object) -> None:
        if status := driver[name](*arguments):
            sys.exit(f"{name} failed with CUDA error {status}")

    context, module, kernel = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p()
    call("cuInit", 0)
    call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
    call("cuCtxSetCurrent", context)
    call("cuModuleLoadData", ctypes.byref(module), PTX)
    call("cuModuleGetFunction", ctypes.byref(kernel), module, b"empty")
    for _ in range(LAUNCHES):
        call("cuLaunchKernel", kernel, 1, 1, 1, 32, 1, 1, 0, None, None, None)
    call("cuCtxSynchronize")


if __name__ == "__main__":
    main()
