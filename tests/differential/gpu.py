"""Runs a built family on the GPU through the driver, and adds its answers to the family's record."""

import ctypes
import hashlib
import json
from ctypes import byref, c_int, c_size_t, c_uint32, c_uint64, c_void_p

from .operands import INPUT

STACK_BYTES = 1024


def digest(data):
    return hashlib.sha256(data).hexdigest()[:16]


def array(kind, values):
    return (kind * max(len(values), 1))(*values)


class Gpu:
    def __init__(self):
        self.driver = ctypes.CDLL("libcuda.so.1")
        context, name = c_void_p(), ctypes.create_string_buffer(100)
        self.call("cuInit", 0)
        self.call("cuDevicePrimaryCtxRetain", byref(context), 0)
        self.call("cuCtxSetCurrent", context)
        self.call("cuDeviceGetName", name, len(name), 0)
        self.name = name.value.decode()

    def call(self, function, *arguments):
        if status := getattr(self.driver, function)(*arguments):
            raise RuntimeError(f"{function} gave error {status}")

    def upload(self, data):
        address = c_uint64()
        self.call("cuMemAlloc_v2", byref(address), c_size_t(len(data)))
        self.call("cuMemcpyHtoD_v2", address, data, c_size_t(len(data)))
        return address.value

    def encode(self, fields, address):
        room = ctypes.create_string_buffer(256)
        aligned = c_void_p(ctypes.addressof(room) + 127 & ~127)
        head = [aligned, fields["type"], len(fields["sizes"]), c_void_p(address)]
        head += [array(c_uint64, fields["sizes"]), array(c_uint64, fields["strides"])]
        swizzle = (0, 32, 64, 128).index(fields["swizzle"])
        tail = [array(c_uint32, fields["steps"]), 0, swizzle, 0, fields.get("nan_fill", 0)]
        if "box" in fields:
            self.call("cuTensorMapEncodeTiled", *head, array(c_uint32, fields["box"]), *tail)
        else:
            corners = [array(c_int, fields["lower"]), array(c_int, fields["upper"])]
            self.call("cuTensorMapEncodeIm2col", *head, *corners, fields["channels"], fields["pixels"], *tail)
        return ctypes.string_at(aligned, 128)

    def record(self, path):
        family = json.loads(path.read_text())
        cases, size = family["cases"], family["case_bytes"]
        output = ctypes.create_string_buffer(len(cases) * size)
        source, target = self.upload(INPUT), self.upload(output.raw)
        maps = bytearray(128 * len(cases))
        for index, case in enumerate(cases):
            if fields := case["tensor_map"]:
                address = source + fields["input"] if "input" in fields else target + index * size
                maps[128 * index : 128 * index + 128] = self.encode(fields, address)
        addresses = [source, target, self.upload(bytes(maps))]

        module, kernel, registers = c_void_p(), c_void_p(), c_int()
        self.call("cuModuleLoadData", byref(module), path.with_suffix(".cubin").read_bytes())
        self.call("cuModuleGetFunction", byref(kernel), module, b"cases")
        self.call("cuFuncGetAttribute", byref(registers), 4, kernel)
        values = [c_uint64(value) for value in (*addresses, 0)]
        shape = (family["threads"] // family["block"], len(cases), 1, family["block"], 1, 1, family["shared_bytes"])
        self.call("cuLaunchKernel", kernel, *shape, None, array(c_void_p, list(map(ctypes.addressof, values))), None)
        self.call("cuMemcpyDtoH_v2", output, c_uint64(target), c_size_t(len(output)))

        answers = output.raw
        for index, case in enumerate(cases):
            case["digest"] = digest(answers[index * size : (index + 1) * size])
        family |= {"gpu": self.name, "registers": registers.value, "addresses": addresses, "maps": maps.hex()}
        path.write_text(json.dumps(family | {"input_digest": digest(INPUT)}))
        path.with_suffix(".output").write_bytes(answers)
