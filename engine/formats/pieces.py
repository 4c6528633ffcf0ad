"""Long text a piece at a time, since a list of all its lines or words takes many times its own memory."""

from collections.abc import Iterator

import numpy as np

from tallyscope.engine.core.arrays import Array

_CHARACTERS = 1 << 18


def pieces(text: str, skipped: int = 0) -> Iterator[str]:
    """Cut at some of its line ends, which are left out, as are so many lines at the top."""
    start = 0
    for _ in range(skipped):
        start = text.find("\n", start) + 1
    while (stop := text.find("\n", start + _CHARACTERS)) >= 0:
        yield text[start:stop]
        start = stop + 1
    yield text[start:]


def bytes_in(text: str) -> Array:
    """Its UTF-8."""
    return np.frombuffer(text.encode(), np.uint8)


def count_words(text: str) -> int:
    """The stretches between separators."""
    words = 0
    for start in range(0, len(text), _CHARACTERS):
        codes = bytes_in((text[start - 1] if start else " ") + text[start : start + _CHARACTERS])
        apart = (codes <= ord(" ")) | (codes == ord(",")) | (codes == ord(";")) | (codes == ord("|"))
        words += int(np.count_nonzero(apart[:-1] > apart[1:]))
    return words
