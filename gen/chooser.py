"""Follows a spec's `choose`: the variant that suits the numbers of one launch."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from gen.errors import Refused, SpecError
from gen.expand import Listing, Selection
from gen.expand.launch import Launch, choose_launch
from gen.model import Block, Choice
from gen.passes import expand
from gen.source import Library


class Chooser:
    """A rule counts if it holds, and the spec accepts its parameters beside the caller's."""

    def __init__(self, library: Library, block: Block, selection: Selection) -> None:
        self.library, self.block, self.selection = library, block, selection
        self.plain = expand(library, block, selection)  # with no rule; the rules see its names
        self._variants: dict[str, Listing | None] = {"{}": self.plain}
        self.numbers = kernel.numbers if (kernel := self.plain.body.kernel) else []
        if block.choose and not kernel:
            raise SpecError("'choose' tests the numbers of a 'kernel'", block.choose[0].loc)

    def variant(self, rule: Choice) -> Listing | None:
        """None if it is refused. The caller's parameters win, and so do a child's defaults."""
        block, given = self.block, self.selection.params
        own = {name: param.loc for name, param in block.body.params.items()}
        kept = {*given, *(name for name in own if block.is_from_child(own[name], rule.loc))}
        params = {name: value for name, value in rule.params.items() if name not in kept}
        if (key := repr(params)) not in self._variants:
            self._variants[key] = None
            if names := params.keys() & self.numbers:
                raise SpecError(f"no rule can set {min(names)}: it comes at run time", rule.loc)
            try:
                selection = replace(self.selection, params={**params, **given})
                self._variants[key] = expand(self.library, block, selection)
            except Refused:
                return None
            except SpecError as error:
                raise error.within(rule.loc).noting("for this rule", rule.loc) from None
        return self._variants[key]

    def variants(self) -> Iterator[tuple[Choice, Listing]]:
        """Each rule that can count."""
        return ((rule, it) for rule in self.block.choose if (it := self.variant(rule)))

    def choose(self, numbers: Mapping[str, Any]) -> tuple[Listing, Launch]:
        """For these numbers, and the selection's."""
        given = {**self.selection.params, **numbers}
        assert self.plain.memory
        launch = choose_launch(self.plain.memory, given)
        for rule in (rule for rule in self.block.choose if rule.when.holds(launch.scope)):
            with suppress(Refused):
                if (listing := self.variant(rule)) and listing.memory:
                    return listing, choose_launch(listing.memory, given)
        return self.plain, launch
