"""One variant of a kernel on a GPU, from which launches are made."""

from collections.abc import Mapping

from gen.expand import Listing
from gen.expand.launch import Launch
from gen.gpu.driver import Device, Start
from gen.render.kernel import signature, three
from gen.verify.machine import numbers


class Module:
    """`text` is the listing's file, or another with the same kernel."""

    def __init__(self, device: Device, listing: Listing, text: str) -> None:
        facts = signature(listing)
        assert facts
        assert listing.memory
        self.device, self.memory, self.facts = device, listing.memory, facts
        self.formats = {n: self.memory.format(arg) for n, arg in self.memory.kernel.args.items()}
        self.function = device.load(text, facts["name"], facts["lds_bytes"])

    def starter(self, launch: Launch, addresses: Mapping[str, int], stream: int) -> Start:
        arguments = []
        for name, form in self.formats.items():
            size = self.memory.slots[name].size
            if facts := launch.tensor_maps.get(name):
                arguments.append(self.device.tensor_map(addresses[facts["of"]], form, facts))
            elif name in launch.arrays:
                arguments.append(addresses[name].to_bytes(size, "little"))
            else:
                number = launch.numbers[name]
                bits = int(numbers.encode(form, number)) if form.dtype else int(number)
                arguments.append((bits % (1 << form.width)).to_bytes(size, "little"))
        facts = self.facts | {"grid": three(launch.grid)}
        return self.device.starter(self.function, arguments, facts, stream)
