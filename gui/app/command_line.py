"""The whole command line. Qt is imported only for the window, `figure` and `desktop`."""

import argparse
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path

from tallyscope.engine.commands import cli
from tallyscope.engine.commands.options import add_problem_options

COMMANDS = {
    **cli.COMMANDS,
    "figure": ("tallyscope.gui.app.figure", "save a picture or a report of a run"),
    "desktop": (
        "tallyscope.gui.desktop.command",
        "add Tallyscope to the desktop's menu, or remove it",
    ),
}


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object) -> None:
        from importlib.metadata import version

        print(f"tallyscope {version('tallyscope')}")
        parser.exit()


def run_words(words: Sequence[str], own_process: bool) -> int:
    """Run the command that the first word names, or else open the window."""
    if words and words[0] in COMMANDS:
        return cli.run_command(COMMANDS, words, own_process)
    parser = argparse.ArgumentParser(
        prog="tallyscope",
        description="An oscilloscope for samplers. With no command, it opens the window.",
        epilog="commands, each with its own --help:\n"
        + "\n".join(f"  {name:8}{text}" for name, (_, text) in COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add_problem_options(parser, optional_file=True)
    parser.add_argument("--sampler", metavar="NAME", help="see `tallyscope list samplers`")
    parser.add_argument("--run", action="store_true", help="start flat out")
    parser.add_argument("--version", action=_Version, nargs=0, help="print the version")
    arguments, surplus = parser.parse_known_args(words)
    if surplus or (arguments.file and not Path(arguments.file).exists()):
        for meant in get_close_matches(words[0], COMMANDS, 1, 0.75):
            parser.exit(
                cli.BAD_INPUT, f"tallyscope: there is no command {words[0]!r}; did you mean {meant}?\n"
            )
    if surplus:
        parser.error(f"unrecognized arguments: {' '.join(surplus)}")
    from tallyscope.gui.app.application import open_window

    return cli.exit_code(lambda: open_window(arguments))
