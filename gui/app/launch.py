"""The entry points. They import nothing slow until Ctrl-C can no longer print a traceback."""

import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path


def main(words: Sequence[str] | None = None) -> int:
    """Run a command or open the window. With no words, they are this process's own."""
    if words is None:
        _take_over_process()
    from tallyscope.gui.app.command_line import run_words

    code = run_words(sys.argv[1:] if words is None else words, own_process=words is None)
    if words is None:
        gc.freeze()  # or Python would search numba's many objects for garbage on its way out
    return code


def main_window() -> int:
    """What the desktop runs: the window alone, with no console, on the file that was clicked."""
    _take_over_process()
    from tallyscope.gui.desktop.start import DesktopApplication

    DesktopApplication(sys.argv)
    return main([])


def _take_over_process() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name) or Path(os.devnull).open("w")  # noqa: SIM115  pythonw.exe has neither
        if isinstance(stream, io.TextIOWrapper):  # Windows would write to a pipe in a code page
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
        setattr(sys, name, stream)


if __name__ == "__main__":
    sys.exit(main())
