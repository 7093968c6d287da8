"""`tilegen migrate`"""

import json
from argparse import Namespace
from pathlib import Path

from gen.cli.folders import entries
from gen.cli.output import write
from gen.cli.terminal import tell
from gen.errors import Problem, SpecError, plural
from gen.source import Library, Ref
from gen.source.rewrite import rewritten


def run(args: Namespace, library: Library) -> int:
    """Rewrite files in the current format: all of them, or none if one has a mistake."""
    paths = [Path(name) for name in args.specs if not Path(name).is_dir()]
    for path in (path for path in paths if not path.exists()):
        raise SpecError(f"cannot find {path}; migrate takes the paths of your own files")
    for folder in (Path(name) for name in args.specs if Path(name).is_dir()):
        paths += [path for path, reason in sorted(entries(folder)) if not reason]
    texts, problems = dict[Path, str](), dict[str, Problem]()
    for path in paths:
        try:
            document = library.open(Ref(str(path.absolute())))
            texts[path] = rewritten(document.sources[0], document.own)
        except SpecError as error:
            problems |= {str(problem): problem for problem in error.problems}
    if problems:
        raise SpecError(problems.values())
    changed = [path for path, text in texts.items() if _save_as_it_was_saved(path, text)]
    for path in changed:
        tell(f"migrated {path}")
    tell(f"{plural(len(changed), 'file')} migrated, {len(texts) - len(changed):,} up to date")
    return 0


def _save_as_it_was_saved(path: Path, text: str) -> bool:
    encoding = json.detect_encoding(raw := path.read_bytes())
    line_end = "\r\n" if "\r\n" in raw.decode(encoding) else "\n"
    is_same = raw.decode(encoding).splitlines() == text.splitlines()
    return not is_same and write(path, text.replace("\n", line_end), encoding)
