"""From a file to an instance: choosing the format, and saying how the file was read.

A reader accounts for every line, column and attribute: it is used, it is known not to affect the answer,
or the file is refused. Where two readings fit and give different instances, it raises `Ambiguous`.
"""

import bz2
import codecs
import gzip
import io
import lzma
import re
import shlex
import unicodedata
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tallyscope.engine.core.errors import InputError
from tallyscope.engine.core.registry import Registry
from tallyscope.engine.formats.foreign import refuse_foreign
from tallyscope.engine.formats.pieces import count_words
from tallyscope.engine.formats.previews import preview
from tallyscope.engine.formats.stated_encodings import in_utf8
from tallyscope.engine.instances.formula import Formula
from tallyscope.engine.instances.graph import Graph
from tallyscope.engine.instances.preferences import Preferences

MAX_CHARACTERS = 200_000_000
_CHARACTERS_TO_RECOGNISE = 5_000_000
_CHARACTERS_TO_OVERRULE = 6_000  # an ending, counted from the end of any comments at the top
_TOP_COMMENTS = re.compile(r"(?:\s*+(?:c\b|[#%]|//).*+)*+")
_UNMARKED: dict[type | None, str] = {Formula: "formula", Preferences: "prefs"}  # otherwise a table
_PIECE = 1 << 20  # bytes
OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


@dataclass(frozen=True)
class Reading:
    """An instance as it was read, with notes for the user and any other readings that fit."""

    instance: Any
    notes: tuple[str, ...] = ()  # anything the user might not expect about how it was read
    kind: str = ""  # what it was read as, where the format's title does not say
    format: str = ""  # the name that asks for this reading, where there is a choice
    others: tuple["Reading", ...] = ()  # readings that fit too, but were ruled less likely
    model: str | None = None  # where the format says which one is meant


class Ambiguous(InputError):
    """Several readings fit. Each has its `kind`, and the `format` that chooses it."""

    def __init__(self, readings: Sequence[Reading]):
        choices = (
            f"\n  --format {shlex.quote(each.format)}  {each.kind} ({preview(each.instance)})"
            for each in readings
        )
        super().__init__(f"say how to read it:{''.join(choices)}")
        self.readings = tuple(readings)


class Ceiling(NamedTuple):
    """A limit that counting characters can check, before reading has cost any time or memory."""

    most: int
    what: str
    marks: Iterable[str] | None  # None counts words

    def check(self, text: str) -> None:
        """Refuses text that has too many of the marks, before it is parsed."""
        if len(text) <= self.most:
            return
        if (count_words(text) if self.marks is None else sum(map(text.count, self.marks))) > self.most:
            raise InputError(f"it has more than the limit of {self.most:,} {self.what}")


LINES = Ceiling(20_000_000, "lines", "\n")
ROWS = LINES._replace(most=6_000_000)  # for formats with a vertex or an edge on each line
SEPARATORS = Ceiling(40_000_000, "spaces and other separators", " \t\n,;|")
TABLE = ROWS, Ceiling(25_000_000, "words and numbers", None), SEPARATORS  # for what is split into cells


@dataclass(frozen=True)
class Format:
    """A file format: how to recognise it, read it and write it."""

    name: str
    title: str  # completes "Read as …"
    rank: int  # lower is asked first
    suffixes: tuple[str, ...]
    recognises: Callable[[Any], object]  # from the content alone; true only if it is plainly this format
    read: Callable[[Any], Reading]
    # For a format that can hold several kinds of instance, the reader to use when one is wanted.
    read_as: Mapping[type | None, Callable[[Any], Reading]] = field(default_factory=dict)
    write: Mapping[type, Callable[[Any], str]] = field(default_factory=dict)  # by kind of instance
    loses: str = ""  # what writing leaves out
    ceilings: tuple[Ceiling, ...] = (LINES,)
    binary: bool = False  # its functions are given the file's bytes, not text, and it has no ceilings
    # For content that could have several layouts: the reader to use unless this format is asked for by name.
    choose: Callable[[Any, type | None], Reading] | None = None
    # The reader for a name with a detail after a colon, such as the sheet in "xlsx:Roads".
    read_part: Callable[[Any, type | None, str], Reading] | None = None


FORMATS: Registry[Format] = Registry("format", "tallyscope.engine.formats")


