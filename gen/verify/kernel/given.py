"""Runs a kernel on a caller's own arrays."""

from collections.abc import Mapping
from math import prod
from typing import Any

import numpy as np

from gen import limits
from gen.errors import SpecError, require_known
from gen.expand import Listing, MemoryArray
from gen.expand.launch import Launch, choose_launch
from gen.verify.kernel.buffers import Buffers
from gen.verify.kernel.fitting import Fitting, View, compact_strides
from gen.verify.kernel.launch import Dispatch
from gen.verify.kernel.run import report_memory, report_run
from gen.verify.kernel.trial import Trial, Watch
from gen.verify.machine import Numbers, numbers
from gen.verify.report import Report


def launch_for(listing: Listing, arrays: Mapping[str, Any]) -> Launch:
    """With the numbers that the arrays tell. One that is given flat, as its bytes, tells none."""
    fitting, views, params = Fitting(listing, is_whole=True), {}, listing.selection.params
    for name, given in arrays.items():
        array = fitting.arrays[require_known("array", name, fitting.arrays)]
        if (values := np.ascontiguousarray(given)).ndim == len(array.shape):
            views[name] = View(values.shape, compact_strides(values.shape), values.dtype)
    assert listing.memory
    launch = choose_launch(listing.memory, fitting.numbers(views, params))
    for name in views:  # a wrong type or size is the better explanation
        _checked(launch.arrays[name], arrays[name], numbers.array_dtype(fitting.formats[name]))
    fitting.refuse_misfits(views, launch, params)
    return launch


def run_on(dispatch: Dispatch, given: Mapping[str, Any], report: Report, *watches: Watch) -> None:
    """An array that is not given starts as zeros. Any of them may change."""
    report.problems += dispatch.problems()
    if report.problems:
        return
    arrays, formats = dispatch.launch.arrays, dispatch.program.listing.isa.format
    types = {
        name: numbers.array_dtype(formats(array.format.name)) for name, array in arrays.items()
    }
    dispatch.refuse_if_large("emulate")
    starts = {name: _zeros(array, types[name]) for name, array in arrays.items()}
    starts |= {name: _checked(arrays[name], values, types[name]) for name, values in given.items()}
    buffers = Buffers(dispatch, 0, {n: it.reshape(-1).view(np.uint8) for n, it in starts.items()})
    buffers.is_free[1:] = True
    if not (trial := Trial(dispatch, buffers, *watches)).run(limits.RUN_IN_ALL):
        raise SpecError(f"emulate is limited to {limits.RUN_IN_ALL:,} instructions in all waves")
    for name, start in starts.items():
        data = buffers.data[buffers.cells(name, np.arange(start.nbytes))]
        report.arrays[name] = data.view(start.dtype).reshape(start.shape)
    report_run(trial, report)
    report_memory(trial, report, has_outputs=False)


def _zeros(array: MemoryArray, dtype: Any) -> Numbers:
    is_whole = dtype.itemsize * prod(array.shape) == array.bytes
    return np.zeros(array.shape[::-1] if is_whole else array.bytes // dtype.itemsize, dtype)


def _checked(array: MemoryArray, given: Any, dtype: Any) -> Numbers:
    """Unsigned integers of its width are taken as its bits."""
    values = np.ascontiguousarray(given)
    if values.dtype not in (dtype, np.dtype(f"u{min(dtype.itemsize, 8)}")):
        message = f"{array.name} holds {array.format.name}"
        raise SpecError(f"{message}, and the array given is {values.dtype}")
    shape = tuple(array.shape[::-1])
    is_shaped = values.ndim == len(shape) and 8 * values.itemsize == array.format.width
    if values.nbytes != array.bytes and values.shape == shape:
        message = f"with its stride of {array.strides[-1]}, {array.name} has {array.bytes:,} bytes"
        raise SpecError(f"{message}; give it flat, and its sizes in `params`")
    if values.nbytes != array.bytes or (is_shaped and values.shape != shape):
        message = f"{array.name} has the shape {shape} in numpy"
        raise SpecError(f"{message}, and the array given {values.shape}")
    return values
