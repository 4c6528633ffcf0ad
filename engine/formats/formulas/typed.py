"""Typed formulas: from text to clauses that have the same count, and back."""

import re
from collections.abc import Sequence
from typing import Literal

from tallyscope.engine.core.counts import plural
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.formats.formulas.dimacs import HEADER, dimacs_text, read_dimacs
from tallyscope.engine.formats.formulas.expressions import (
    MAX_TYPED_CHARACTERS,
    Atom,
    Expression,
    check_typed_length,
    names_in,
    parse_expression,
    written_name,
)
from tallyscope.engine.formats.formulas.products import NOTE, spelt_out
from tallyscope.engine.formats.reading import FORMATS, Format, Reading
from tallyscope.engine.instances.formula import Formula

Form = Literal["cnf", "dnf"]
_JOINTS = {"cnf": ("and", "or"), "dnf": ("or", "and")}
_SIGNS = {"and": " ∧ ", "or": " ∨ "}
_TRUTH = {"1": True, "true": True, "0": False, "false": False}
_DECLARATION = re.compile(r"^[ \t]*(?:variables|vars)[ \t]*:(.*)", re.IGNORECASE | re.MULTILINE)
# As in "Input: $\phi =" or "f(a, b) :=".
_LEAD_IN = re.compile(
    r"\A((?:\s|#.*\n)*+)((?:\w++:(?!=))?[\s$]*+"
    r"(?:(?:\\\w++|[fFφΦϕψΨ]|phi|formula)(?:\([\w, ]*\))?\s*:?=(?![=>]|\s*(?:[01]|true|false)\b))?)"
)
_BARE_CLAUSES = re.compile(r"(?:\s*+(?:c .*+|(?:-?[1-9][0-9]*+[ \t]++)++0\b))++\s*+")


def read_formula(text: str, prefer: Form | None = None) -> Reading:
    """Typed text or DIMACS. `prefer` settles a formula, such as a ∨ b, that is both a CNF and a DNF."""
    if HEADER.search(text) or (_BARE_CLAUSES.fullmatch(text) and text.rstrip().endswith("0")):
        return read_dimacs(text, prefer or "cnf")
    expression, numbers, notes = _parse(text)
    outer: Form = "dnf" if (expression.operator == "or") != expression.bracketed else "cnf"
    for form in (prefer or (outer if expression.parts else "cnf"), "cnf", "dnf"):
        if formula := _in_form(expression, form, numbers, text):
            return Reading(formula, notes, f"a {form.upper()} on {plural(len(numbers), 'variable')}")
    note = "It is neither a CNF nor a DNF, so it is reduced to a CNF with the same count."
    return Reading(
        _with_gates(expression, numbers, text),
        (*notes, note),
        f"a formula on {plural(len(numbers), 'variable')}",
    )


def in_form(formula: Formula, form: Form) -> Formula:
    """A typed formula can always be had as a CNF, and sometimes as a DNF."""
    if formula.text is None or formula.form == form:
        return formula
    expression, numbers, _ = _parse(formula.text)
    found = _in_form(expression, form, numbers, formula.text)
    return found or (_with_gates(expression, numbers, formula.text) if form == "cnf" else formula)


def formula_text(formula: Formula) -> str:
    """Text that read_formula turns back into this formula: DIMACS, if it has more than can be typed."""
    if formula.text is not None:
        return formula.text
    if formula.weights or formula.shown is not None or formula.multiplier != 1:
        return dimacs_text(formula)
    names = [formula.name(number) for number in range(1, formula.size + 1)]
    written = ["", *map(written_name, names)]
    outer, inner = _JOINTS[formula.form]

    def bracket(literals: Sequence[int], sign: str, empty: str) -> str:
        return f"({sign.join(('¬' if each < 0 else '') + written[abs(each)] for each in literals) or empty})"

    empties = {"and": "true", "or": "false"}
    parts = [bracket(clause, _SIGNS[inner], empties[inner]) for clause in formula.clauses.lists()]
    parts += [bracket(xor, " ⊕ ", "false") for xor in formula.xors]
    used = [*formula.clauses.items.tolist(), *(literal for xor in formula.xors for literal in xor)]
    implied = _in_order(list(dict.fromkeys(names[abs(literal) - 1] for literal in used)))
    declaration = "" if implied == names else f"variables: {', '.join(written[1:])}\n"
    # The declaration goes last, so that a small editor shows the clauses.
    return (f"{_SIGNS[outer].rstrip()}\n".join(parts) or empties[outer]) + "\n" + declaration


def _text_to_export(formula: Formula) -> str:
    text = formula_text(formula)
    if len(text) > MAX_TYPED_CHARACTERS and not HEADER.match(text):
        raise InputError("the formula is too long to be read back as typed text; export it as DIMACS")
    return text


