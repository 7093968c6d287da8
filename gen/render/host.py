"""A kernel's launch as C, for each variant that `choose` can pick. templates/host.h.j2 lays it out.

It must mean what `Chooser.choose` and `choose_launch` do.
"""

from collections.abc import Callable
from typing import TypeVar

from gen.chooser import Chooser
from gen.errors import SpecError, require_known
from gen.expand import Listing
from gen.lang import Expr, Scope, Text, new_scope, show
from gen.model import MemoryDecl, TensorMap
from gen.model.params import Requirement
from gen.render.c_expr import CannotSay, Dialect, Term, Translation
from gen.render.kernel import signature
from gen.render.layout import Data

T = TypeVar("T")


def for_host(listing: Listing, prefix: str, render: Callable[[Listing], str]) -> Data:
    """The variants, the plain one first; and the rules, each with the number of its own."""
    chooser = Chooser(listing.library, listing.block, listing.selection)
    dialect, picked = Dialect(prefix), list(chooser.variants())
    plain = _Variant(chooser.plain, dialect)
    variants, rules = {_key(chooser.plain): plain}, []
    for rule, variant in picked:
        if (key := _key(variant)) not in variants:
            variants[key] = _Variant(variant, dialect, plain)
        when = plain.names.say(rule.when, Translation.condition)
        rules.append({"when": when, "variant": list(variants).index(key)})
    described = [it.describe() | {"module": render(it.listing)} for it in variants.values()]
    return {"variants": described, "rules": rules, "helpers": dialect.helpers}


def _key(listing: Listing) -> str:
    """Rules that differ only in which defaults they spell out share a variant."""
    return repr((listing.pattern and listing.pattern.name, listing.params))


class _Names:
    """What expressions see: constants, and the terms of what comes at run time."""

    def __init__(self, dialect: Dialect, constants: Scope, terms: dict[str, Term]) -> None:
        self.dialect, self.constants, self.terms = dialect, constants, terms

    def say(self, expr: Expr, how: Callable[[Translation], T]) -> T:
        try:
            return how(Translation(self.dialect, expr, self.constants, self.terms, {}))
        except CannotSay:
            for name in sorted(expr.names):
                require_known("name", name, [*self.terms, *self.constants], expr.loc)
            fix = "at run time it has integers and lists of them, and can only compare a float"
            raise SpecError(f"C cannot say '{expr.source}': {fix}", expr.loc) from None

    def items(self, expr: Expr, least: int = 1, most: int = 1) -> list[str]:
        if not least <= len(items := self.say(expr, Translation.items)) <= most:
            raise SpecError(f"'{expr.source}' cannot have {len(items)} items here", expr.loc)
        return items

    def let(self, name: str, expr: Expr) -> dict[str, str]:
        """The variables of C that it takes, with their values."""
        term = self.say(expr, lambda it: it.term)
        if term.kind == "known":
            self.constants[name] = term.value
            return {}
        items = self.say(expr, Translation.items)
        variables = {f"let{n}_{name}": item for n, item in enumerate(items)}
        self.terms[name] = _list(*variables) if term.kind == "list" else Term(min(variables))
        return variables

    def rules(self, rules: list[Requirement]) -> list[Data]:
        """Those that may refuse a launch."""
        hard = (rule for rule in rules if not rule.warn)
        tests = ((self.say(rule.that, _test), rule.message) for rule in hard)
        return [{"test": test} | self._message(message) for test, message in tests if test]

    def _message(self, message: Text) -> Data:
        """As printf takes it."""
        specifiers, values = [], []
        for node in message.tree.args:
            hole = Expr(message.source, message.loc, node)
            term = self.say(hole, lambda it: it.term)
            if term.kind == "known":
                specifiers.append(show(term.value).replace("%", "%%"))
            else:
                items = [term.code] if term.kind == "real" else self.say(hole, Translation.items)
                specifiers.append(", ".join(["%.20Lg"] * len(items)))
                values += items
        form = message.tree.value.replace("%%", "%%%%")
        return {"format": form % tuple(specifiers), "values": values}


def _test(that: Translation) -> str:
    """Nothing, if it always holds."""
    return "" if that.term.kind == "known" and that.term.value else that.condition()


def _list(*variables: str) -> Term:
    return Term(kind="list", value=list(map(Term, variables)))


class _Variant:
    """One variant's launch. The names in its C are those that the template declares."""

    def __init__(self, listing: Listing, dialect: Dialect, plain: "_Variant | None" = None) -> None:
        assert listing.memory
        self.listing, self.memory, kernel = listing, listing.memory, listing.memory.kernel
        self.names = names = _Names(dialect, dict(self.memory.scope), {})
        if "multiprocessors" not in names.constants:
            names.terms["multiprocessors"] = Term("given->multiprocessors")
        self.numbers: dict[str, str] = {}
        for name in sorted(kernel.numbers, key=lambda name: kernel.args[name].default is None):
            self.numbers[name] = self._number(kernel.args[name], plain or self)
        self.require = names.rules(kernel.require)
        self.lets: dict[str, str] = {}
        for name, expr in kernel.lets.items():
            self.lets |= names.let(name, expr)

    def _number(self, arg: MemoryDecl, plain: "_Variant") -> str:
        """The caller gives those of the plain variant. Any other has its default."""
        is_real = bool(self.memory.format(arg).dtype)
        self.names.terms[arg.name] = Term(f"number_{arg.name}", kind=["number", "real"][is_real])
        if arg.name in plain.memory.kernel.numbers:
            return f"given->arg_{arg.name}"
        if arg.auto and arg.default is None:
            return self.names.items(arg.auto)[0]
        return repr(float(arg.default)) if is_real else self.names.dialect.constant(arg.default)

    def describe(self) -> Data:
        kernel, about = self.memory.kernel, signature(self.listing)
        assert about
        for arg in about["args"]:
            decl = kernel.args[arg["name"]]
            form = self.memory.format(decl)
            arg |= {"bits": form.width, "signed": form.signed, "dtype": form.dtype, "doc": decl.doc}
            arg["shape"] = [self.names.items(extent)[0] for extent in decl.shape.values()]
            arg["stride"] = self.names.items(decl.stride)[0] if decl.stride else ""
            arg |= self._tensor_map(decl.tensor_map, form.width) if decl.tensor_map else {}
        about |= {"numbers": self.numbers, "require": self.require, "lets": self.lets}
        options = {name: show(value) for name, value in self.listing.selection.params.items()}
        return about | {"grid": self.names.items(kernel.grid, 1, 3), "options": options}

    def _tensor_map(self, decl: TensorMap, bits: int) -> Data:
        rank, names = len(self.memory.kernel.args[decl.of.name].shape), self.names
        lengths = {"bounds": rank, "strides": rank - 1, "box": rank}
        terms = {key: _list(*(f"{key}[{n}]" for n in range(lengths[key]))) for key in lengths}
        constants = new_scope({"of": decl.of.name, "bits": bits})
        own = _Names(names.dialect, constants, terms | {"swizzle": Term("swizzle")})
        limits = self.listing.target.tensor_maps
        return {
            "of": decl.of.name,
            "bounds": names.items(decl.bounds, rank, rank) if decl.bounds else None,
            "box": names.items(decl.box, rank, rank),
            "swizzle": names.items(decl.swizzle)[0],
            "require": own.rules(limits.require if limits else []),
        }
