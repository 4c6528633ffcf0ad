"""Boolean expressions as people type them or paste them from LaTeX."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from typing import Any, Literal, NamedTuple

from tallyscope.engine.base.errors import InputError
from tallyscope.engine.formats.cells import quoted, unquoted

MAX_TYPED_CHARACTERS = 1_000_000
MAX_NESTING = 100

_SUBSCRIPT = r"_(\{[\w, ]+\}|\w+)"
_BARS = "\u0304\u0305"
_NAME = "|".join(
    [
        r'"([^"\n]|"")+"',
        rf"(\\(text|math(rm|it|sf|tt))\{{[\w ]+\}}|\\[A-Za-z]+)({_SUBSCRIPT})?",
        rf"\{{\w+\}}{_SUBSCRIPT}",
        r"\w((?<=_)\{[\w, ]+\}|[\w\u0300-\u036f\u0900-\u0dff\u0e31-\u0e4e'′]|[-–.](?=\w)|\[[0-9, ]+\])*",
    ]
)
_QUOTED_VALUE = r'"([^"\n]|"")+"'
_GRAMMAR = rf"""
?start: implication (_IFF implication)*  -> equivalent
?implication: any | any _IMPLIES implication -> implies | any _FOLLOWS any -> follows
?any: odd (_OR odd)*
?odd: every (_XOR every)*
?every: factor (_AND factor)*
?factor: _NOT factor -> negation
    | _OPEN start _CLOSE -> bracketed
    | NAME -> atom | NAME (IS | IS_NOT) VALUE -> atom
    | TRUE -> constant | FALSE -> constant

