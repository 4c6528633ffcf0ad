"""Boolean expressions as people type them or paste them from LaTeX."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any, Literal, NamedTuple

from tallyscope.engine.core.errors import InputError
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
_SPACE = r"(?:[\s$\u200b]|(?:#|%|//).*|\\(?:left|right|[bB]igg?[lr]?|q?quad)(?![A-Za-z])|\\[\\,;:! ()[\]])*+"
_OPERANDS = {
    "not": r"[¬!~∼￢−-]|(?i:not)\b|\\(neg|lnot|sim|bar|overline)(?![A-Za-z])",
    "true": r"⊤|(?i:true)\b|\\top\b",
    "false": r"⊥|(?i:false)\b|\\bot\b",
    "name": _NAME,
    "open": r"[([{]",
}
_OPERATORS = {  # loosest first
    "iff": r"<-+>|<=+>|[↔⇔⟺⟷≡]|(?i:iff|xnor)\b|\\(iff|equiv|([Ll]ongl|[Ll])eftrightarrow)(?![A-Za-z])",
    "arrow": r"-{1,9}>|={1,9}>|[→⇒⟹⟶⊃]|(?i:implies)\b|\\(to|implies|([Ll]ongr|[Rr])ightarrow)(?![A-Za-z])"
    r"|(?P<backwards><-+|[←⇐]|\\(gets|impliedby|[Ll]eftarrow)(?![A-Za-z]))",
    "or": r"\|\|?|\\/|[∨⋁+]|(?i:or)\b|\\(vee|lor)(?![A-Za-z])",
    "xor": r"[⊕⊻]|(?i:xor)\b|\\(oplus|veebar)(?![A-Za-z])",
    "and": r"&&?|/\\|[∧⋀*·⋅]|(?i:and)\b|\\(wedge|land|cdot|&)(?![A-Za-z])",
}
_AFTER_OPERAND = {"close": r"[)\]}]", **_OPERATORS, "differs": r"!=|≠|\\neq?(?![A-Za-z])", "equals": "==?"}
_VALUES = {"value": r'"([^"\n]|"")+"|[-+−]?\w([\w.]|[-–→](?=\w))*|[-+−]'}
_HINTS = {
    "^": "^ can mean “and” or “xor”; write & or xor",
    "v": "write “or” as |, ∨ or the word or",
    '"': "this quotation mark is never closed",
    ",": "join the parts with & or |, not a comma",
}
_ELLIPSIS = re.compile(r"\\[lc]?dots|…|⋯|\.\.\.")
_DOTS = "the dots stand for clauses that are not there; write them out or remove the dots"
_LOWERED = str.maketrans("₀₁₂₃₄₅₆₇₈₉", "0123456789")


def _lexer(kinds: dict[str, str]) -> Callable[[str, int], Any]:
    """It always matches, and `lastgroup` is the token's kind."""
    tokens = kinds | {"end": r"\Z", "stray": r"\\?\w+|."}
    return re.compile(
        f"{_SPACE}(?:{'|'.join(f'(?P<{kind}>{token})' for kind, token in tokens.items())})"
    ).match


class Atom(NamedTuple):
    """A name, or a test such as `a = red`, with its place in the text."""

    name: str  # in its usual spelling: x_1, x_{1} and x₁ are all x1
    written: str
    value: str | None  # after an equals sign
    text: str  # all that was typed
    start: int

    def error(self, cause: str) -> InputError:
        """An error that points at this atom."""
        return _error_at(self.text, self.start, cause)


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
            return Expression(
                self.operator, self.parts, self.atom, not self.negated, self.bracketed, self.depth
            )
        parts = tuple(part.negation() for part in self.parts)
        return self._replace(operator="or" if self.operator == "and" else "and", parts=parts)

    def atoms(self) -> Iterator[Any]:
        """Every atom, from left to right."""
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
    """An operator applied to its parts. Nesting past the limit is refused."""
    depth = 1 + max((part.depth for part in parts), default=0)
    if depth > MAX_NESTING:
        first = next((atom for part in parts for atom in part.atoms()), Atom("", "", None, "", 0))
        raise first.error(f"operators may be nested at most {MAX_NESTING} deep")
    return Expression(operator, tuple(parts), depth=depth)


def check_typed_length(text: str) -> None:
    """Refuses text that would take too long to parse."""
    if len(text) > MAX_TYPED_CHARACTERS:
        raise InputError(f"typed text may have at most {MAX_TYPED_CHARACTERS:,} characters; use DIMACS")


def parse_expression(text: str) -> Expression:
    """The tree of an expression, or an error with its line and column."""
    check_typed_length(text)
    return _Parser(text).group(None, 0)


def written_name(name: str) -> str:
    """The name as it must be typed: in quotes, unless it is a plain word."""
    word = re.fullmatch(r"[^\W\d]\w*", name) and _usual_spelling(name) == name
    keyword = re.fullmatch(r"and|or|not|xor|xnor|iff|implies|true|false", name, re.IGNORECASE)
    return name if word and not keyword else quoted(name)


