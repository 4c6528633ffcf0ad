"""`tallyscope desktop`."""

import argparse

from tallyscope.engine.commands.cli import DONE
from tallyscope.gui.desktop.systems import this_desktop


def configure(parser: argparse.ArgumentParser) -> None:
    """Adds the command's options."""
    parser.add_argument("action", choices=("add", "remove"), help="for this user alone")


def run(arguments: argparse.Namespace) -> int:
    """Adds the menu entry or removes it, and says so."""
    desktop = this_desktop()
    print(desktop.add() if arguments.action == "add" else desktop.remove())
    return DONE
