"""`tilegen show`"""

from argparse import Namespace
from dataclasses import replace

from gen.cli.sweep import read_sweep
from gen.cli.terminal import columns, tell
from gen.errors import SpecError, plural, short_path
from gen.expand import Selection, choose_target, every_target
from gen.lang import show
from gen.model import Block, Layout, MemoryDecl, Target, load_spec, load_target
from gen.model.load import known_targets
from gen.passes import expand, expand_suitably
from gen.render import Renderer, costs, printable, shipped_templates
from gen.source import SHIPPED, Library, Ref, own_target_files, shipped

LAYOUT = SHIPPED / "templates/parts/show_layout.j2"


def run(args: Namespace, library: Library) -> int:
    if not args.spec:
        _show_library(library)
        return 0
    chips = {path.stem for path in own_target_files(None)} - shipped("block").keys()
    if args.spec.partition(":")[0] in {*shipped("target"), *chips}:
        _show_target(load_target(library, Ref(args.spec)))
        return 0
    spec = load_spec(library, args.spec)
    tell(f"{spec.name}: {printable(spec.doc)}\n{short_path(spec.path)}")
    sweep = read_sweep(args, library)
    if sweep.size > 1:
        raise SpecError("show takes one variant, not a sweep")
    selection = sweep.variant(0)[0]
    if isinstance(spec, Block):
        _show_block(library, spec, selection)
    else:
        assert isinstance(spec, Layout)
        own = {name: value for name, value in selection.params.items() if name in spec.params}
        chosen = Selection(selection.target, params=own)
        tell(Renderer(library, str(LAYOUT)).description(spec, chosen), end="")
        params = spec.params.values()
        _section("Parameters", [[p.name, show(p.default), p.legal, p.doc] for p in params])
    return 0


def _section(title: str, rows: list[list[str]]) -> None:
    if rows:
        tell(f"\n{title}:\n{columns([[printable(cell) for cell in row] for row in rows])}")


def _show_library(library: Library) -> None:
    specs = [load_spec(library, path) for path in shipped("block").values()]
    _section("Specs", [[s.name, type(s).__name__.lower(), s.doc.split("\n")[0]] for s in specs])
    _section("Targets", [[t.name, t.instruction_set, t.doc] for t in known_targets(library)])
    _section("Templates", [[" ".join(shipped_templates())]])


def _show_target(target: Target) -> None:
    tell(f"{target.name}: {printable(target.doc)}\n{short_path(target.path)}")
    _section("Assembled as", [[" ".join([target.cpu, *target.facts["attributes"]])]])
    _section("Register files", [[name, show(file)] for name, file in target.facts["files"].items()])
    _section("Features", [[name] for name, present in target.features.items() if present])


def _extent(arg: MemoryDecl) -> str:
    if arg.shape:
        return f"[{', '.join(extent.source for extent in arg.shape.values())}]"
    return f"= {arg.auto.source if arg.auto and arg.default is None else arg.default}"


def _kind(arg: MemoryDecl) -> list[str]:
    if arg.tensor_map:
        return ["tensor map", f"of {arg.tensor_map.of.name}"]
    return [arg.type.source if arg.type else "", _extent(arg)]


def _show_block(library: Library, block: Block, selection: Selection) -> None:
    target = choose_target(library, block, selection).target
    params = {**block.body.params, **target.params}.values()
    defaults = {p.name: "auto" if p.auto else show(p.default) for p in params}
    _section("Parameters", [[p.name, defaults[p.name], p.legal, p.doc] for p in params])
    args = block.body.kernel.args.values() if block.body.kernel else ()
    _section("Arguments", [[arg.name, *_kind(arg), arg.doc] for arg in args])

    rows = []
    for pattern in block.patterns.values():
        default = " (default)" if pattern.name == block.default_pattern else ""
        rows.append([pattern.name + default, pattern.doc])
        if pattern.when:
            rows.append(["", f"when {pattern.when.source.strip()}"])
        lengths: dict[str, list[str]] = {}
        for other in every_target(library, block):
            variant = replace(selection, target=other, pattern=pattern.name)
            if found := expand_suitably(library, block, variant):
                case, listing = found
                length = plural(listing.instructions, "instruction")
                length += f" in case {case.name}" if case else ""
                lengths.setdefault(length, []).append(other.name)
        rows += [["", f"{length} on {' '.join(names)}"] for length, names in lengths.items()]
    _section("Patterns", rows)

    if block.patterns:
        listing = expand(library, block, selection)
        assert listing.pattern
        title = f"Registers of {listing.pattern.name} on {target.name}"
        _section(title, [[array.summary] for array in listing.arrays])
        used = costs(listing)
        rows = [
            ["registers", listing.register_summary or "none"],
            ["LDS bytes", f"{used['lds']:,}"],
        ]
        _section(
            "Costs", rows + ([["waves a SIMD", str(used["waves"])]] if "waves" in used else [])
        )
    _section("Cases", [[" ".join(block.cases)]])
