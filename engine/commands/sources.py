"""The options that say where samples come from, for every command that tests them."""

import argparse
import glob
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from tallyscope.engine.commands.options import overridden
from tallyscope.engine.commands.progress import progress_line
from tallyscope.engine.core.errors import InputError

if TYPE_CHECKING:
    from tallyscope.engine.core.problem import Problem
    from tallyscope.engine.run.debugging.result import CheckResult
    from tallyscope.engine.run.experiment import Experiment


def add_source_options(parser: argparse.ArgumentParser) -> None:
    """Adds the options that name built-in samplers, Python files, commands and files of samples."""
    parser.add_argument(
        "--sampler",
        action="extend",
        nargs="+",
        default=[],
        metavar="NAME|CODE.py",
        help="built-in samplers, or Python files that define sample, sample_batch or step",
    )
    parser.add_argument(
        "--command",
        action="append",
        default=[],
        metavar="CMD",
        help="a program that prints samples; {file}, {n} and {seed} are filled in",
    )
    parser.add_argument(
        "--samples", action="extend", nargs="+", default=[], metavar="OUT", help="files of samples"
    )
    parser.add_argument(
        "--python", metavar="PATH", help="run CODE.py under this Python, which needs only numpy"
    )
    parser.add_argument("--chain", action="store_true", help="the samples are the states of one Markov chain")
    parser.add_argument(
        "-n", type=int, help="how many samples (default 100,000, all of a file, or 2 million calls of step)"
    )


def with_sources(arguments: argparse.Namespace, experiment: "Experiment") -> "Experiment":
    """The experiment with the samplers that the options name, or else with its own."""
    from tallyscope.engine.core.sampler import SAMPLERS
    from tallyscope.engine.run.debugging import choices

    if arguments.chain and not arguments.samples and not arguments.command:
        raise InputError("--chain describes a series of samples, so it needs --samples or --command")
    samplers, files = _expanded(arguments.sampler), _expanded(arguments.samples)
    if arguments.python and not any(map(choices.names_code, samplers)):
        raise InputError("--python runs a Python file, so it needs --sampler CODE.py")
    for word in samplers:
        if word not in (each.name for each in SAMPLERS) and Path(f"{word}.py").is_file():
            raise InputError(f"no built-in sampler is called {word!r}; for your file, write {word}.py")
    named = [
        *(
            choices.code_choice(word, **{"python": arguments.python, **dict(arguments.option)})
            if choices.names_code(word)
            else overridden(experiment.samplers[0], word, arguments)
            for word in samplers
        ),
        *(choices.command_choice(command, arguments.chain) for command in arguments.command),
        *(choices.samples_choice(path, arguments.chain) for path in files),
    ]
    saved = [overridden(choice, None, arguments) for choice in experiment.samplers]
    if arguments.allow_code:
        saved = [choices.allowed(choice) for choice in saved]
    return replace(experiment, samplers=tuple(named or saved))


def _expanded(words: list[str]) -> list[str]:
    """With patterns such as *.py replaced by their files, which Windows' shells leave to the program."""
    matches = ([] if Path(word).exists() else sorted(glob.glob(word)) for word in words)  # noqa: PTH207
    return [name for word, found in zip(words, matches, strict=True) for name in found or [word]]


def examine_sources(
    arguments: argparse.Namespace, experiment: "Experiment", problem: "Problem"
) -> "list[CheckResult]":
    """Tests each of the experiment's samplers, with a line of progress."""
    from tallyscope.engine.run.debugging.checking import examine

    limits = arguments.n, arguments.threads, arguments.timeout
    with progress_line("samples", arguments.n) as progress:
        return examine(experiment, problem, *limits, progress)
