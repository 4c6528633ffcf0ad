"""The encodings that XML, DOT and GML give their files. Everything else is UTF-8."""

import codecs
import re

from tallyscope.engine.core.errors import InputError

_BYTES_TO_SEARCH = 100_000
_WIDE_XML = (codecs.BOM_UTF16_LE + b"<\0", codecs.BOM_UTF16_BE + b"\0<")
_XML = re.compile(rb"""\s*+<\?xml[^>]*?\sencoding\s*=\s*["']([A-Za-z][\w.-]*)""")
_DOT = re.compile(rb"graph\b[^{\n]{0,200}\s*+\{", re.IGNORECASE)
_LATIN_CHARSET = re.compile(rb'\bcharset"?\s*=\s*"?(latin-?1|l1|iso[-_]?8859-1|iso-ir-100)\b', re.IGNORECASE)
_GML = re.compile(rb"^[ \t]*graph\s*+\[", re.IGNORECASE | re.MULTILINE)


def in_utf8(data: bytes) -> bytes:
    """A file that has its own encoding is converted. Any other is left as it is."""
    top = data[:_BYTES_TO_SEARCH]
    if top.startswith(_WIDE_XML):
        return _converted(data, "utf-16")
    if declared := _XML.match(top):
        name = declared[1].decode()
        return data if name.lower().startswith("utf") else _converted(data, name)
    if _DOT.search(top):
        return _converted(data, "latin-1") if _LATIN_CHARSET.search(top) else data
    if _GML.search(top):
        try:
            data.decode()  # as igraph and yEd write it
        except UnicodeDecodeError:
            return _converted(data, "latin-1")  # as its specification has it
    return data


def _converted(data: bytes, encoding: str) -> bytes:
    try:
        return data.decode(encoding).encode()
    except (LookupError, UnicodeError):
        raise InputError(f"it cannot be read as {encoding}, which it says is its encoding") from None
