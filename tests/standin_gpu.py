"""Stands in for NVIDIA's driver, in the host's memory. A test gives it the kernel, in numpy."""

import ctypes
from types import SimpleNamespace

import ml_dtypes
import numpy as np


def view(address, dtype, shape, strides=None):
    """`shape` has the slowest index first, as numpy does."""
    size = np.dtype(dtype).itemsize * int(np.prod(shape))
    size = int(np.dot(shape, strides)) if strides else size
    return np.ndarray(shape, dtype, (ctypes.c_char * size).from_address(address), 0, strides)


class StandIn:
    def __init__(self, driver):
        self.driver, self.kernel, self.milliseconds = driver, None, lambda: 60
        self.memory, self.maps, self.ptx, self.config = {}, [], "", None
        self.status, self.launches = driver.CUresult.CUDA_SUCCESS, 0

    multiprocessors, version, loads = 4, 13000, 0

    def install(self, monkeypatch):
        names = "Init DeviceGet DevicePrimaryCtxRetain CtxSetCurrent StreamCreate EventCreate"
        names += " ModuleUnload ModuleGetFunction FuncSetAttribute EventRecord"
        names += " CtxPushCurrent CtxPopCurrent"
        calls = {f"cu{name}": lambda *_: 1 for name in names.split()}
        calls |= {name: getattr(self, name) for name in dir(self) if name.startswith("cu")}
        for name, call in calls.items():
            monkeypatch.setattr(self.driver, name, lambda *a, call=call: self._answer(call(*a)))

    def _answer(self, result):
        return self.status, result

    def cuDeviceGetName(self, *_):
        return b"Stand-in\0\0"

    def cuDeviceGetAttribute(self, *_):
        return self.multiprocessors

    def cuDriverGetVersion(self):
        return self.version

    def cuStreamQuery(self, _):
        pass

    cuEventQuery = cuStreamQuery

    def cuEventElapsedTime(self, *_):
        launches, self.launches = self.launches, 0
        return launches * self.milliseconds()

    def cuModuleLoadDataEx(self, ptx, *_):
        self.ptx, self.loads = ptx.decode(), self.loads + 1

    def cuMemAlloc(self, size):
        data = np.zeros(size, np.uint8)
        self.memory[data.ctypes.data] = data
        return data.ctypes.data

    def cuMemFree(self, address):
        del self.memory[address]

    def cuMemcpyHtoD(self, to, source, size):
        ctypes.memmove(to, source, size)

    cuMemcpyDtoH = cuMemcpyHtoD

    def cuTensorMapEncodeTiled(
        self, kind, rank, address, bounds, strides, box, _, __, swizzle, *___
    ):
        dtype = {"BFLOAT16": ml_dtypes.bfloat16, "FLOAT16": np.float16}[kind.name.split("_")[-1]]
        shape, steps = list(map(int, bounds))[::-1], [2, *map(int, strides)][::-1]
        array, box = view(address, dtype, shape, steps), list(map(int, box))
        self.maps.append(SimpleNamespace(array=array, box=box, swizzle=swizzle.name))
        words = np.full(32, len(self.maps) - 1, np.uint32)
        return SimpleNamespace(getPtr=lambda: words.ctypes.data)

    def cuLaunchKernelEx(self, config, _, pointers, __):
        def argument(n, dtype=np.uint32):
            return int(view(int(view(pointers + 8 * n, np.uint64, (1,))[0]), dtype, (1,))[0])

        self.config, self.launches = config, self.launches + 1
        self.kernel(argument)
