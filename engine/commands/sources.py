"""The options that say where samples come from, for every command that tests them."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from tallyscope.engine.base.errors import InputError
from tallyscope.engine.commands.options import overridden

if TYPE_CHECKING:
    from tallyscope.engine.run.experiment import Experiment


def add_source_options(parser: argparse.ArgumentParser) -> None:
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
    parser.add_argument("--chain", action="store_true", help="the samples are the states of one Markov chain")
    parser.add_argument(
        "--allow-code", action="store_true", help="run the code that a saved experiment names"
    )
    parser.add_argument("-n", type=int, help="how many samples (default 100,000, or all of a file)")


def with_sources(arguments: argparse.Namespace, experiment: "Experiment") -> "Experiment":
    """The experiment with the samplers that the options name, or else with its own."""
    from tallyscope.engine.diagnosis import choices

    if arguments.chain and not arguments.samples:
        raise InputError("--chain describes a file of samples, so it needs --samples")
    named = [
        *(
            choices.code_choice(word, **dict(arguments.option))
            if choices.names_code(word)
            else overridden(experiment.samplers[0], word, arguments)
            for word in arguments.sampler
        ),
        *map(choices.command_choice, arguments.command),
        *(choices.samples_choice(path, arguments.chain) for path in arguments.samples),
    ]
    saved = [overridden(choice, None, arguments) for choice in experiment.samplers]
    if arguments.allow_code:
        saved = [choices.allowed(choice) for choice in saved]
    return replace(experiment, samplers=tuple(named or saved))


def instance_file(arguments: argparse.Namespace) -> Path | None:
    """FILE, if it is the instance itself rather than an experiment."""
    path = Path(arguments.file)
    return path if path.is_file() and path.suffix.lower() != ".tally" else None
