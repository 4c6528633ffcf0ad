"""`tallyscope list`."""

import argparse
import json
from collections.abc import Callable, Iterable
from typing import Any

from tallyscope.engine.commands.cli import DONE

Entries = list[dict[str, Any]]


def _described(entries: Iterable[Any]) -> Entries:
    return [
        {"name": entry.name, "title": entry.title, "summary": entry.summary}
        | {"parameters": {parameter.name: parameter.default for parameter in entry.parameters}}
        for entry in entries
    ]


def _models() -> Entries:
    from tallyscope.engine.core.problem import MODELS

    return _described(MODELS)


def _samplers() -> Entries:
    from tallyscope.engine.core.sampler import SAMPLERS

    return [
        entry | {"kind": SAMPLERS[entry["name"]].kind.value}
        for entry in _described(each for each in SAMPLERS if each.offered)
    ]


def _methods() -> Entries:
    from tallyscope.engine.core.estimator import METHODS

    return [
        {
            "name": "auto",
            "title": "Automatic",
            "summary": "The exact count where that is quick, else the best estimate.",
        },
        {
            "name": "exact",
            "title": "Exact",
            "summary": "The count itself, with every digit if it is an integer.",
        },
        *_described(METHODS),
    ]


def _formats() -> Entries:
    from tallyscope.engine.formats.reading import FORMATS

    return [
        {"name": each.name, "title": each.title, "summary": " ".join([each.title, *each.suffixes])}
        | {"endings": list(each.suffixes)}
        for each in FORMATS
    ]


def _examples() -> Entries:
    from tallyscope.engine.run.examples import examples

    return [
        {"name": each.name, "title": each.title, "summary": each.summary, "path": str(each.path)}
        for each in examples()
    ]


def _lessons() -> Entries:
    from tallyscope.engine.run.lessons import lessons

    return [
        {"name": each.name, "title": each.title, "summary": each.title, "path": str(each.path)}
        | {"scenes": [str(scene.path) for scene in each.scenes]}
        for each in lessons()
    ]


_KINDS: dict[str, Callable[[], Entries]] = {
    "models": _models,
    "samplers": _samplers,
    "methods": _methods,
    "formats": _formats,
    "examples": _examples,
    "lessons": _lessons,
}


def configure(parser: argparse.ArgumentParser) -> None:
    """Adds the command's options."""
    parser.add_argument("kind", nargs="?", choices=list(_KINDS), help="default: all of them")
    parser.add_argument("--json", action="store_true", help="print a list of objects")


def run(arguments: argparse.Namespace) -> int:
    """Prints the names of one kind, or of every kind."""
    found = {kind: _KINDS[kind]() for kind in ([arguments.kind] if arguments.kind else _KINDS)}
    if arguments.json:
        print(json.dumps(found.get(arguments.kind, found)))
        return DONE
    for kind, entries in found.items():
        print(f"{kind.capitalize()}:")
        width = max((len(entry["name"]) for entry in entries), default=0)
        for entry in entries:
            settings = ", ".join(entry.get("parameters", ()))
            print(f"  {entry['name']:{width}}  {entry['summary']}{f' [{settings}]' if settings else ''}")
    return DONE
