"""Validates a file against its kind's JSON Schema, and words the errors."""

import json
from collections.abc import Iterator
from functools import cache
from typing import Any

from jsonschema import Draft202012Validator, ValidationError
from referencing import Registry

from gen.errors import Problem, SpecError, require_known, unknown
from gen.source.data import Map, describe, show
from gen.source.folders import SHIPPED

VERSION = 2
KINDS = ("block", "layout", "target", "isa")
TYPE_WORDS = {"object": "a mapping", "array": "a list", "string": "text"}
TYPE_WORDS |= {"integer": "an integer", "number": "a number", "boolean": "true or false"}


def kind_of(data: Map) -> str:
    """Check the two keys that say how to read the rest."""
    version = data.get("version")
    if type(version) is int and version > VERSION:
        message = f"this file is version {version}, and this tilegen reads version {VERSION}"
        raise SpecError(f"{message}; upgrade tilegen", data.locs["version"])
    if isinstance(version, str) and version.isdecimal():
        message = f"quotes make text of the version; write 'version: {version}'"
        raise SpecError(message, data.locs["version"])
    if type(version) is not int or version < 1:
        raise SpecError(f"expected 'version: {VERSION}'", data.locs.get("version", data.loc))
    return str(require_known("kind", data.need("kind", "a spec"), KINDS, data.locs["kind"]))


def validate(data: Map, kind: str) -> list[Problem]:
    """Every way in which a file breaks the schema of its kind."""
    errors = _validators()[f"{kind}.schema.json"].iter_errors(data)
    return [problem for error in errors for problem in _word(error, data)]


@cache
def _validators() -> dict[str, Draft202012Validator]:
    schemas = {p.name: json.loads(p.read_bytes()) for p in (SHIPPED / "schema").glob("*.json")}
    registry: Registry[Any] = Registry().with_contents(schemas.items())
    return {name: Draft202012Validator(each, registry=registry) for name, each in schemas.items()}


def _word(error: ValidationError, root: Map) -> Iterator[Problem]:
    node: Any = root
    loc, name = root.loc, "the file"
    for key in error.absolute_path:
        loc, node = node.locs[key], node[key]
        name = f"'{key}'" if isinstance(key, str) else f"an item of {name}"
    schema: Any = error.schema
    rule: Any = error.validator_value
    if "propertyNames" in error.absolute_schema_path and error.instance is not node:
        message = f"'{error.instance}' cannot be a name here: use {schema['title']}"
        yield Problem(message, node.key_locs[error.instance])
    elif error.validator == "additionalProperties":
        for key in node:
            if key not in schema["properties"]:
                yield Problem(unknown("key", key, schema["properties"]), node.key_locs[key])
    elif error.validator == "required":
        missing = [f"'{key}'" for key in rule if key not in node]
        yield Problem(f"{name} needs {' and '.join(missing)}", loc)
    elif error.validator == "type":
        types = [rule] if isinstance(rule, str) else rule
        wanted = " or ".join(TYPE_WORDS[t] for t in types if t != "null")
        if usual := [key for key in ("bits", "default") if key in schema.get("properties", ())]:
            wanted += f", such as {{{usual[0]}: {show(node)}}}"
        yield Problem(f"{name} must be {wanted}, not {describe(node)}", loc)
    elif error.validator == "enum":
        yield Problem(unknown(f"value for {name}:", node, filter(None, rule)), loc)
    elif error.validator == "pattern":
        yield Problem(f"{name} must be {schema['title']}, not {describe(node)}", loc)
    else:
        yield Problem(f"{name}: {error.message}", loc)