def names_in(text: str) -> list[tuple[int, int, str]]:
    """The start, end and usual spelling of each word that could be a name, even in text with errors."""
    return [(*found.span(), _usual_spelling(found[0])) for found in re.finditer(_NAME, text)]


def _error_at(text: str, place: int, cause: str) -> InputError:
    return InputError(cause, line=text.count("\n", 0, place) + 1, column=place - text.rfind("\n", 0, place))


def _usual_spelling(written: str) -> str:
    if written.isascii() and written.isalnum():
        return written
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


class _Parser:
    """What a word means depends on whether an operand, an operator or a value is due."""

    def __init__(self, text: str):
        self._text, self._place = text, 0
        self._operand, self._operator, self._value = map(_lexer, (_OPERANDS, _AFTER_OPERAND, _VALUES))
        self._following: Any = None  # the token after the latest operand

    def group(self, opening: Any, depth: int) -> Expression:
        """Up to the bracket that closes the opening one, or to the end if there is none."""
        if depth > MAX_NESTING:
            raise self._error(opening, f"brackets may be nested at most {MAX_NESTING} deep")
        operands, operators = [self._factor(depth)], []
        while self._following.lastgroup in _OPERATORS:
            operators.append(self._following)
            operands.append(self._factor(depth))
        last = self._following
        if last.lastgroup not in ("end", "close"):
            raise self._unexpected(last, "an operator, such as & or |,")
        if last["close"] and (not opening or opening["open"] + last["close"] not in ("()", "[]", "{}")):
            raise self._error(last, f"this “{last['close']}” closes no bracket of its kind")
        if opening and not last["close"]:
            raise self._error(opening, f"this “{opening['open']}” is never closed")
        return self._combined(operands, operators)

    def _take(self, lexer: Callable[[str, int], Any]) -> Any:
        token = lexer(self._text, self._place)
        self._place = token.end()
        return token

    def _factor(self, depth: int) -> Expression:
        negated = False
        while (token := self._take(self._operand)).lastgroup == "not":
            negated = not negated
        if token.lastgroup == "name":
            return self._atom(token, negated)
        if token.lastgroup == "open":
            factor = self.group(token, depth + 1)._replace(bracketed=True)
        elif token.lastgroup in ("true", "false"):
            factor = Expression("and" if token["true"] else "or")
        else:
            raise self._unexpected(token, "a variable or a bracket")
        self._following = self._take(self._operator)
        return factor.negation() if negated else factor

    def _atom(self, token: Any, negated: bool) -> Expression:
        written, value = token["name"], None
        name, self._following = _usual_spelling(written), self._take(self._operator)
        if name != written and written[0] != '"':
            negated ^= any(bar in written for bar in _BARS)
        if "\\" in name and written[0] != '"':
            raise self._error(token, _DOTS if _ELLIPSIS.match(written) else f"{written} is not known")
        if self._following.lastgroup in ("equals", "differs"):
            negated ^= self._following.lastgroup == "differs"
            if not (given := self._take(self._value))["value"]:
                raise self._unexpected(given, "a value")
            value, self._following = unquoted(given["value"]), self._take(self._operator)
        return Expression("atom", (), Atom(name, written, value, self._text, token.start("name")), negated)

    def _combined(self, operands: list[Expression], operators: list[Any]) -> Expression:
        if not operators:
            return operands[0]
        kinds = [operator.lastgroup for operator in operators]
        loosest = next(filter(kinds.__contains__, _OPERATORS))
        if kinds.count(loosest) < len(kinds):
            cuts = [place for place, kind in enumerate(kinds) if kind == loosest]
            operands = [
                self._combined(operands[left + 1 : right + 1], operators[left + 1 : right])
                for left, right in pairwise([-1, *cuts, len(kinds)])
            ]
            operators = [operators[place] for place in cuts]
        if loosest == "arrow":
            return self._implication(operands, operators)
        if loosest == "iff":
            return joined("xor", operands)._replace(negated=len(operands) % 2 == 0)
        return joined(loosest, operands)

    def _implication(self, operands: list[Expression], arrows: list[Any]) -> Expression:
        for arrow, following in pairwise(arrows):
            if arrow["backwards"]:
                raise self._error(following, "after a backward arrow, use brackets to say which comes first")
        if arrows[-1]["backwards"]:
            operands[-2:] = operands[-1], operands[-2]
        conclusion = operands.pop()
        for premise in reversed(operands):
            conclusion = joined("or", [premise.negation(), conclusion])
        return conclusion

    def _error(self, token: Any, cause: str) -> InputError:
        return _error_at(self._text, token.start(token.lastgroup), cause)

    def _unexpected(self, token: Any, wanted: str) -> InputError:
        if token.lastgroup == "end":
            return _error_at(self._text, token.start(), "it ends too soon: a variable or value is missing")
        if _ELLIPSIS.match(self._text, token.start(token.lastgroup)):
            return self._error(token, _DOTS)
        found = token[token.lastgroup]
        return self._error(token, _HINTS.get(found, f"expected {wanted} before “{found[:20]}”"))
