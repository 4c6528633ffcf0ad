"""Bayesian networks in the interchange format BIF, as bnlearn, pgmpy and JavaBayes write it."""

import math
import re
from collections.abc import Iterator

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows
from tallyscope.engine.core.errors import InputError, unknown_name
from tallyscope.engine.formats.cells import number
from tallyscope.engine.formats.reading import FORMATS, SEPARATORS, Ceiling, Format, Reading, skipped_titles
from tallyscope.engine.instances.graph import MAX_VERTICES
from tallyscope.engine.instances.matrix import MAX_SCOPE
from tallyscope.engine.instances.network import MAX_TABLE_ENTRIES, MAX_VALUES, Network

_ROUNDING = 0.02  # by which a row of probabilities may miss 1
_NAME = r'"[^"\n]*+"|[^\s,|(){};"]++'
_COMMENT = re.compile(r'("[^"\n]*+")|//.*|/\*(?s:.*?)(?:\*/|\Z)')
_OPENING = re.compile(r"^[ \t]*(network|variable)\b[^{}\n]{0,200}\s*+\{", re.IGNORECASE | re.MULTILINE)
_BLOCK = re.compile(
    r'(network|variable|probability)\b((?:"[^"\n]*+"|[^{}"])*+)\{((?:"[^"]*+"|[^{}"]++|\{[^{}]*+\})*+)\}[\s;]*+',
    re.IGNORECASE,
)
_STATEMENT = re.compile(r'(?:"[^"]*+"|[^\s;"])(?:"[^"]*+"|[^;"]++)*+')
_TYPE = re.compile(r"type\s++discrete\s*+\[\s*+([0-9]{1,9})\s*+\]\s*+\{([^{}]*+)\}\s*+", re.IGNORECASE)
_SIZED = re.compile(r"\[\s*+[0-9]++\s*+\]\s*+\{")
_ENTRIES = re.compile(r'(?:(table)|default|\(((?:"[^"]*+"|[^)"])*+)\))(.*)', re.IGNORECASE | re.DOTALL)


def read_bif(text: str) -> Reading:
    """Each variable's table of probabilities becomes a table of the network."""
    return _Reader(text).reading()


def _names_in(text: str) -> list[str]:
    return [name.strip('"') or name for name in re.findall(_NAME, text)]


