"""UAI networks, Markov or Bayesian."""

import math
import re
from collections.abc import Iterator
from itertools import accumulate, chain, islice

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.formats.cells import number, plain_number, whole_number
from tallyscope.engine.formats.pieces import pieces
from tallyscope.engine.formats.reading import FORMATS, SEPARATORS, Format, Reading, skipped_titles
from tallyscope.engine.instances.graph import MAX_VERTICES
from tallyscope.engine.instances.matrix import MAX_SCOPE
from tallyscope.engine.instances.network import MAX_TABLE_ENTRIES, MAX_VALUES, Network

_HEADER = re.compile(
    r"^[ \t]*(MARKOV|BAYES)(?=[\s,;]*+(#.*\s*+)*+[0-9]+[\s,;])", re.IGNORECASE | re.MULTILINE
)
_MAX_TABLES = 4_000_000
_COMMENT = re.compile(r"#.*|^[ \t]*c\s.*", re.MULTILINE)


class Words:
    """Numbers taken in turn, wherever the lines break."""

    def __init__(self, text: str, first_line: int = 1):
        self._text = _COMMENT.sub("", text).replace(",", " ").replace(";", " ")
        self._words = chain.from_iterable(map(str.split, pieces(self._text)))
        self._count = sum(len(piece.split()) for piece in pieces(self._text))
        self._first_line, self._place = first_line, 0

    @property
    def left(self) -> int:
        """How many words are still unread."""
        return self._count - self._place

    def lines(self) -> Iterator[list[str]]:
        """The words of each line that has any."""
        return filter(None, map(str.split, self._text.split("\n")))

    def error(self, cause: str, ahead: int = -1) -> InputError:
        """An error at the line of the next word, or of one further ahead."""
        totals = np.cumsum([len(row.split()) for piece in pieces(self._text) for row in piece.split("\n")])
        place = min(self._place + ahead, self._count - 1)
        return InputError(cause, line=self._first_line + int(np.searchsorted(totals, place, side="right")))

    def whole(self, what: str, low: int, high: int) -> int:
        """Reads a whole number, which must lie between the bounds."""
        if not self.left:
            raise self.error(f"the file ends before {what}")
        self._place += 1
        try:
            value = whole_number(next(self._words))
        except InputError as error:
            raise self.error(f"expected {what}, but {error.cause}") from None
        if not low <= value <= high:
            allowed = f"{low:,}" if low == high else f"from {low:,} to {high:,}"
            raise self.error(f"{what} must be {allowed}, not {value:,}")
        return value

    def weights(self, size: int) -> Array:
        """Reads a table of so many non-negative numbers."""
        if size > self.left:
            raise self.error("the file ends within a table", self.left)
        values = np.empty(size)
        for place, word in enumerate(islice(self._words, size)):
            try:
                values[place] = number(word)
            except InputError as error:
                raise self.error(error.cause, place) from None
        if values.min() < 0:
            raise self.error("a table's entries cannot be negative", int(values.argmin()))
        self._place += size
        return values


def read_uai(text: str) -> Reading:
    """The network under a MARKOV or BAYES line."""
    header = _HEADER.search(text)
    if not header:
        raise InputError("it must begin with MARKOV or BAYES, and then the number of variables")
    above = _COMMENT.sub("", text[: header.start()]).split("\n")
    words = Words(text[header.end() :], len(above))
    variables = words.whole("the number of variables", 1, MAX_VERTICES)
    sizes = [words.whole("a variable's number of values", 1, MAX_VALUES) for _ in range(variables)]
    scopes = []
    for _ in range(words.whole("the number of tables", 0, _MAX_TABLES)):
        length = words.whole("a scope's length", 0, min(variables, MAX_SCOPE))
        scopes.append([words.whole("a scope's variable", 0, variables - 1) for _ in range(length)])
        if len(set(scopes[-1])) < length:
            raise words.error("this scope repeats a variable")
    lengths = [math.prod(sizes[variable] for variable in scope) for scope in scopes]
    if sum(lengths) > MAX_TABLE_ENTRIES:
        raise InputError(f"a network's tables may have at most {MAX_TABLE_ENTRIES:,} entries")
    tables = np.empty(sum(lengths))
    for end, length in zip(accumulate(lengths), lengths, strict=True):
        words.whole("this table's number of entries", length, length)
        tables[end - length : end] = words.weights(length)
    if words.left:
        raise words.error(f"there is more after the last of the {len(scopes):,} tables", 0)
    network = Network(np.array(sizes), Rows.of(scopes), tables)
    return Reading(network, skipped_titles(line for line, row in enumerate(above, 1) if row.strip()))


def uai_text(network: Network) -> str:
    """A network as a UAI Markov network."""
    lines = [
        "MARKOV",
        str(len(network.sizes)),
        " ".join(map(str, network.sizes.tolist())),
        str(network.scopes.size),
    ]
    lines += [" ".join(map(str, [len(scope), *scope])) for scope in network.scopes.lists()]
    lines += [f"\n{len(table)}\n{' '.join(map(plain_number, table))}" for table in network.listed_tables()]
    return "\n".join(lines) + "\n"


FORMATS.add(
    Format(
        "uai",
        "a UAI network",
        15,
        (".uai",),
        _HEADER.search,
        read_uai,
        write={Network: uai_text},
        loses="names",
        ceilings=(SEPARATORS,),
    )
)