_IFF.4: /<-+>|<=+>|[↔⇔⟺⟷≡]|(?i:iff|xnor)\b|\\(iff|equiv|([Ll]ongl|[Ll])eftrightarrow)(?![A-Za-z])/
_IMPLIES.3: /-{{1,9}}>|={{1,9}}>|[→⇒⟹⟶⊃]|(?i:implies)\b|\\(to|implies|([Ll]ongr|[Rr])ightarrow)(?![A-Za-z])/
_FOLLOWS.3: /<-+|[←⇐]|\\(gets|impliedby|[Ll]eftarrow)(?![A-Za-z])/
_OR.2: /\|\|?|\\\/|[∨⋁+]|(?i:or)\b|\\(vee|lor)(?![A-Za-z])/
_XOR.2: /[⊕⊻]|(?i:xor)\b|\\(oplus|veebar)(?![A-Za-z])/
_AND.2: /&&?|\/\\|[∧⋀*·⋅]|(?i:and)\b|\\(wedge|land|cdot|&)(?![A-Za-z])/
_NOT.2: /[¬!~∼￢−-]|(?i:not)\b|\\(neg|lnot|sim|bar|overline)(?![A-Za-z])/
TRUE.2: /⊤|(?i:true)\b|\\top\b/
FALSE.2: /⊥|(?i:false)\b|\\bot\b/
IS_NOT.2: /!=|≠|\\neq?(?![A-Za-z])/
IS: /==?/
_OPEN: /[([{{]/
_CLOSE: /[)\]}}]/
NAME.1: /{_NAME}/
VALUE: /{_QUOTED_VALUE}|[-+−]?\w([\w.]|[-–→](?=\w))*|[-+−]/
SPACE.5: /([\s$\u200b]|(#|%|\/\/)[^\n]*|\\(left|right|[bB]igg?[lr]?|q?quad)(?![A-Za-z])|\\[\\,;:! ()[\]])+/
%ignore SPACE
"""
_HINTS = {
    "^": "^ can mean “and” or “xor”; write & or xor",
    "v": "write “or” as |, ∨ or the word or",
    '"': "this quotation mark is never closed",
    ",": "join the parts with & or |, not a comma",
}
_ELLIPSIS = re.compile(r"\\[lc]?dots|…|⋯|\.\.\.")
_LOWERED = str.maketrans("₀₁₂₃₄₅₆₇₈₉", "0123456789")


class Atom(NamedTuple):
    name: str  # in its usual spelling: x_1, x_{1} and x₁ are all x1
    written: str
    value: str | None  # after an equals sign
    line: int
    column: int

    def error(self, cause: str) -> InputError:
        return InputError(cause, line=self.line, column=self.column)


class Expression(NamedTuple):
    """Negations stand on atoms and XORs only. An empty "and" is true, and an empty "or" is false."""

    operator: Literal["atom", "and", "or", "xor"]
    parts: tuple["Expression", ...] = ()
    atom: Any = None
    negated: bool = False
    bracketed: bool = False
    depth: int = 0

    def negation(self) -> "Expression":
        if self.operator in ("atom", "xor"):
            return self._replace(negated=not self.negated)
        parts = tuple(part.negation() for part in self.parts)
        return self._replace(operator="or" if self.operator == "and" else "and", parts=parts)

    def atoms(self) -> Iterator[Any]:
        if self.operator == "atom":
            yield self.atom
        for part in self.parts:
            yield from part.atoms()

    def operands(self, operator: str) -> list["Expression"]:
        """The expression as a list joined by "and" or by "or", however it was bracketed."""
        if self.operator != operator:
            return [self]
        return [operand for part in self.parts for operand in part.operands(operator)]


def joined(operator: Any, parts: list[Expression]) -> Expression:
    depth = 1 + max((part.depth for part in parts), default=0)
    if depth > MAX_NESTING:
        first = next((atom for part in parts for atom in part.atoms()), Atom("", "", None, 1, 1))
        raise first.error(f"operators may be nested at most {MAX_NESTING} deep")
    return Expression(operator, tuple(parts), depth=depth)


def parse_expression(text: str) -> Expression:
    from lark import UnexpectedCharacters, UnexpectedToken

    if len(text) > MAX_TYPED_CHARACTERS:
        raise InputError(f"typed text may have at most {MAX_TYPED_CHARACTERS:,} characters; use DIMACS")
    _check_brackets(text)
    try:
        return _parser().parse(text)
    except UnexpectedCharacters as error:
        cause = _complaint(text[error.pos_in_stream :], error.char, "NAME" in error.allowed)
        raise InputError(cause, line=error.line, column=error.column) from None
    except UnexpectedToken as error:
        token = error.token
        if token.type == "$END":
            cause = "it ends too soon: a variable or value is missing"
            raise InputError(cause, line=token.end_line or 1, column=token.end_column or 1) from None
        cause = _complaint(text[token.start_pos :], token.value, "NAME" in error.expected)
        raise InputError(cause, line=token.line, column=token.column) from None


def written_name(name: str) -> str:
    """The name as it must be typed: in quotes, unless it is a plain word."""
    word = re.fullmatch(r"[^\W\d]\w*", name) and _usual_spelling(name) == name
    keyword = re.fullmatch(r"and|or|not|xor|xnor|iff|implies|true|false", name, re.IGNORECASE)
    return name if word and not keyword else quoted(name)


def names_in(text: str) -> list[tuple[int, int, str]]:
    """The start, end and usual spelling of each word that could be a name, even in text with errors."""
    return [(*found.span(), _usual_spelling(found[0])) for found in re.finditer(_NAME, text)]


def _complaint(rest: str, found: str, wants_operand: bool) -> str:
    if _ELLIPSIS.match(rest):
        return "the dots stand for clauses that are not there; write them out or remove the dots"
    wanted = "a variable or a bracket" if wants_operand else "an operator, such as & or |,"
    return _HINTS.get(found, f"expected {wanted} before “{found[:20]}”")


def _check_brackets(text: str) -> None:
    """Pointing at the bracket itself helps more than pointing at where the parser gave up."""
    opened: list[re.Match[str]] = []

    def refusal(found: re.Match[str], cause: str) -> InputError:
        before = text[: found.start()]
        return InputError(cause, line=before.count("\n") + 1, column=len(before) - before.rfind("\n"))

    for found in re.finditer(r'"[^"\n]*"|(?:#|%|//).*|\\[\\()[\]]|[()[\]{}]', text):
        if found[0] in "([{":
            opened.append(found)
            if len(opened) > MAX_NESTING:
                raise refusal(found, f"brackets may be nested at most {MAX_NESTING} deep")
        elif found[0] in ")]}" and (not opened or opened.pop()[0] + found[0] not in ("()", "[]", "{}")):
            raise refusal(found, f"this “{found[0]}” closes no bracket of its kind")
    if opened:
        raise refusal(opened[-1], f"this “{opened[-1][0]}” is never closed")


def _usual_spelling(written: str) -> str:
    if written.startswith('"'):
        return unquoted(written)
    name = re.sub(r"\\(text|math\w\w)(?=\{)|[{}]", "", written).translate(_LOWERED)
    name = re.sub(r"\\(?:var)?([A-Za-z]+)", lambda found: _greek(found[1]) or found[0], name)
    name = re.sub(f"[{_BARS}]", "", name)
    return unicodedata.normalize("NFC", re.sub(r"^(\w)_(?=[0-9]+$)", r"\1", name))


def _greek(word: str) -> str | None:
    case = "CAPITAL" if word[0].isupper() else "SMALL"
    try:
        return unicodedata.lookup(f"GREEK {case} LETTER {word.upper().replace('LAMBDA', 'LAMDA')}")
    except KeyError:
        return None


class _Builder:
    """Called by the parser as each rule ends, so that depth costs no recursion."""

    def atom(self, tokens: list[Any]) -> Expression:
        name, *comparison = tokens
        value = unquoted(str(comparison[1])) if comparison else None
        atom = Atom(_usual_spelling(name.value), name.value, value, name.line, name.column)
        verbatim = name.startswith('"')
        if "\\" in atom.name and not verbatim:
            raise atom.error(_complaint(name, "", True) if _ELLIPSIS.match(name) else f"{name} is not known")
        barred = not verbatim and any(bar in name for bar in _BARS)
        return Expression(
            "atom", atom=atom, negated=barred != any(sign.type == "IS_NOT" for sign in comparison)
        )

    def constant(self, tokens: list[Any]) -> Expression:
        return Expression("and" if tokens[0].type == "TRUE" else "or")

    def bracketed(self, parts: list[Expression]) -> Expression:
        return parts[0]._replace(bracketed=True)

    def negation(self, parts: list[Expression]) -> Expression:
        # Counted as a level, since each one walks all that is under it.
        return parts[0].negation()._replace(depth=joined("and", parts).depth if parts[0].parts else 0)

    def every(self, parts: list[Expression]) -> Expression:
        return joined("and", parts)

    def any(self, parts: list[Expression]) -> Expression:
        return joined("or", parts)

    def odd(self, parts: list[Expression]) -> Expression:
        return joined("xor", parts)

    def implies(self, parts: list[Expression]) -> Expression:
        return joined("or", [parts[0].negation(), parts[1]])

    def follows(self, parts: list[Expression]) -> Expression:
        return self.implies(parts[::-1])

    def equivalent(self, parts: list[Expression]) -> Expression:
        return parts[0] if len(parts) == 1 else joined("xor", parts)._replace(negated=len(parts) % 2 == 0)


@cache
def _parser() -> Any:
    from lark import Lark

    builder: Any = _Builder()
    return Lark(_GRAMMAR, parser="lalr", transformer=builder)
