"""Choosing among the systems."""

import sys

from tallyscope.gui.desktop.desktop import Desktop


def this_desktop() -> Desktop:
    """That of the system that this is running on."""
    if sys.platform == "win32":
        from tallyscope.gui.desktop.windows import Windows

        return Windows()
    if sys.platform == "darwin":
        from tallyscope.gui.desktop.macos import MacOS

        return MacOS()
    from tallyscope.gui.desktop.linux import Linux

    return Linux()
