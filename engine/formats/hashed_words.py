"""A long text's words as numbers, to size up the graph in it before the time goes into splitting it."""

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows
from tallyscope.engine.core.kernels import kernel
from tallyscope.engine.formats.pieces import bytes_in, pieces

_LETTER, _GAP, _IGNORED, _COMMENT, _LINE_END = range(5)


def hashed_words(text: str, comments: bytes) -> Rows:
    """A row for each line that has a word. One of `comments`, where a word would begin, ends its line."""
    kinds = np.full(256, _LETTER, np.uint8)
    for some, kind in (b" \t,;:[]{}", _GAP), (b"->'\"", _IGNORED), (comments, _COMMENT), (b"\n", _LINE_END):
        kinds[list(some)] = kind
    parts = []
    for piece in pieces(text):
        data = bytes_in(f"{piece}\n")
        codes, firsts = np.empty(len(data), np.int64), np.empty(len(data), np.bool_)
        found = _hash_words(data, kinds, codes, firsts)
        parts.append((codes[:found].copy(), firsts[:found].copy()))
    codes, firsts = map(np.concatenate, zip(*parts, strict=True))
    return Rows(np.append(np.flatnonzero(firsts), len(codes)), codes)


def count_distinct(codes: Array) -> int:
    """By sorting, which is several times quicker than `np.unique`'s hashing."""
    return int(np.count_nonzero(np.diff(np.sort(codes)))) + bool(len(codes))


@kernel
def _hash_words(data: Array, kinds: Array, codes: Array, firsts: Array) -> int:
    found = code = 0
    first, comment = True, False
    for byte in data:
        kind = kinds[byte]
        if kind == _LETTER or (kind == _COMMENT and code != 0):
            code = (code * 1_000_003 + int(byte)) & (2**43 - 1)
        elif kind == _COMMENT:
            comment = True
        elif kind != _IGNORED:
            if code != 0 and not comment:
                codes[found], firsts[found] = code, first
                found, first = found + 1, False
            code = 0
            if kind == _LINE_END:
                first, comment = True, False
    return found
