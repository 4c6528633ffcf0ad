"""From a file to an instance: choosing the format, and saying how the file was read."""

import bz2
import gzip
import lzma
import re
import unicodedata
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from tallyscope.engine.base.errors import InputError
from tallyscope.engine.base.registry import Registry

MAX_CHARACTERS = 200_000_000
_CHARACTERS_TO_RECOGNISE = 5_000_000
_CHARACTERS_TO_OVERRULE = 6_000  # an ending, counted from the end of any comments at the top
_TOP_COMMENTS = re.compile(r"(?:\s*+(?:c\b|[#%]|//).*+)*+")
OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


@dataclass(frozen=True)
class Reading:
    instance: Any
    notes: tuple[str, ...] = ()  # anything the user might not expect about how it was read
    kind: str = ""  # what it was read as, where the format's title does not say


class Ceiling(NamedTuple):
    """A limit that counting characters can check, before reading has cost any time or memory."""

    most: int
    what: str
    marks: Iterable[str]

    def check(self, text: str) -> None:
        if len(text) > self.most and sum(map(text.count, self.marks)) > self.most:
            raise InputError(f"it has more than the limit of {self.most:,} {self.what}")


LINES = Ceiling(20_000_000, "lines", "\n")
ROWS = LINES._replace(most=6_000_000)  # for formats with a vertex or an edge on each line
SEPARATORS = Ceiling(40_000_000, "spaces and other separators", " \t\n,;|")


@dataclass(frozen=True)
class Format:
    name: str
    title: str  # completes "Read as …"
    rank: int  # lower is asked first
    suffixes: tuple[str, ...]
    recognises: Callable[[str], object]  # from the text alone; true only if it is plainly this format
    read: Callable[[str], Reading]
    # For a format that can hold several kinds of instance, the reader to use when one is wanted.
    read_as: Mapping[type | None, Callable[[str], Reading]] = field(default_factory=dict)
    write: Mapping[type, Callable[[Any], str]] = field(default_factory=dict)  # by kind of instance
    loses: str = ""  # what writing leaves out
    ceilings: tuple[Ceiling, ...] = (LINES,)


FORMATS: Registry[Format] = Registry("format", "tallyscope.engine.formats")


def read_text(path: Path) -> str:
    """A UTF-8 file, compressed or not, with any line ends."""
    try:
        with OPENERS.get(path.suffix.lower(), open)(path, "rt", encoding="utf-8-sig") as file:
            text = file.read(MAX_CHARACTERS + 1)
    except UnicodeDecodeError:
        raise InputError("it is not UTF-8 text; save it again as UTF-8", file=str(path)) from None
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise InputError(
            f"it cannot be read: {getattr(error, 'strerror', None) or error}", file=str(path)
        ) from None
    with naming(path):
        check_length(text)
    return text


def check_length(text: str) -> None:
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"it is longer than the limit of {MAX_CHARACTERS:,} characters")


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


def read_instance(path: Path, wanted: type | None = None) -> Reading:
    """`wanted` settles files, such as a CSV of numbers, that could hold several kinds of instance."""
    with naming(path):
        return parse(read_text(path), suffix_of(path), wanted)


def parse(text: str, suffix: str = "", wanted: type | None = None) -> Reading:
    """The first note says which format the text was read as."""
    if not text.strip():
        raise InputError("it is empty")
    if "\0" in text:
        raise InputError("it is not UTF-8 text; save it again as UTF-8")
    # Code fences come with text that was copied from a page, and macOS stores accents apart.
    text = unicodedata.normalize("NFC", re.sub(r"(?m)^```\w*$", "", text) if "```" in text else text)
    chosen = _format_of(text[:_CHARACTERS_TO_RECOGNISE], suffix)
    for ceiling in chosen.ceilings:
        ceiling.check(text)
    reading = chosen.read_as.get(wanted, chosen.read)(text)
    return replace(reading, notes=(f"Read as {reading.kind or chosen.title}.", *reading.notes))


def _format_of(text: str, suffix: str) -> Format:
    named = [candidate for candidate in FORMATS if suffix in candidate.suffixes]
    if named and (comments := _TOP_COMMENTS.match(text)):
        text = text[: comments.end() + _CHARACTERS_TO_OVERRULE]
    for candidate in (*named, *FORMATS):
        if candidate.recognises(text):
            return candidate
    if named:
        return named[-1]
    raise InputError(f"its format is not recognised; give it one of the endings {' '.join(suffixes())}")


def suffixes() -> list[str]:
    return sorted({suffix for candidate in FORMATS for suffix in candidate.suffixes})


def by_suffix_alone(_: str) -> bool:
    return False


def skipped_titles(lines: Iterable[int]) -> tuple[str, ...]:
    return tuple(f"Line {line} was skipped as a title." for line in lines)


def only_the_first(graphs: int) -> tuple[str, ...]:
    return (f"Only the first of its {graphs:,} graphs was read.",) * (graphs > 1)
