"""Where the user's lessons are kept, and the list of them."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSettings, QStandardPaths

from tallyscope.engine.core.errors import InputError
from tallyscope.engine.run.lessons import lesson_title
from tallyscope.gui.app.document import is_shipped

_MOST_ELSEWHERE = 20


def library() -> Path:
    """The folder that holds lessons made in the window, and those opened from one file."""
    data = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.AppLocalDataLocation)
    return Path(data).resolve() / "lessons"


def remember(folder: Path) -> None:
    """List a lesson that is kept outside the library."""
    if not is_shipped(folder) and folder.parent != library():
        folders = list(dict.fromkeys([folder, *_elsewhere()]))[:_MOST_ELSEWHERE]
        QSettings().setValue("lessons", [str(each) for each in folders])


def own_lessons() -> dict[Path, str]:
    """Their titles, in alphabetical order."""
    titles = {}
    for folder in (*library().glob("*/"), *_elsewhere()):
        with suppress(InputError):  # it has been emptied or moved
            titles[folder] = lesson_title(folder)
    return dict(sorted(titles.items(), key=lambda entry: entry[1].casefold()))


def _elsewhere() -> list[Path]:
    names: Any = QSettings().value("lessons", [], list)
    return [Path(name) for name in names]
