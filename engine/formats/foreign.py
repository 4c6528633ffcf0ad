"""Files that are not read, known by their first bytes so that a refusal can name them."""

import re

from tallyscope.engine.core.errors import InputError

_AS_TEXT = "copy the instance into a text file"
_AS_TABLE = "save the table as .xlsx or CSV"
_AS_ARRAY = "save the array as .npy or CSV"
_SIGNATURES = (
    (rb"%PDF-|%!PS", "a PDF or PostScript document", _AS_TEXT),
    (rb"\{\\rtf", "an RTF document", _AS_TEXT),
    (rb"PK\x03\x04.*word/", "a Word document", _AS_TEXT),
    (rb"PK\x03\x04.*opendocument\.spreadsheet", "an OpenDocument spreadsheet", _AS_TABLE),
    (rb"\xd0\xcf\x11\xe0", "an old or encrypted Office file, such as .xls", _AS_TABLE),
    (rb"PK\x03\x04|PK\x05\x06", "a zip archive", "unpack it first"),
    (rb".{257}ustar[\0 ]", "a tar archive", "unpack it first"),
    (rb"7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd", "a 7z, RAR or Zstandard archive", "unpack it first"),
    (rb"\x1f\x8b|BZh[1-9]1AY|\xfd7zXZ", "compressed data under another ending", "add .gz, .bz2 or .xz"),
    (rb"MATLAB \d\.\d MAT-file", "a MATLAB .mat file", "save the matrix with writematrix"),
    (rb"\x89HDF|CDF[\x01\x02]", "an HDF5 or NetCDF file", _AS_ARRAY),
    (rb"PAR1[\0\x15]|ARROW1\0", "a Parquet or Arrow table", _AS_TABLE),
    (rb"SQLite format 3", "an SQLite database", _AS_TABLE),
    (rb"RD[XA][23]\n|X\n\0\0\0[\x02\x03]", "an R data file", _AS_TABLE),
    (
        rb"\x80[\x02-\x05]|\([ld]p[01]\n|c[\w.]+\n_reconstruct",
        "a Python pickle",
        "it could run code, so pass its object to load() in Python",
    ),
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP|BM....\0{4}", "an image", _AS_TEXT),
    (rb"(?i)\s*<(!doctype html|html)", "a web page", "download the raw file"),
    (rb"version https://git-lfs", "a Git LFS pointer", "fetch the file with git lfs pull"),
)
_SIGNATURE_BYTES = 4096


def refuse_foreign(data: bytes) -> None:
    """Says what the file is and what to do, if its format is a known one that is not read."""
    for signature, kind, advice in _SIGNATURES:
        if re.match(signature, data[:_SIGNATURE_BYTES], re.DOTALL):
            raise InputError(f"it is {kind}, which Tallyscope does not read; {advice}")
