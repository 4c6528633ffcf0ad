"""What a command's {file} stands for: the user's own file, or else a copy that their tool reads alike."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from tallyscope.engine.formats.dimacs import dimacs_text
from tallyscope.engine.formats.origins import origin_of
from tallyscope.engine.formats.writing import instance_exports
from tallyscope.engine.problems.formula import Formula


def instance_file(instance: object, title: str, folder: Path) -> Path:
    """A copy goes in `folder`, in the format of the file that the title names, if that can be written."""
    if origin := origin_of(instance):
        return origin
    exports = instance_exports(instance)
    export = next((each for each in exports if each.suffix == Path(title).suffix.lower()), exports[0])
    is_dimacs = isinstance(instance, Formula) and export.suffix == f".{instance.form}"
    path = folder / f"instance{export.suffix}"
    path.write_bytes((_in_both_dialects(instance) if is_dimacs else export.text()).encode())  # type: ignore[arg-type]
    return path


def _in_both_dialects(formula: Formula) -> str:
    """With `c ind` and `w` lines too, which are all that many samplers know.

    They take `w` as a variable's chance, so each pair of weights is scaled to sum to 1. The law is the same.
    """
    totals = {x: weight + formula.weights[-x] for x, weight in formula.weights.items() if x > 0}
    chances = {x: round(formula.weights[x] / total, 15) if total else 0.0 for x, total in totals.items()}
    weights = chances | {-x: round(1 - chance, 15) if totals[x] else 0.0 for x, chance in chances.items()}
    lines = dimacs_text(replace(formula, weights=weights)).split("\n")
    added = [f"w {x} {np.format_float_positional(chance, trim='0')}" for x, chance in chances.items()]
    if formula.shown is not None:
        added.insert(0, " ".join(map(str, ["c ind", *formula.shown, 0])))
    header = next(at for at, line in enumerate(lines) if line.startswith("p "))
    return "\n".join([*lines[: header + 1], *added, *lines[header + 1 :]])
