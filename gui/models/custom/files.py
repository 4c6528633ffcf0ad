"""A distribution's file, as the window writes it and reads it again."""

from contextlib import suppress
from pathlib import Path

from PySide6.QtWidgets import QWidget

from tallyscope.engine.core.errors import InputError
from tallyscope.engine.core.files import replacing
from tallyscope.engine.instances.distribution import Distribution
from tallyscope.engine.run.debugging.choices import names_code
from tallyscope.engine.run.opening import read_distribution
from tallyscope.engine.samplers.external.distributions import allow_instance
from tallyscope.gui.app.document import is_shipped
from tallyscope.gui.app.session import Session
from tallyscope.gui.widgets.file_dialog import choose_destination


def on_disk(file: str) -> Distribution | None:
    """What the file holds now, if it is a Python file of the user's own."""
    with suppress(InputError, OSError, ValueError):
        if names_code(path := Path(file)) and path.is_file() and not is_shipped(path):
            return read_distribution(path)
    return None


def write_allowed(parent: QWidget, session: Session, stem: str, source: str) -> Distribution | None:
    """Write trusted code to a file that the user chooses, and let that file run."""
    if not (path := choose_destination(parent, "New distribution", stem, {".py": "Python"})):
        return None
    try:
        with replacing(path) as file:
            file.write(source.encode())
    except InputError as error:
        session.complain(str(error))
        return None
    allow_instance(distribution := Distribution(source, str(path.absolute())))
    return distribution
