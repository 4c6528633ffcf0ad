"""Preference lists as the text of a .prefs file."""

import re

from tallyscope.engine.problems.instances import Preferences


def preferences_text(preferences: Preferences) -> str:
    first, second = (list(map(_written, side)) for side in (preferences.first, preferences.second))
    sides = (first, preferences.first_lists, second), (second, preferences.second_lists, first)
    return "\n".join(
        "".join(
            " ".join([f"{person}:", *(others[other] for other in choices)]) + "\n"
            for person, choices in zip(people, lists.lists(), strict=True)
        )
        for people, lists, others in sides
    )


def _written(name: str) -> str:
    return name if re.fullmatch(r"[\w.'-]+", name) else '"' + name.replace('"', '""') + '"'
