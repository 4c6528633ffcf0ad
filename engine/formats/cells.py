"""Single cells of text: numbers, quotation marks, and the guard against spreadsheets."""

import math
import re
from collections.abc import Iterable

from tallyscope.engine.core.errors import InputError

QUOTED = re.compile(r'"(?:[^"]|"")*"')
SPREADSHEET_ERROR = r"#(?:[A-Z/0]+[!?]|N/A)"  # such as #DIV/0!, which is no comment
_NUMBER = re.compile(r"[-+−]?([0-9]+([.,][0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")
_NOT_ZERO = re.compile(r"[^eE1-9]*+[1-9]")
_PLAIN = re.compile(r"\w*")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


def is_number(cell: str) -> bool:
    """Whether a cell is written as a number."""
    return bool(_NUMBER.fullmatch(cell))


def number(word: object, line: int | None = None) -> float:
    """A cell's finite value. One that would round to zero or infinity is refused."""
    try:
        value = float(str(word).replace("−", "-"))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        cause = "a number is missing" if word == "" else f"{str(word)[:30]!r} is not a finite number"
        raise InputError(cause, line=line)
    if value == 0 and _NOT_ZERO.match(str(word)):
        raise InputError(f"{str(word)[:30]!r} is too small to tell from 0", line=line)
    return value


def whole_number(word: str, line: int | None = None) -> int:
    """A cell's value, which must be a whole number from 0 up."""
    digits = word.removeprefix("+")
    if not (digits.isascii() and digits.isdigit() and len(digits) <= 18):
        raise InputError(f"{word[:30]!r} is not a whole number from 0 up", line=line)
    return int(digits)


def plain_number(value: float) -> str:
    """The shortest text that reads back as this number, with no ".0"."""
    return repr(float(value)).removesuffix(".0")


def quoted(text: str) -> str:
    """Text in quotation marks, as CSV writes it."""
    return '"{}"'.format(text.replace('"', '""'))


def unquoted(text: str) -> str:
    """Text without its quotation marks, if it has them."""
    return text[1:-1].replace('""', '"') if QUOTED.fullmatch(text) else text


def as_cell(text: str) -> str:
    """Text that no spreadsheet will run: a leading apostrophe guards it."""
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text


def from_cell(cell: str) -> str:
    """A cell's text, without the apostrophe that kept a spreadsheet from running it."""
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA_STARTS) else cell


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    """Text is guarded against spreadsheets, and quoted where it could pass for a comment or separator."""

    def cell(value: object) -> str:
        if not isinstance(value, str):
            return plain_number(value)  # type: ignore[arg-type]
        return value if _PLAIN.fullmatch(value) else quoted(as_cell(value))

    return "".join(",".join(map(cell, row)) + "\n" for row in rows)
