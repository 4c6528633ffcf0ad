"""Preference lists: one line a person, best choice first, as in "a: x z y"."""

import re
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows, offsets
from tallyscope.engine.core.counts import listing
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.formats.cells import quoted
from tallyscope.engine.formats.reading import (
    FORMATS,
    LINES,
    SEPARATORS,
    Format,
    Reading,
    by_suffix_alone,
    skipped_titles,
)
from tallyscope.engine.instances.preferences import MAX_PEOPLE, Preferences

_PERSON = re.compile(r'\s*+(?:"((?:[^"]|"")+)"\s*|([^:"]+)):(.*)')
_REMARK = re.compile(r"#(?<=\s#)\s")
_CHOICE = re.compile(r'"((?:[^"]|"")+)"|([^\s,;>]+)')


def read_preferences(text: str) -> Reading:
    """The lists of both sides. Who lists whom decides the sides."""
    written, lines, titles = _people(text)
    places = {person: place for place, person in enumerate(written)}
    lists = [_choices(rest, places, lines[person]) for person, rest in written.items()]
    sides = _sides(lists, lines)
    members = [np.flatnonzero(sides == side) for side in (0, 1)]
    if max(map(len, members)) > MAX_PEOPLE:
        raise InputError(f"each side may have at most {MAX_PEOPLE:,} people")
    names = np.array(list(written), object)
    first, second = (tuple(names[side]) for side in members)
    within_side = np.where(sides, np.cumsum(sides), np.cumsum(1 - sides)).astype(np.int32) - 1
    rows = (_rows([within_side[lists[person]] for person in side]) for side in members)
    note = f"The first side is {listing(list(first))}."
    return Reading(
        Preferences(first, second, *rows), (*skipped_titles(titles), note), "preference lists", "prefs"
    )


def preferences_text(preferences: Preferences) -> str:
    """The lists as text, with an empty line between the sides."""
    first, second = (
        [name if re.fullmatch(r"\w+", name) else quoted(name) for name in side]
        for side in (preferences.first, preferences.second)
    )
    sides = (first, preferences.first_lists, second), (second, preferences.second_lists, first)
    return "\n".join(
        "".join(
            " ".join([f"{person}:", *(others[choice] for choice in choices)]) + "\n"
            for person, choices in zip(people, lists.lists(), strict=True)
        )
        for people, lists, others in sides
    )


def _people(text: str) -> tuple[dict[str, str], dict[str, int], list[int]]:
    written: dict[str, str] = {}
    lines: dict[str, int] = {}
    titles = []
    for line, row in enumerate(text.split("\n"), 1):
        if not row.strip(" \t\r,;") or row.lstrip().startswith(("#", "%")):
            continue
        found = _PERSON.fullmatch(row)
        if not found and not written:
            titles.append(line)
            continue
        if not found:
            raise InputError("expected a name, a colon and the choices, as in “a: x z y”", line=line)
        person = (found[1] or found[2]).replace('""', '"').strip()
        if person in written:
            raise InputError(f"{person} already has a list, on line {lines[person]}", line=line)
        written[person], lines[person] = _REMARK.split(found[3])[0], line
        if len(written) > 2 * MAX_PEOPLE:
            raise InputError(f"each side may have at most {MAX_PEOPLE:,} people")
    if not written:
        raise InputError("no line has a name, a colon and the choices, as in “a: x z y”")
    return written, lines, titles


def _choices(text: str, places: dict[str, int], line: int) -> Array:
    for names in _splittings(text):
        with suppress(KeyError):
            choices = np.fromiter(map(places.__getitem__, names), np.int32, len(names))
            if len(set(names)) < len(names):
                raise InputError("this list names someone twice", line=line)
            return choices
    name = next(name for name in names if name not in places)
    cause = "ties are not supported" if name[0] in "([{=" else f"{name} has no line of their own"
    raise InputError(cause, line=line)


def _splittings(text: str) -> Iterator[list[str]]:
    """The ways to part a list: at marks, so that names may have spaces, and then at spaces too."""
    marked = text.replace(";", ",").replace(">", ",").replace("\t", ",")
    yield list(filter(None, map(str.strip, marked.split(","))))
    if '"' in text:
        yield [bare or inside.replace('""', '"') for inside, bare in _CHOICE.findall(text)]
    else:
        yield marked.replace(",", " ").split()


def _sides(lists: list[Array], lines: dict[str, int]) -> Array:
    """Each person's side, 0 or 1. Someone whom the lists leave out is on the side of the line above."""
    linked = np.zeros((len(lists), len(lists)), bool)
    for person, choices in enumerate(lists):
        linked[person, choices] = True
    linked |= linked.T
    sides = np.full(len(lists), -1)
    for start in range(len(lists)):
        if sides[start] < 0:
            reached = np.array([start])
            side = sides[start - 1] if start and not linked[start].any() else 0
            while len(reached):
                sides[reached], side = side, 1 - side
                reached = np.flatnonzero(linked[reached].any(axis=0) & (sides < 0))
    names = list(lines)
    for person, choices in enumerate(lists):
        for other in choices[sides[choices] == sides[person]]:
            pair = f"{names[person]} and {names[other]}"
            cause = f"{pair} are on the same side, so neither can choose the other"
            raise InputError(cause, line=lines[names[person]])
    return sides


def _rows(lists: list[Array]) -> Rows:
    return Rows(offsets(list(map(len, lists))), np.concatenate([np.empty(0, np.int32), *lists]))


FORMATS.add(
    Format(
        "prefs",
        "preference lists",
        60,
        (".prefs",),
        by_suffix_alone,
        read_preferences,
        write={Preferences: preferences_text},
        ceilings=(LINES._replace(most=100_000), SEPARATORS),
    )
)
