"""What each system's desktop must do. All of it is for this user alone, so none needs an administrator."""

import subprocess
from abc import ABC, abstractmethod
from contextlib import suppress
from importlib.metadata import files
from pathlib import Path
from typing import ClassVar

from PySide6.QtCore import QSize, QStandardPaths
from PySide6.QtGui import QImageReader

from tallyscope.engine.core.errors import InputError
from tallyscope.engine.run.examples import RESOURCES

NAME, SUMMARY, FILE_KIND = "Tallyscope", "An oscilloscope for samplers", "Tallyscope experiment"
ICON = RESOURCES / "icon.svg"
_PROGRAM = "tallyscope-window"


class Desktop(ABC):
    """One system's menu of applications, and its table of which opens each kind of file."""

    menu: ClassVar[str]  # as its users call it
    entry: Path  # the file that is there while Tallyscope is in the menu

    def add(self) -> str:
        """Put this copy of Tallyscope in the menu, in the place of any other, and say so."""
        self._add(installed_program())
        return f"Tallyscope is in {self.menu}, and opens .tally files on a double click."

    def remove(self) -> str:
        """Undo `add` and nothing else, and say so."""
        self._remove()
        return f"Tallyscope is not in {self.menu}."

    def identify(self) -> None:  # noqa: B027
        """Have the taskbar show this process as Tallyscope, and not as Python."""

    @abstractmethod
    def _add(self, program: Path) -> None: ...

    @abstractmethod
    def _remove(self) -> None: ...


def installed_program() -> Path:
    """The program that opens the window with no console."""
    for file in files("tallyscope") or ():
        if file.stem == _PROGRAM:
            return Path(file.locate()).resolve()
    raise InputError(f"the program {_PROGRAM} is missing; install Tallyscope again")


def data_folder() -> Path:
    """Where this user's applications keep their files."""
    return Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericDataLocation))


def write(path: Path, content: bytes) -> None:
    """Write a file, and any folders that it needs."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def write_icon(path: Path, pixels: int) -> None:
    """Write the icon in the format that the path's suffix names."""
    path.parent.mkdir(parents=True, exist_ok=True)
    reader = QImageReader(str(ICON))
    reader.setScaledSize(QSize(pixels, pixels))
    if not reader.read().save(str(path)):
        raise InputError("it cannot be written", file=str(path))


def remove_empty(*folders: Path) -> None:
    """Remove each folder in turn, unless it holds something."""
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()


def notify(*words: str | Path) -> None:
    """Run the program that has a desktop notice a change, if this desktop has it."""
    with suppress(FileNotFoundError):
        subprocess.run(words, capture_output=True, check=False)
