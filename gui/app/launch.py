"""The entry point. It imports nothing slow until Ctrl-C can no longer print a traceback."""

import gc
import signal
import sys
from collections.abc import Sequence


def main(words: Sequence[str] | None = None) -> int:
    """Run a command or open the window. With no words, they are this process's own."""
    if words is None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    from tallyscope.gui.app.command_line import run_words

    code = run_words(sys.argv[1:] if words is None else words, own_process=words is None)
    if words is None:
        gc.freeze()  # or Python would search numba's many objects for garbage on its way out
    return code


if __name__ == "__main__":
    sys.exit(main())
