"""Binary files that hold tables: Excel's .xlsx, and numpy's .npy and .npz. Nothing in them is run."""

import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from tallyscope.engine.core.errors import InputError, unknown_name
from tallyscope.engine.formats.objects import read_object, table_text
from tallyscope.engine.formats.reading import (
    FORMATS,
    MAX_CHARACTERS,
    Ambiguous,
    Format,
    Reading,
    fitting,
    read_content,
)
from tallyscope.engine.instances.graph import Graph
from tallyscope.engine.instances.matrix import Matrix
from tallyscope.engine.instances.points import Points

MAX_WORKBOOK_BYTES = 60_000_000  # once unpacked, which is about a million and a half cells
_MOST_PARTS = 100
_NOT_WORKED_OUT = re.compile(rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>')

Part = Callable[[type | None, str | None], Reading]  # from the kind that is wanted, and a layout


def _read(
    name: str,
    parts: Callable[[bytes], Mapping[str, Part]],
    data: bytes,
    wanted: type | None = None,
    detail: str = "",
) -> Reading:
    """The detail is a part's name, a colon and a layout, either of which may be left out."""
    asked, _, layout = detail.partition(":")
    found = parts(data)
    if not 0 < len(found) <= _MOST_PARTS:
        raise InputError(f"it must hold from 1 to {_MOST_PARTS} tables, not {len(found):,}")
    if asked and asked not in found:
        raise unknown_name("part", asked, found)

    def read(part: str) -> Reading:
        def placed(reading: Reading) -> Reading:
            kind = f"{reading.kind} in “{part}”" if part else reading.kind
            others = tuple(map(placed, reading.others))
            return replace(
                reading, kind=kind, format=f"{name}:{part}:{reading.format}".rstrip(":"), others=others
            )

        try:
            return placed(found[part](wanted, layout or None))
        except Ambiguous as error:
            raise Ambiguous(list(map(placed, error.readings))) from None

    if asked or len(found) == 1:
        return read(asked or next(iter(found)))
    readings = [reading for part in found for reading in fitting(read, part)]
    if not readings:
        return read(next(iter(found)))
    raise Ambiguous(readings)


@contextmanager
def _intact(kind: str) -> Iterator[None]:
    """The libraries that open these files raise errors of every type on damaged ones."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise InputError(f"it is not a whole {kind} file: {error}") from None


def _members(data: bytes) -> list[str]:
    try:
        return zipfile.ZipFile(io.BytesIO(data)).namelist() if data.startswith(b"PK\x03\x04") else []
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        return []


def _archive(data: bytes, most: int) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(io.BytesIO(data))
    if sum(member.file_size for member in archive.infolist()) > most:
        raise InputError(f"unpacked, it is longer than the limit of {most:,} bytes")
    return archive


def _sheets(data: bytes) -> dict[str, Part]:
    import openpyxl

    with _intact(".xlsx"):
        archive = _archive(data, MAX_WORKBOOK_BYTES)
        for member in archive.namelist():
            if member.startswith("xl/worksheets/") and (cell := _NOT_WORKED_OUT.search(archive.read(member))):
                raise InputError(
                    f"the formula in {cell[1].decode()} has no value yet; save it from a spreadsheet"
                )
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        texts = {sheet.title: table_text(_rows(sheet)) for sheet in book.worksheets}
    return {name: partial(read_content, text, ".tsv") for name, text in texts.items() if text.strip()}


def _rows(sheet: Any) -> Iterator[tuple[object, ...]]:
    sheet.reset_dimensions()  # which some programs state wrongly
    cells = 0
    for row in sheet.values:
        if (cells := cells + len(row) + 1) > MAX_WORKBOOK_BYTES // 10:
            raise InputError(f"a sheet may span at most {MAX_WORKBOOK_BYTES // 10:,} cells")
        yield row


def _array(data: bytes) -> Any:
    file = io.BytesIO(data)
    first = np.lib.format.read_magic(file) == (1, 0)
    shape, _, kind = (np.lib.format.read_array_header_1_0 if first else np.lib.format.read_array_header_2_0)(
        file
    )
    if kind.hasobject:
        raise InputError("it holds pickled Python objects, which could run code; save an array of numbers")
    if np.prod(shape, dtype=float) * kind.itemsize > len(data):
        raise InputError("it is shorter than its header says")
    return np.load(io.BytesIO(data), allow_pickle=False)


def _only_array(data: bytes) -> dict[str, Part]:
    with _intact(".npy"):
        return {"": partial(read_object, _array(data))}


def _arrays(data: bytes) -> dict[str, Part]:
    with _intact(".npz"):
        archive = _archive(data, MAX_CHARACTERS)
        arrays = {name.removesuffix(".npy"): _array(archive.read(name)) for name in archive.namelist()}
        if arrays.keys() >= {"format", "shape", "data"}:
            from scipy.sparse import load_npz

            matrix = load_npz(io.BytesIO(data))
            if hasattr(matrix, "check_format"):
                matrix.check_format()
            arrays = {"": matrix}
    return {name: partial(read_object, array) for name, array in arrays.items()}


for _name, _title, _recognises, _parts in (
    ("xlsx", "an Excel workbook", lambda data: "xl/workbook.xml" in _members(data), _sheets),
    ("npy", "a numpy array", lambda data: data.startswith(b"\x93NUMPY"), _only_array),
    (
        "npz",
        "numpy arrays, or a SciPy sparse matrix",
        lambda data: {name[-4:] for name in _members(data)} == {".npy"},
        _arrays,
    ),
):
    _reader = partial(_read, _name, _parts)
    FORMATS.add(
        Format(
            _name,
            _title,
            96,
            (f".{_name}",),
            _recognises,
            _reader,
            {kind: partial(_reader, wanted=kind) for kind in (Graph, Matrix, Points)},
            binary=True,
            choose=_reader,
            read_part=_reader,
        )
    )
