"""Desktops that follow freedesktop.org's specifications of desktop entries, file types and icon themes."""

import re
from pathlib import Path

from PySide6.QtGui import QGuiApplication

from tallyscope.engine.run.saving import SUFFIX
from tallyscope.gui.desktop.desktop import FILE_KIND, ICON, NAME, SUMMARY, Desktop, data_folder, notify, write

_TYPE = "application/x-tallyscope"
_ENTRY = f"""[Desktop Entry]
Type=Application
Name={NAME}
Comment={SUMMARY}
Icon=tallyscope
Categories=Education;Math;
MimeType={_TYPE};
StartupWMClass={NAME}
"""
_FILE_TYPE = f"""<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="{_TYPE}">
    <comment>{FILE_KIND}</comment>
    <sub-class-of type="text/plain"/>
    <icon name="tallyscope"/>
    <glob pattern="*{SUFFIX}"/>
  </mime-type>
</mime-info>
"""


class Linux(Desktop):
    """Three files in the user's data folder."""

    menu = "the applications menu"

    def __init__(self) -> None:
        self._data = data_folder()
        self.entry = self._data / "applications/tallyscope.desktop"
        self._file_type = self._data / "mime/packages/tallyscope.xml"
        self._icon = self._data / "icons/hicolor/scalable/apps/tallyscope.svg"

    def identify(self) -> None:
        if self.entry.exists():  # or Qt would complain
            QGuiApplication.setDesktopFileName(self.entry.stem)

    def _add(self, program: Path) -> None:
        write(self._icon, ICON.read_bytes())
        write(self._file_type, _FILE_TYPE.encode())
        write(self.entry, f"{_ENTRY}Exec={_quoted(program)} %f\n".encode())
        self._refresh()

    def _remove(self) -> None:
        for path in (self.entry, self._file_type, self._icon):
            path.unlink(missing_ok=True)
        self._refresh()

    def _refresh(self) -> None:
        notify("update-mime-database", self._data / "mime")
        notify("update-desktop-database", self.entry.parent)


def _quoted(program: Path) -> str:
    """Escaped once as a word of a command, and again as a value in the file."""
    word = re.sub(r'["`$\\]', r"\\\g<0>", str(program))
    return '"' + word.replace("\\", "\\\\").replace("%", "%%") + '"'
