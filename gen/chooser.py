"""Follows a spec's `choose`: the variant that suits the numbers of one launch."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any

from gen.errors import Refused, SpecError
from gen.expand import Listing, Selection
from gen.expand.launch import Launch, choose_launch, launch_scope
from gen.model import Block, Choice, Spec
from gen.passes import expand
from gen.source import Library


class Chooser:
    """A rule counts if it holds, and the spec accepts its parameters beside the caller's.

    The rules read the names of `first`: the variant with no rule, or else the first accepted one.
    """

    def __init__(
        self, library: Library, spec: Spec, selection: Selection, follows: bool = True
    ) -> None:
        self.library, self.spec, self.selection = library, spec, selection
        self.rules = spec.choose if follows and isinstance(spec, Block) else []
        self._variants: dict[str, Listing | Refused] = {}
        self.variant = cache(self._variant)
        accepted = self._accepted({}) or next((it for _, it in self.variants()), None)
        self.first = accepted or self.plain
        if self.rules and not self.first.memory:
            raise SpecError("'choose' tests the numbers of a 'kernel'", self.rules[0].loc)

    @property
    def plain(self) -> Listing:
        """The variant with no rule. Raises its refusal."""
        if isinstance(found := self._variants["{}"], Refused):
            raise found.with_traceback(None)
        return found

    def on_card(self, multiprocessors: int) -> "Chooser":
        target = self.first.target
        if target.facts.get("multiprocessors") == multiprocessors:
            return self
        target = replace(target, facts=target.facts | {"multiprocessors": multiprocessors})
        selection = replace(self.selection, target=target)
        return Chooser(self.library, self.spec, selection, bool(self.rules))

    def _accepted(self, params: dict[str, Any]) -> Listing | None:
        if (key := repr(params)) not in self._variants:
            selection = replace(self.selection, params={**params, **self.selection.params})
            try:
                self._variants[key] = expand(self.library, self.spec, selection)
            except Refused as refusal:
                self._variants[key] = refusal
        return None if isinstance(found := self._variants[key], Refused) else found

    def _variant(self, rule: Choice) -> Listing | None:
        """None if it is refused. The caller's parameters win, and so do a child's defaults."""
        block = self.spec
        assert isinstance(block, Block)
        params = {n: value for n, value in rule.params.items() if n not in self.selection.params}
        for param in (block.body.params[name] for name in params.keys() & block.body.params):
            if block.is_from_child(param.default_loc, rule.loc):
                del params[param.name]
            elif block.is_from_child(param.loc, rule.loc) and not param.allows(params[param.name]):
                return None
        try:
            listing = self._accepted(params)
        except SpecError as error:
            raise error.within(rule.loc).noting("for this rule", rule.loc) from None
        if listing and (kernel := listing.body.kernel):
            for name in sorted(params.keys() & kernel.numbers):
                raise SpecError(f"no rule can set {name}: it comes at run time", rule.loc)
        return listing

    def variants(self) -> Iterator[tuple[Choice, Listing]]:
        """Each rule that can count."""
        return ((rule, it) for rule in self.rules if (it := self.variant(rule)))

    def choose(self, numbers: Mapping[str, Any]) -> tuple[Listing, Launch]:
        """For these numbers, and the selection's."""
        given = {**self.selection.params, **numbers}
        assert self.first.memory
        scope = launch_scope(self.first.memory, given)
        for rule in (rule for rule in self.rules if rule.when.holds(scope)):
            with suppress(Refused):
                if (listing := self.variant(rule)) and listing.memory:
                    return listing, choose_launch(listing.memory, given)
        assert self.plain.memory
        return self.plain, choose_launch(self.plain.memory, given)
