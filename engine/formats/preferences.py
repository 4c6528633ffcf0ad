"""Preference lists: one line a person, best choice first, as in "a: x z y"."""

import re

from tallyscope.engine.base.arrays import Rows
from tallyscope.engine.base.counts import listing
from tallyscope.engine.base.errors import InputError
from tallyscope.engine.formats.cells import quoted, skipped_titles
from tallyscope.engine.formats.reading import FORMATS, LINES, SEPARATORS, Format, Reading, by_suffix_alone
from tallyscope.engine.problems.instances import MAX_PEOPLE, Preferences

_PERSON = re.compile(r'\s*+(?:"((?:[^"]|"")+)"\s*|([^:"]+)):(.*)')
_CHOICE = re.compile(r'"((?:[^"]|"")+)"|([^\s,;>]+)')


def read_preferences(text: str) -> Reading:
    written, lines, titles = _people(text)
    lists = {person: _choices(rest, written, lines[person]) for person, rest in written.items()}
    sides = _sides(lists, lines)
    first, second = (tuple(person for person in sides if sides[person] == side) for side in (0, 1))
    if max(len(first), len(second)) > MAX_PEOPLE:
        raise InputError(f"each side may have at most {MAX_PEOPLE:,} people")
    places = {person: place for side in (first, second) for place, person in enumerate(side)}
    rows = (
        Rows.of([places[other] for other in lists[person]] for person in side) for side in (first, second)
    )
    note = f"The first side is {listing(list(first))}."
    return Reading(Preferences(first, second, *rows), (*skipped_titles(titles), note))


def preferences_text(preferences: Preferences) -> str:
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
        written[person], lines[person] = re.split(r"\s#\s", found[3])[0], line
        if len(written) > 2 * MAX_PEOPLE:
            raise InputError(f"each side may have at most {MAX_PEOPLE:,} people")
    if not written:
        raise InputError("no line has a name, a colon and the choices, as in “a: x z y”")
    return written, lines, titles


def _choices(text: str, people: dict[str, str], line: int) -> list[str]:
    choices = [name.strip() for name in re.split(r"[,;>\t]", text) if name.strip()]
    if not all(name in people for name in choices):
        choices = [bare or inside.replace('""', '"') for inside, bare in _CHOICE.findall(text)]
    for name in choices:
        if name not in people:
            cause = "ties are not supported" if name[0] in "([{=" else f"{name} has no line of their own"
            raise InputError(cause, line=line)
    if len(set(choices)) < len(choices):
        raise InputError("this list names someone twice", line=line)
    return choices


def _sides(lists: dict[str, list[str]], lines: dict[str, int]) -> dict[str, int]:
    """Each person's side. Someone whom the lists leave out is on the side of the line above."""
    linked = {person: list(choices) for person, choices in lists.items()}
    for person, choices in lists.items():
        for other in choices:
            linked[other].append(person)
    sides: dict[str, int] = {}
    above = 0
    for start in lists:
        waiting = [] if start in sides else [start]
        above = sides.setdefault(start, 0 if linked[start] else above)
        for person in waiting:
            for other in linked[person]:
                if other not in sides:
                    sides[other] = 1 - sides[person]
                    waiting.append(other)
                elif sides[other] == sides[person]:
                    cause = f"{person} and {other} are on the same side, so neither can choose the other"
                    raise InputError(cause, line=lines[person if other in lists[person] else other])
    return {person: sides[person] for person in lists}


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
