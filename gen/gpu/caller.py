"""A PTX kernel as a function of a caller's own arrays."""

import math
from functools import cache, lru_cache
from numbers import Integral, Real
from typing import Any

import numpy as np

from gen.chooser import Chooser
from gen.errors import SpecError, unknown
from gen.expand import Listing
from gen.expand.launch import Launch, choose_launch
from gen.gpu.driver import Device, GpuFault, Start
from gen.gpu.module import Module
from gen.gpu.views import stream_of, view_of
from gen.render import Renderer
from gen.verify.kernel.contract import refuse_strays
from gen.verify.kernel.fitting import Fitting, View
from gen.verify.machine import numbers

ALIGN = 16  # of every array: a tensor map needs it, and `check` tries no less
KEPT = 4096  # launches that are ready, and as many choices of a variant
Arguments = tuple[tuple[str, Any], ...]  # each name, with its view or its number


class Kernel:
    """Call it with arrays and numbers by name, and if you wish a `stream`. It does not wait."""

    def __init__(self, chooser: Chooser) -> None:
        listing = chooser.first
        if listing.target.assembler != "ptxas" or not listing.memory:
            what = f"is for {listing.target.name}" if listing.memory else "has no 'kernel'"
            message = f"only a PTX kernel can be called, and {listing.spec.name} {what}"
            raise SpecError(message, listing.spec.loc)
        if clash := listing.memory.kernel.args.get("stream"):
            raise SpecError("a call takes its own 'stream', so rename this argument", clash.loc)
        self._fitted = cache(Fitting)
        self._chooser, self._listing, self._fitting = chooser, listing, self._fitted(listing)
        self._card, self._module = cache(self._open), cache(self._load)
        self._chosen = lru_cache(KEPT)(self._choose)
        self._ready = lru_cache(KEPT)(self._prepare)

    def __call__(self, *, stream: Any = None, **given: Any) -> None:
        """Launch it. Raises SpecError, and launches nothing, if the arguments do not suit it."""
        arguments, addresses, handle = self._read(given, stream)
        try:
            device, start = self._ready(arguments, addresses, handle)
            with device:
                start()
        except GpuFault as fault:
            raise SpecError(f"on the GPU: {fault}", self._listing.spec.loc) from None

    def params(self, *, stream: Any = None, **given: Any) -> dict[str, Any]:
        """The parameters and the numbers that a call with these arguments has."""
        _, listing, launch = self._chosen(self._read(given, stream)[0])
        return listing.params | launch.numbers

    def _read(self, given: dict[str, Any], stream: Any) -> tuple[Arguments, tuple[int, ...], int]:
        arguments, addresses, handle = [], [], None
        for name, value in given.items():
            if name in self._fitting.arrays and hasattr(value, "__dlpack__"):
                handle = stream_of(stream, value) if handle is None else handle
                value, address = view_of(name, value, handle)
                addresses.append(address)
            elif not isinstance(value, int | float) or name in self._fitting.arrays:
                value = self._as_number(name, value)
            arguments.append((name, value))
        handle = stream_of(stream, None) if handle is None else handle
        return tuple(arguments), tuple(addresses), handle

    def _as_number(self, name: str, value: Any) -> Any:
        """Such as one of numpy's."""
        self._require_known(name)
        if name in self._fitting.arrays or not isinstance(value, Real):
            kind = "an array on the GPU" if name in self._fitting.arrays else "a number"
            raise SpecError(f"{name} takes {kind}, not {type(value).__name__}")
        return int(value) if isinstance(value, Integral) else float(value)

    def _rounded(self, name: str, value: Any) -> Any:
        """As the kernel gets it, so that a rule sees the same."""
        assert self._listing.memory
        form = self._listing.memory.format(self._fitting.kernel.args[name])
        if not form.dtype or not isinstance(value, float):
            return value
        with np.errstate(over="ignore"):
            rounded = float(numbers.decode(form, numbers.encode(form, value)))
        if math.isfinite(value) and not math.isfinite(rounded):
            raise SpecError(f"{name} is {form.name}, which cannot hold {value}")
        return rounded

    def _require_known(self, name: str) -> None:
        if name in self._listing.body.params:
            raise SpecError(f"{name} is a parameter: give it to gen.kernel, in `params`")
        known = [*self._fitting.arrays, *self._fitting.kernel.numbers]
        if name not in known:
            raise SpecError(unknown("argument", name, known) + self._fitting.otherwise(name))

    def _open(self, number: int) -> tuple[Device, Chooser]:
        device = Device(number, "gen.kernel")
        return device, self._chooser.on_card(device.multiprocessors)

    def _load(self, device: Device, listing: Listing) -> Module:
        return Module(device, listing, Renderer(listing.library)(listing))

    def _choose(self, arguments: Arguments) -> tuple[Device, Listing, Launch]:
        fitting, views = self._fitting, {n: it for n, it in arguments if isinstance(it, View)}
        for name, _ in arguments:
            self._require_known(name)
        if missing := [name for name in fitting.arrays if name not in views]:
            raise SpecError(f"{self._listing.spec.name} also needs {', '.join(missing)}")
        if len(cards := {view.device for view in views.values()} or {0}) > 1:
            raise SpecError("the arrays lie on different GPUs")
        fitting.refuse_wrong_types(views)
        given = {**self._chooser.selection.params, **dict(arguments)}
        given |= {n: self._rounded(n, given[n]) for n in fitting.kernel.numbers if n in given}
        device, chooser = self._card(min(cards))
        fitting.refuse_untold(found := fitting.numbers(views, given))
        listing = chooser.choose(found)[0]
        own = self._fitted(listing)  # a rule may change what the kernel takes
        if own.arrays.keys() != views.keys():
            raise SpecError("a rule of 'choose' changes the kernel's arrays", listing.spec.loc)
        own.refuse_wrong_types(views)
        assert listing.memory
        launch = choose_launch(listing.memory, own.numbers(views, given))
        own.refuse_misfits(views, launch, given)
        refuse_strays(listing, launch)
        return device, listing, launch

    def _prepare(
        self, arguments: Arguments, addresses: tuple[int, ...], stream: int
    ) -> tuple[Device, Start]:
        device, listing, launch = self._chosen(arguments)
        names = [name for name, it in arguments if isinstance(it, View)]
        places = dict(zip(names, addresses, strict=True))
        for name in (name for name in names if places[name] % ALIGN):
            raise SpecError(f"{name} must start at a multiple of {ALIGN} bytes")
        with device:
            return device, self._module(device, listing).starter(launch, places, stream)
