"""`tilegen vectors`"""

from argparse import Namespace
from pathlib import Path

from gen.cli.check import print_report
from gen.cli.output import refuse_to_replace, write
from gen.cli.sweep import one_variant
from gen.cli.terminal import say
from gen.errors import SpecError, plural, unknown
from gen.model import Layout, layout_on, load_spec
from gen.passes import expand
from gen.source import Library
from gen.verify import vectors


def run(args: Namespace, library: Library) -> int:
    """Write the test vectors of one variant into a folder; or none, if its check is not ok."""
    spec, selection = load_spec(library, args.spec), one_variant(args, library)
    if isinstance(spec, Layout):
        layout, fields = layout_on(library, selection.target, spec).split(selection.params)
        for name in fields:
            raise SpecError(
                f"vectors chooses the fields: {unknown('parameter', name, layout.params)}"
            )
        files = vectors.of_layout(layout)
    else:
        report, files = vectors.of_code(expand(library, spec, selection))
        if not report.ok:
            print_report(report, set())
            return 1
    for name in files:
        refuse_to_replace(Path(args.output, name), library)
    for name, text in files.items():
        write(Path(args.output, name), text)
    say(f"{Path(args.output)}/: {plural(len(files), 'file')}; start at index.json")
    return 0
