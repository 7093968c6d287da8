"""A caller's arrays on the GPU, and the caller's stream: PyTorch's, or any library's by DLPack."""

import ctypes
import sys
from typing import Any

from gen.errors import SpecError
from gen.verify.kernel.fitting import View, compact_strides

ON_CUDA = 2, 13  # DLPack's kinds of device: its memory, and managed memory
LEGACY_STREAM = 1  # what DLPack calls the default stream
KINDS = {0: "int{}", 1: "uint{}", 2: "float{}", 4: "bfloat{}", 5: "complex{}", 6: "bool"}
KINDS |= {10: "float8_e4m3fn", 12: "float8_e5m2"}


class _Tensor(ctypes.Structure):
    """DLPack's DLTensor."""

    _fields_ = (
        ("data", ctypes.c_uint64),
        ("device", ctypes.c_int32 * 2),
        ("rank", ctypes.c_int32),
        ("kind", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    )


_opened = ctypes.PYFUNCTYPE(ctypes.POINTER(_Tensor), ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def is_pytorch(array: Any) -> bool:
    """Its own methods are several times quicker than its DLPack."""
    return (torch := sys.modules.get("torch")) is not None and isinstance(array, torch.Tensor)


def view_of(name: str, array: Any, stream: int) -> tuple[View, int]:
    """With its address. By DLPack, the array's library makes the stream wait until it is ready."""
    if is_pytorch(array):
        if array.is_cuda:
            view = View(array.shape, array.stride(), array.dtype, array.get_device())
            return view, array.data_ptr()
    elif array.__dlpack_device__()[0] in ON_CUDA:
        capsule = array.__dlpack__(stream=stream or LEGACY_STREAM)
        it = _opened(capsule, b"dltensor").contents
        shape = tuple(it.shape[: it.rank])
        strides = tuple(it.strides[: it.rank]) if it.strides else compact_strides(shape)
        dtype = KINDS.get(it.kind, f"DLPack's type {it.kind}").format(it.bits)
        dtype += f" x {it.lanes}" if it.lanes > 1 else ""
        return View(shape, strides, dtype, it.device[1]), it.data + it.byte_offset
    raise SpecError(f"{name} is not on an NVIDIA GPU")


def stream_of(stream: Any, array: Any) -> int:
    """The handle of a stream; or with None, of the current one in the array's library."""
    if stream is None and is_pytorch(array) and array.is_cuda:
        # The public current_stream() costs as much as the launch.
        return int(sys.modules["torch"]._C._cuda_getCurrentRawStream(array.get_device()))
    if stream is None and (cupy := sys.modules.get("cupy")) and isinstance(array, cupy.ndarray):
        stream = cupy.cuda.get_current_stream()
    handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream)) or 0
    if not isinstance(handle, int) or not 0 <= handle < 1 << 64:
        raise SpecError("'stream' takes a stream of PyTorch or CuPy, or its handle as an integer")
    return handle
