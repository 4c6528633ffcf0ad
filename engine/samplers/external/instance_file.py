"""What a command's {file} stands for: the user's own file, or else a copy that their tool reads alike."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from tallyscope.engine.core.errors import InputError
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.formats.formulas.dimacs import dimacs_text
from tallyscope.engine.formats.origins import origin_of
from tallyscope.engine.formats.writing import instance_exports, write_instance
from tallyscope.engine.instances.formula import Formula


def instance_file(problem: Problem, title: str, folder: Path) -> Path:
    """A copy goes in `folder`, in the format of the file that the title names, if that can be written."""
    instance = problem.instance
    if origin := origin_of(instance):
        return origin
    if not instance_exports(instance):
        raise InputError("this problem cannot be written to a file, so the command cannot take {file}")
    suffixes, first_had = [each.suffix for each in instance_exports(instance)], Path(title).suffix.lower()
    path = folder / f"instance{first_had if first_had in suffixes else suffixes[0]}"
    if isinstance(instance, Formula) and path.suffix == f".{instance.form}":
        path.write_bytes(_in_both_dialects(instance).encode())
    else:
        write_instance(problem, path, in_order=True)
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
