"""Writing a file so that a failure leaves the old one whole."""

import os
import secrets
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from tallyscope.engine.core.errors import InputError

_WRITABLE = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


def stamp_of(path: Path) -> tuple[int, int, int] | None:
    """Something that changes whenever the file is written. None if there is no such file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the path's place only once it is complete."""
    try:
        if path.exists() and not path.is_file():  # a device or pipe cannot be replaced
            with path.open("wb") as file:
                yield file
            return
        target = path.resolve()
        # A rename asks only the folder's leave, and an administrator has leave for anything.
        if target.exists() and not (target.stat().st_mode & _WRITABLE and os.access(target, os.W_OK)):
            raise InputError("it is read-only; write to another file", file=str(path))
        draft = target.with_name(f".{secrets.token_hex(8)}.partial")
        try:
            with draft.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"it cannot be written: {error.strerror or error}", file=str(path)) from None