def read_bytes(path: Path) -> bytes:
    """A file's content, decompressed if its ending says so."""
    with naming(path):
        try:
            with OPENERS.get(path.suffix.lower(), open)(path, "rb") as file:
                # In pieces, since Windows takes half a second to set aside room for the longest file.
                pieces = iter(partial(file.read, _PIECE), b"")
                data = b"".join(islice(pieces, MAX_CHARACTERS // _PIECE + 1))
        except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
            raise InputError(f"it cannot be read: {getattr(error, 'strerror', None) or error}") from None
        check_length(data)
    return data


def read_text(path: Path) -> str:
    """A UTF-8 file, compressed or not, with any line ends."""
    with naming(path):
        return text_of(read_bytes(path))


def text_of(data: bytes) -> str:
    """UTF-8 with any line ends. A file of another kind is refused by name."""
    refuse_foreign(data)
    if b"\0" in data and not data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise InputError("it is not UTF-8 text, nor in a binary format that Tallyscope reads")
    try:
        return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig").read()
    except UnicodeDecodeError:
        raise InputError("it is not UTF-8 text; save it again as UTF-8") from None


def check_length(content: str | bytes) -> None:
    """Text is measured as it would be saved."""
    if len(content.encode() if isinstance(content, str) else content) > MAX_CHARACTERS:
        raise InputError(f"it is longer than the limit of {MAX_CHARACTERS:,} bytes")


def suffix_of(path: Path) -> str:
    """The suffix that names the format, under any that names a compression."""
    return (Path(path.stem) if path.suffix.lower() in OPENERS else path).suffix.lower()


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Bad input inside is blamed on this file."""
    try:
        yield
    except InputError as error:
        error.file = error.file or str(path)
        raise


def read_instance(path: Path, wanted: type | None = None, format: str | None = None) -> Reading:
    """`wanted` settles files, such as a CSV of numbers, that could hold several kinds of instance."""
    with naming(path):
        return parse(read_bytes(path), suffix_of(path), wanted, format)


def parse(
    content: str | bytes, suffix: str = "", wanted: type | None = None, format: str | None = None
) -> Reading:
    """The first note says which format the content was read as. `format` names one, whatever the suffix."""
    reading = read_content(content, suffix, wanted, format)
    return replace(reading, notes=(f"Read as {reading.kind}.", *reading.notes))


def read_content(content: str | bytes, suffix: str, wanted: type | None, format: str | None) -> Reading:
    """The same without that note."""
    data = content.encode(errors="replace") if isinstance(content, str) else content
    name, _, detail = (format or "").partition(":")
    chosen = _binary_format_of(data)
    if chosen and chosen.read_part and name and not FORMATS[name].binary:
        detail = f":{format}"  # a layout for the table that it holds
    elif name:
        chosen = FORMATS[name]
    if chosen and chosen.binary:
        content = data
    else:
        content = _tidied(text_of(in_utf8(content) if isinstance(content, bytes) else data))
        chosen = chosen or _format_of(content[:_CHARACTERS_TO_RECOGNISE], suffix, wanted)
        for ceiling in chosen.ceilings:
            ceiling.check(content)
    if detail:
        if not chosen.read_part:
            raise InputError(f"the format {name} takes nothing after a colon")
        reading = chosen.read_part(content, wanted, detail)
    elif chosen.choose and not name:
        reading = chosen.choose(content, wanted)
    else:
        reading = chosen.read_as.get(wanted, chosen.read)(content)
    return replace(reading, kind=reading.kind or chosen.title)


def one_of(readings: Sequence[Reading], others: Iterable[Reading] = ()) -> Reading:
    """The reading that fits, with any less likely ones. If several fit and differ, the user must choose."""
    distinct: list[Reading] = []
    for reading in readings:
        if not any(_same(reading.instance, each.instance) for each in distinct):
            distinct.append(reading)
    if len(distinct) > 1:
        raise Ambiguous(distinct)
    rest = (each for each in others if not _same(each.instance, distinct[0].instance))
    return replace(distinct[0], others=(*distinct[0].others, *rest))


def fitting(read: Callable[..., Reading], *given: Any) -> list[Reading]:
    """What a reader makes of something: nothing if it refuses it, and every reading if it has several."""
    try:
        return [read(*given)]
    except Ambiguous as error:
        return list(error.readings)
    except InputError:
        return []


def _same(one: object, other: object) -> bool:
    """Whether they are one graph, but for the order of its vertices and edges."""
    if not (isinstance(one, Graph) and isinstance(other, Graph) and len(one.ends) == len(other.ends)):
        return False
    if set(one.vertices) != set(other.vertices) or bool(one.directed) != bool(other.directed):
        return False
    edges = []
    for graph in (one, other):
        ends = np.argsort(np.argsort(graph.vertices))[graph.ends]
        weights = np.ones(len(ends)) if graph.weights is None else graph.weights
        rows = np.column_stack([ends if graph.directed else np.sort(ends), weights])
        edges.append(rows[np.lexsort(rows.T)])
    return np.array_equal(edges[0], edges[1])


def _tidied(text: str) -> str:
    if not text or text.isspace():
        raise InputError("it is empty")
    # Code fences come with text that was copied from a page, and macOS stores accents apart.
    return unicodedata.normalize("NFC", re.sub(r"(?m)^```\w*$", "", text) if "```" in text else text)


def _binary_format_of(data: bytes) -> Format | None:
    return next((each for each in FORMATS if each.binary and each.recognises(data)), None)


def _format_of(text: str, suffix: str, wanted: type | None) -> Format:
    """By the content, or else by an ending that means one format, or else by the kind that is wanted."""
    textual = [each for each in FORMATS if not each.binary]
    named = [each for each in textual if suffix in each.suffixes]
    if named and (comments := _TOP_COMMENTS.match(text)):
        text = text[: comments.end() + _CHARACTERS_TO_OVERRULE]
    for candidate in (*named, *textual):
        if candidate.recognises(text):
            return candidate
    if named and named[-1].name != "table":
        return named[-1]
    if found := re.match(r'\s*+(?:(<[?!]|<\w+(?:>\s*<|\s+[\w:]+=))|[\[{\s]*\{\s*"[^"]*"\s*:)', text):
        raise InputError(f"it is {'XML' if found[1] else 'JSON'} of a kind that Tallyscope does not read")
    return FORMATS[_UNMARKED.get(wanted, "table")]


def by_suffix_alone(_: object) -> bool:
    """The test of content for a format that only its ending can identify."""
    return False


def skipped_titles(lines: Iterable[int]) -> tuple[str, ...]:
    """A note for each line that was taken as a title."""
    return tuple(f"Line {line} was skipped as a title." for line in lines)


def only_the_first(graphs: int) -> tuple[str, ...]:
    """A note that a file's other graphs were not read, if it has any."""
    return (f"Only the first of its {graphs:,} graphs was read.",) if graphs > 1 else ()