class _Reader:
    def __init__(self, text: str):
        self._text = _COMMENT.sub(lambda found: found[1] or " " + "\n" * found[0].count("\n"), text)
        self._place = 0  # of whatever is being read, for errors
        self._values: dict[str, dict[str, int]] = {}
        self._tables: dict[str, tuple[list[str], Array]] = {}  # the parents and the table, by child
        self._entries = 0

    def reading(self) -> Reading:
        opening = _OPENING.search(self._text)
        if not opening or "{" in self._text[: opening.start()]:
            raise InputError("it must begin with a block such as “network name { }”")
        if self._text.count("[") > MAX_VERTICES and len(_SIZED.findall(self._text)) > MAX_VERTICES:
            raise InputError(f"a network may have at most {MAX_VERTICES:,} variables")
        try:
            for kind, take in (("variable", self._take_variable), ("probability", self._take_table)):
                for block in self._blocks(opening.start(1)):
                    if block[1].lower() == kind:
                        take(_names_in(block[2]), self._statements(block))
        except InputError as error:
            error.line = self._text.count("\n", 0, self._place) + 1
            raise
        above = self._text[: opening.start()].split("\n")
        notes = skipped_titles(line for line, row in enumerate(above, 1) if row.strip())
        network = self._network()
        for name, (_, table) in self._tables.items():
            if not _adds_up(table):
                notes += (f"The probabilities of {name} do not add up to 1; all are used as they are.",)
                break
        return Reading(network, notes)

    def _blocks(self, start: int) -> Iterator[re.Match[str]]:
        while start < len(self._text):
            self._place = start
            block = _BLOCK.match(self._text, start)
            if not block:
                raise InputError("expected a whole network, variable or probability block")
            yield block
            start = block.end()

    def _statements(self, block: re.Match[str]) -> Iterator[str]:
        """All but properties, which are remarks."""
        for found in _STATEMENT.finditer(self._text, *block.span(3)):
            self._place = found.start()
            if re.match(r'property[\s"]*+observed\b', found[0], re.IGNORECASE):
                raise InputError("observations are not read; remove this one, and pin the variable instead")
            if found[0][:8].lower() != "property":
                yield found[0]
        self._place = block.start()

    def _take_variable(self, names: list[str], statements: Iterator[str]) -> None:
        types = [_TYPE.fullmatch(statement) for statement in statements]
        if len(names) != 1 or len(types) != 1 or not types[0]:
            raise InputError("a variable needs a name and one type, such as “type discrete [2] {yes, no};”")
        name, size, labels = names[0], int(types[0][1]), _names_in(types[0][2])
        if name in self._values:
            raise InputError(f"two variables are named {name}")
        if not 0 < size <= MAX_VALUES:
            raise InputError(f"a variable may have from 1 to {MAX_VALUES:,} values")
        if not size == len(labels) == len(set(labels)):
            raise InputError(f"{name} must list {size} different values")
        self._values[name] = {label: value for value, label in enumerate(labels)}

    def _take_table(self, names: list[str], statements: Iterator[str]) -> None:
        if not 0 < len(set(names)) == len(names) <= MAX_SCOPE:
            raise InputError(f"a probability block must name from 1 to {MAX_SCOPE} different variables")
        for name in names:
            if name not in self._values:
                raise unknown_name("variable", name, self._values)
        child, *parents = names
        if child in self._tables:
            raise InputError(f"{child} already has a probability block")
        shape = [len(self._values[name]) for name in (*parents, child)]
        self._entries += math.prod(shape)
        if self._entries > MAX_TABLE_ENTRIES:
            raise InputError(f"a network's tables may have at most {MAX_TABLE_ENTRIES:,} entries")
        table, default = np.full(shape, np.nan), np.full(shape[-1], np.nan)
        for statement in statements:
            found = _ENTRIES.fullmatch(statement)
            if not found:
                raise InputError(f"expected table, default or values in brackets, not {statement[:30]!r}")
            part = table if found[1] else default if found[2] is None else table[self._row(parents, found[2])]
            if not np.isnan(part).all():
                raise InputError("these probabilities were already given")
            entries = _probabilities(found[3], part.size)
            part[:] = _whole_table(entries, shape) if found[1] else entries
        table = np.where(np.isnan(table), default, table)
        if np.isnan(table).any():
            raise InputError(f"some probabilities of {child} are missing")
        self._tables[child] = parents, table

    def _row(self, parents: list[str], text: str) -> tuple[int, ...]:
        labels = _names_in(text)
        if len(labels) != len(parents):
            raise InputError("a row needs one value for each parent")
        for parent, label in zip(parents, labels, strict=True):
            if label not in self._values[parent]:
                raise unknown_name(f"value of {parent}", label, self._values[parent])
        return tuple(self._values[parent][label] for parent, label in zip(parents, labels, strict=True))

    def _network(self) -> Network:
        places = {name: place for place, name in enumerate(self._values)}
        if not places:
            raise InputError("it has no variables")
        for name in places:
            if name not in self._tables:
                raise InputError(f"{name} has no probability block")
        scopes = [
            [places[name] for name in (*parents, child)] for child, (parents, _) in self._tables.items()
        ]
        tables = np.concatenate([table.ravel() for _, table in self._tables.values()])
        labels = tuple(map(tuple, self._values.values()))
        return Network(np.array(list(map(len, labels))), Rows.of(scopes), tables, tuple(places), labels)


def _probabilities(text: str, size: int) -> Array:
    words = text.replace(",", " ").split()
    if len(words) != size:
        raise InputError(f"expected {size:,} probabilities, not {len(words):,}")
    entries = np.fromiter(map(number, words), np.float64, size)
    if entries.min() < 0:
        raise InputError("a probability cannot be negative")
    return entries


def _whole_table(entries: Array, shape: list[int]) -> Array:
    """In the file the child's value changes slowest, and in the result fastest."""
    table = entries.reshape(shape[-1], -1).T.reshape(shape)
    if not _adds_up(table) and _adds_up(entries.reshape(shape)):
        raise InputError(
            "this table adds up only if read out of BIF's order; give a row for each case instead"
        )
    return table


def _adds_up(table: Array) -> bool:
    return bool((np.abs(table.clip(max=2).sum(axis=-1) - 1) <= _ROUNDING).all())


FORMATS.add(
    Format(
        "bif",
        "a BIF network",
        16,
        (".bif",),
        lambda text: _OPENING.search(text) and re.search(r"type\s++discrete\s*+\[", text, re.IGNORECASE),
        read_bif,
        ceilings=(
            Ceiling(3 * MAX_VERTICES + 1, "braces", "{"),
            Ceiling(12_000_000, "statements", ";"),
            SEPARATORS,
        ),
    )
)
