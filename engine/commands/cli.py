"""The command line. Each command's module has `configure(parser)` and `run(arguments)`."""

import argparse
import errno
import importlib
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from tallyscope.engine.commands.progress import note as note
from tallyscope.engine.commands.watchdog import INTERRUPTED, WATCHDOG
from tallyscope.engine.core.errors import OUT_OF_MEMORY, InputError, OutOfReach

DONE, FAULT_FOUND, BAD_INPUT, UNDECIDED = range(4)

COMMANDS = {
    "count": ("tallyscope.engine.commands.count", "count exactly, or estimate with an interval"),
    "sample": ("tallyscope.engine.commands.sample", "draw samples"),
    "check": ("tallyscope.engine.commands.check", "test a sampler: is it wrong, where, and why"),
    "study": ("tallyscope.engine.commands.study", "study a chain or an approximation scheme"),
    "list": ("tallyscope.engine.commands.listing", "list models, samplers, methods, examples or lessons"),
}


def run_command(
    commands: Mapping[str, tuple[str, str]], words: Sequence[str], own_process: bool = False
) -> int:
    """words[0] names the command. In its own process, it is held to its timeout and to Ctrl-C."""
    module, summary = commands[words[0]]
    command = importlib.import_module(module)
    parser = argparse.ArgumentParser(prog=f"tallyscope {words[0]}", description=f"{summary.capitalize()}.")
    command.configure(parser)
    arguments = parser.parse_args(words[1:])
    job = partial(exit_code, lambda: command.run(arguments))
    return WATCHDOG.run(job, arguments.timeout) if own_process and "timeout" in arguments else job()


def exit_code(job: Callable[[], int]) -> int:
    """Runs a command, and turns each way that it can end into a message and an exit code."""
    try:
        code = job()
        sys.stdout.flush()
        return code
    except InputError as error:
        note(f"tallyscope: {error}")
        return BAD_INPUT
    except OutOfReach as error:
        note(f"tallyscope: out of reach: {error}")
        return UNDECIDED
    except MemoryError:
        note(f"tallyscope: out of reach: {OUT_OF_MEMORY}")
        return UNDECIDED
    except KeyboardInterrupt:
        return INTERRUPTED
    except OSError as error:  # such as a full disk
        _drop_output()
        if _is_broken_pipe(error):  # the reader, such as `head`, has all that it wants
            return DONE
        note(f"tallyscope: {error}")
        return BAD_INPUT


def _is_broken_pipe(error: OSError) -> bool:
    as_windows_says = sys.platform == "win32" and error.errno == errno.EINVAL and not error.filename
    return isinstance(error, BrokenPipeError) or as_windows_says


def _drop_output() -> None:
    """Or Python would try to write it again on leaving."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
