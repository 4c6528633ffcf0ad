"""Windows, where the Start menu is a folder of shortcuts, and the registry says what opens each file."""

import sys
from pathlib import Path

from PySide6.QtCore import QSettings, QStandardPaths

from tallyscope.engine.core.errors import InputError
from tallyscope.engine.run.saving import SUFFIX
from tallyscope.gui.desktop import windows_shell
from tallyscope.gui.desktop.desktop import FILE_KIND, NAME, Desktop, data_folder, remove_empty, write_icon

assert sys.platform == "win32"

CLASSES = r"HKEY_CURRENT_USER\Software\Classes"
_TYPE = f"{NAME}.Experiment"
_OPENER, _OFFER = f"{SUFFIX}/Default", f"{SUFFIX}/OpenWithProgids/{_TYPE}"


class Windows(Desktop):
    """A shortcut, its icon, and two keys in the user's part of the registry."""

    menu = "the Start menu"

    def __init__(self) -> None:
        programs = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.ApplicationsLocation)
        self.entry = Path(programs) / f"{NAME}.lnk"
        self._icon = data_folder() / NAME / f"{NAME}.ico"

    def identify(self) -> None:
        windows_shell.name_this_process(NAME)

    def _add(self, program: Path) -> None:
        write_icon(self._icon, 256)
        classes = QSettings(CLASSES, QSettings.Format.NativeFormat)
        classes.setValue(f"{_TYPE}/Default", FILE_KIND)
        classes.setValue(f"{_TYPE}/DefaultIcon/Default", str(self._icon))
        classes.setValue(f"{_TYPE}/shell/open/FriendlyAppName", NAME)
        classes.setValue(f"{_TYPE}/shell/open/command/Default", f'"{program}" "%1"')
        classes.setValue(_OFFER, "")
        if not classes.value(_OPENER):  # another program's claim is left to it
            classes.setValue(_OPENER, _TYPE)
        _announce(classes)
        windows_shell.write_shortcut(self.entry, program, self._icon, NAME)

    def _remove(self) -> None:
        classes = QSettings(CLASSES, QSettings.Format.NativeFormat)
        classes.remove(_TYPE)
        classes.remove(_OFFER)
        if classes.value(_OPENER) == _TYPE:
            classes.remove(_OPENER)
        classes.beginGroup(SUFFIX)
        if not classes.allKeys():
            classes.remove("")
        _announce(classes)
        self.entry.unlink(missing_ok=True)
        self._icon.unlink(missing_ok=True)
        remove_empty(self._icon.parent)


def _announce(classes: QSettings) -> None:
    classes.sync()
    if classes.status() != QSettings.Status.NoError:
        raise InputError("it cannot be changed", file=CLASSES)
    windows_shell.announce_file_types()