def _parse(text: str) -> tuple[Expression, dict[str, int], tuple[str, ...]]:
    """The expression, whose atoms are now names, each name's number, and notes."""
    check_typed_length(text)

    def blanked(words: str) -> str:
        return re.sub(r".", " ", words)

    declared = [name for line in _DECLARATION.findall(text) for *_, name in names_in(line)]
    text = _DECLARATION.sub(lambda found: blanked(found[0]), text)
    text = _LEAD_IN.sub(lambda found: found[1] + blanked(found[2]), text)
    text = re.sub(r"[.;](?=[\s$]*\Z)(?<!\.\.)", " ", text)
    in_full = spelt_out(text, set(declared))
    expression = _resolved(parse_expression(in_full))
    others = list(dict.fromkeys(expression.atoms()))
    names = dict.fromkeys([*declared, *_in_order(others)])
    notes = () if in_full == text else (NOTE,)
    if primed := next((name for name in others if name.endswith(("'", "′"))), None):
        notes = (f"{primed} is a variable of its own here; write ¬ or ~ for “not”.",)
    return expression, {name: number for number, name in enumerate(names, 1)}, notes


def _resolved(expression: Expression) -> Expression:
    if expression.operator != "atom":
        return Expression(expression.operator, tuple(map(_resolved, expression.parts)), *expression[2:])
    atom: Atom = expression.atom
    if atom.value is not None and atom.value.lower() not in _TRUTH:
        raise atom.error("a variable can equal only 0 or 1; write <-> between two that must agree")
    negated = expression.negated == _TRUTH[(atom.value or "1").lower()]
    if atom.written in ("0", "1"):
        return Expression("and" if _TRUTH[atom.written] != negated else "or")
    if atom.written.isdecimal():
        raise atom.error(
            f"a number is not a variable; write x{atom.written}, or end each DIMACS clause with 0"
        )
    return Expression("atom", (), atom.name, negated, expression.bracketed)


def _in_order(names: list[str]) -> list[str]:
    """By number if they are like x1, x2, …, and otherwise as they came."""
    numbered = [re.fullmatch(r"(\D+)([0-9]{1,9})", name) for name in names]
    if all(numbered) and len({found[1] for found in numbered if found}) == 1:
        return sorted(names, key=lambda name: int(re.sub(r"\D", "", name)))
    return names


def _literal(atom: Expression, numbers: dict[str, int]) -> int:
    return -numbers[atom.atom] if atom.negated else numbers[atom.atom]


def _names(numbers: dict[str, int]) -> dict[int, str]:
    return {number: name for name, number in numbers.items() if name != f"x{number}"}


def _in_form(expression: Expression, form: Form, numbers: dict[str, int], text: str) -> Formula | None:
    outer, inner = _JOINTS[form]
    clauses, xors = [], []
    for clause in expression.operands(outer):
        parity = form == "cnf" and clause.operator == "xor"
        atoms = clause.parts if parity else clause.operands(inner)
        if any(atom.operator != "atom" for atom in atoms):
            return None
        literals = [_literal(atom, numbers) for atom in atoms]
        if parity:
            xors.append((-literals[0] if clause.negated else literals[0], *literals[1:]))
        else:
            clauses.append(literals)
    return Formula.of(form, len(numbers), clauses, xors=tuple(xors), names=_names(numbers), text=text)


def _with_gates(expression: Expression, numbers: dict[str, int], text: str) -> Formula:
    """Tseitin's reduction. Each new variable equals its gate's output, so solutions pair off."""
    clauses: list[list[int]] = []
    size = len(numbers)

    def output(node: Expression) -> int:
        nonlocal size
        if node.operator == "atom":
            return _literal(node, numbers)
        inputs = [output(part) for part in node.parts]
        if node.operator == "xor":
            odd = inputs[0]
            for other in inputs[1:]:
                size += 1
                clauses.extend([a * odd, b * other, -a * b * size] for a in (1, -1) for b in (1, -1))
                odd = size
            return -odd if node.negated else odd
        size += 1
        sign = 1 if node.operator == "or" else -1
        clauses.append([-sign * size, *(sign * each for each in inputs)])
        clauses.extend([sign * size, -sign * each] for each in inputs)
        return size

    for clause in expression.operands("and"):
        clauses.append([output(part) for part in clause.operands("or")])
    shown = tuple(numbers.values())
    return Formula.of("cnf", size, clauses, names=_names(numbers), shown=shown, gates=True, text=text)


def _looks_typed(text: str) -> bool:
    return bool(re.match(r"\s*+[(¬~!$][^\n]{0,200}?([∧∨&|]|\\(vee|wedge|lor|land)|\b(and|or)\b)", text))


FORMATS.add(
    Format(
        "formula",
        "a typed formula",
        70,
        (".formula", ".tex"),
        _looks_typed,
        read_formula,
        write={Formula: _text_to_export},
    )
)
