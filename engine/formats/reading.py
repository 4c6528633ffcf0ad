"""From a file to an instance: choosing the format, and saying how the file was read."""

import bz2
import gzip
import lzma
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tallyscope.engine.base.errors import InputError
from tallyscope.engine.base.registry import Registry

MAX_CHARACTERS = 200_000_000
_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


@dataclass(frozen=True)
class Reading:
    instance: Any
    notes: tuple[str, ...] = ()  # anything the user might not expect about how it was read


@dataclass(frozen=True)
class Format:
    name: str
    title: str
    rank: int  # lower is asked first
    suffixes: tuple[str, ...]
    gives: type
    recognises: Callable[[str], object]  # from the text alone; true only if it is plainly this format
    read: Callable[[str], Reading]


FORMATS: Registry[Format] = Registry("format", "tallyscope.engine.formats")


def read_text(path: Path) -> str:
    """A UTF-8 file, compressed or not, with any line ends."""
    try:
        with _OPENERS.get(path.suffix.lower(), open)(path, "rt", encoding="utf-8-sig") as file:
            text = file.read(MAX_CHARACTERS + 1)
    except UnicodeDecodeError:
        raise InputError("it is not UTF-8 text; save it again as UTF-8", file=str(path)) from None
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise InputError(
            f"it cannot be read: {getattr(error, 'strerror', None) or error}", file=str(path)
        ) from None
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"it is longer than the limit of {MAX_CHARACTERS:,} characters", file=str(path))
    return text


def suffix_of(path: Path) -> str:
    """The suffix that names the format, under any that names a compression."""
    return (Path(path.stem) if path.suffix.lower() in _OPENERS else path).suffix.lower()


def read_instance(path: Path, wanted: type | None = None) -> Reading:
    """`wanted` settles files, such as a CSV of numbers, that could hold several kinds of instance."""
    text = read_text(path)
    try:
        return parse(text, suffix_of(path), wanted)
    except InputError as error:
        error.file = error.file or str(path)
        raise


def parse(text: str, suffix: str = "", wanted: type | None = None) -> Reading:
    if not text.strip():
        raise InputError("it is empty")
    named = [candidate for candidate in FORMATS if suffix in candidate.suffixes]
    named = [candidate for candidate in named if candidate.gives is wanted] or named
    for candidate in named or FORMATS:
        if candidate.recognises(text):
            return candidate.read(text)
    if named:
        return named[-1].read(text)
    suffixes = sorted({suffix for candidate in FORMATS for suffix in candidate.suffixes})
    raise InputError(f"its format is not recognised; give it one of the endings {' '.join(suffixes)}")
