"""Libraries whose kernels have one name, as cuDNN builds them. Various calls load them before any launch."""

import ctypes as c

SOURCE = """.version 8.0
.target sm_90
.address_size 64
.global .u32 variable;
.entry twin(.param .u64 out) { .reg .u64 place; ld.param.u64 place, [out]; st.global.u32 [place], %d; }"""
DYNAMIC_SHARED_BYTES, REGISTERS = 8, 4
driver = c.CDLL("libcuda.so.1")
context, out, number = c.c_void_p(), c.c_void_p(), c.c_int()
first_uses = [
    lambda library, kernel: driver.cuKernelSetAttribute(DYNAMIC_SHARED_BYTES, 1 << 16, kernel, 0),
    lambda library, kernel: driver.cuKernelGetAttribute(c.byref(number), REGISTERS, kernel, 0),
    lambda library, kernel: driver.cuFuncSetAttribute(kernel, DYNAMIC_SHARED_BYTES, 1 << 16),
    lambda library, kernel: driver.cuLibraryGetGlobal(c.byref(c.c_void_p()), None, library, b"variable"),
    lambda library, kernel: driver.cuOccupancyMaxActiveBlocksPerMultiprocessor(c.byref(number), kernel, 32, 0),
    lambda library, kernel: driver.cuKernelGetFunction(c.byref(c.c_void_p()), kernel),
]

assert driver.cuInit(0) == driver.cuDevicePrimaryCtxRetain(c.byref(context), 0) == driver.cuCtxSetCurrent(context) == 0
assert driver.cuMemAlloc_v2(c.byref(out), c.c_size_t(4)) == 0
sources, kernels = [(SOURCE % value).encode() for value in range(1, 2 * len(first_uses) + 1)], []
for source, first_use in zip(sources, first_uses * 2, strict=True):
    library, kernel = c.c_void_p(), c.c_void_p()
    assert driver.cuLibraryLoadData(c.byref(library), source, None, None, 0, None, None, 0) == 0
    assert driver.cuLibraryGetKernel(c.byref(kernel), library, b"twin") == 0
    first_use(library, kernel)
    kernels.append(kernel)
for kernel in kernels:
    assert driver.cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, None, (c.c_void_p * 1)(c.addressof(out)), None) == 0
assert driver.cuCtxSynchronize() == 0
