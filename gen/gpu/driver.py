"""The few calls of NVIDIA's driver that a launch needs, through the package cuda-bindings."""

import ctypes
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from gen import limits
from gen.errors import SpecError
from gen.model import Format
from gen.verify.machine import Numbers

Start = Callable[[], object]  # queues one launch
LOG_BYTES = 16_384
OLDEST_DRIVER = 12, 8
MAP_TYPES = {"f16": "FLOAT16", "bf16": "BFLOAT16", "f32": "FLOAT32", "f64": "FLOAT64"}
MAP_TYPES |= {"i32": "INT32", "i64": "INT64"}  # the rest are moved as unsigned


class GpuFault(Exception):
    """A call failed. After a kernel's own fault, so does every later one of this process."""


class TooLong(GpuFault):
    """A launch has met the limit. That may be no fault of the code."""


class Device:
    """One GPU, by its number among those that CUDA_VISIBLE_DEVICES leaves."""

    def __init__(self, number: int, user: str) -> None:
        """`user` is for messages. Its other methods need its `context` to be current."""
        try:
            from cuda.bindings import driver  # optional
        except ImportError:
            needs = "an NVIDIA GPU, and the package cuda-bindings (pip install 'tilegen[gpu]')"
            raise SpecError(f"{user} needs {needs}") from None
        self.api: Any = driver
        try:
            self.call("cuInit", 0)
            major, rest = divmod(self.call("cuDriverGetVersion"), 1000)
            if (major, rest // 10) < OLDEST_DRIVER:
                message = "{} needs a driver for CUDA {}.{} or later".format(user, *OLDEST_DRIVER)
                raise SpecError(f"{message}, and this one is for {major}.{rest // 10}")
            device = self.call("cuDeviceGet", number)
            self.context = self.call("cuDevicePrimaryCtxRetain", device)
        except (GpuFault, RuntimeError, OSError) as error:
            reason = str(error).partition("\n")[0]
            raise SpecError(f"{user} needs an NVIDIA GPU, and found none ({reason})") from None
        self.name: str = self.call("cuDeviceGetName", 256, device).split(b"\0")[0].decode()
        count = driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT
        self.multiprocessors: int = self.call("cuDeviceGetAttribute", count, device)
        self._held: list[tuple[str, Any]] = []  # each with the call that frees it

    def call(self, name: str, *arguments: Any) -> Any:
        status, *results = getattr(self.api, name)(*arguments)
        if status:
            raise GpuFault(f"{name} gives {status.name}")
        return results[0] if results else None

    def __enter__(self) -> None:
        """Its context is current inside, and the caller's again afterwards."""
        self.call("cuCtxPushCurrent", self.context)

    def __exit__(self, *_: object) -> None:
        self.api.cuCtxPopCurrent()

    def load(self, ptx: str, symbol: str, lds_bytes: int = 0) -> Any:
        """The driver assembles it. A fault holds its log."""
        log, option = bytearray(LOG_BYTES), self.api.CUjit_option
        options = [option.CU_JIT_ERROR_LOG_BUFFER, option.CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES]
        try:
            image = ptx.encode() + b"\0"
            module = self.call("cuModuleLoadDataEx", image, 2, options, [log, len(log)])
        except GpuFault as fault:
            said = log.partition(b"\0")[0].decode(errors="replace")
            raise GpuFault(f"{fault}\n{said}".strip()) from None
        self._held.append(("cuModuleUnload", module))
        function = self.call("cuModuleGetFunction", module, symbol.encode())
        most = self.api.CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
        self.call("cuFuncSetAttribute", function, most, lds_bytes)
        return function

    def tensor_map(self, address: int, form: Format, facts: dict[str, Any]) -> bytes:
        api, rank = self.api, len(facts["box"])
        swizzle = f"{facts['swizzle']}B" if facts["swizzle"] else "NONE"
        kind = MAP_TYPES.get(form.name, f"UINT{form.width}")
        built = self.call(
            "cuTensorMapEncodeTiled",
            getattr(api.CUtensorMapDataType, f"CU_TENSOR_MAP_DATA_TYPE_{kind}"),
            rank,
            address,
            list(map(api.cuuint64_t, facts["bounds"])),
            list(map(api.cuuint64_t, facts["strides"] or [0])),
            list(map(api.cuuint32_t, facts["box"])),
            [api.cuuint32_t(1)] * rank,
            api.CUtensorMapInterleave.CU_TENSOR_MAP_INTERLEAVE_NONE,
            getattr(api.CUtensorMapSwizzle, f"CU_TENSOR_MAP_SWIZZLE_{swizzle}"),
            api.CUtensorMapL2promotion.CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
            api.CUtensorMapFloatOOBfill.CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE,
        )
        return ctypes.string_at(built.getPtr(), 128)

    def starter(
        self, function: Any, arguments: Sequence[bytes], launch: dict[str, Any], stream: int
    ) -> Start:
        """`launch` is as the template of that name gives it."""
        api, config = self.api, self.api.CUlaunchConfig()
        config.gridDimX, config.gridDimY, config.gridDimZ = launch["grid"]
        config.blockDimX, config.blockDimY, config.blockDimZ = launch["threads"]
        config.sharedMemBytes, config.hStream = launch["lds_bytes"], api.CUstream(stream)
        if launch.get("starts_early"):
            early = api.CUlaunchAttribute()
            early.id = api.CUlaunchAttributeID.CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION
            early.value.programmaticStreamSerializationAllowed = 1
            config.attrs, config.numAttrs = [early], 1
        values = [ctypes.create_string_buffer(argument) for argument in arguments]
        pointers = (ctypes.c_void_p * len(values))(*map(ctypes.addressof, values))

        def start(values: object = values) -> None:  # they must outlive the pointers to them
            self.call("cuLaunchKernelEx", config, function, ctypes.addressof(pointers), 0)

        return start


class Gpu(Device):
    """The first GPU, with the memory, the stream and the clock of a run."""

    def __init__(self) -> None:
        super().__init__(0, "run")
        self.call("cuCtxSetCurrent", self.context)
        self.stream = int(self.call("cuStreamCreate", 0))
        self.is_usable = True
        self._events = [self.call("cuEventCreate", 0) for _ in range(2)]

    @contextmanager
    def freeing(self) -> Iterator[None]:
        """Whatever is loaded or uploaded inside is gone afterwards."""
        try:
            yield
        finally:
            held, self._held = self._held, []
            # Freeing would wait for a kernel that may never end.
            self.is_usable = not self.api.cuStreamQuery(self.stream)[0]
            for free, handle in held if self.is_usable else ():
                self.call(free, handle)

    def allocate(self, size: int) -> int:
        address = int(self.call("cuMemAlloc", size))
        self._held.append(("cuMemFree", address))
        return address

    def write(self, address: int, data: Numbers) -> None:
        self.call("cuMemcpyHtoD", address, data.ctypes.data, data.nbytes)

    def read(self, address: int, like: Numbers) -> Numbers:
        data = np.empty_like(like)
        self.call("cuMemcpyDtoH", data.ctypes.data, address, data.nbytes)
        return data

    def seconds(self, start: Start, count: int = 1) -> float:
        """For each of `count` launches in a row, by the GPU's own clock."""
        first, last = self._events
        self.call("cuEventRecord", first, self.stream)
        for _ in range(count):
            start()
        self.call("cuEventRecord", last, self.stream)
        deadline = time.monotonic() + limits.LAUNCH_SECONDS
        while self.api.cuEventQuery(last)[0] == self.api.CUresult.CUDA_ERROR_NOT_READY:
            if time.monotonic() > deadline:
                limit = f"a launch is limited to {limits.LAUNCH_SECONDS} s, and this one goes on"
                raise TooLong(f"{limit}; choose smaller sizes with -D, if it does end")
            time.sleep(0.0002)
        return float(self.call("cuEventElapsedTime", first, last)) / 1000 / count
