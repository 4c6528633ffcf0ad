"""Options that several commands share. Heavy imports wait until a command runs."""

import argparse
import math
import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tallyscope.engine.commands.cli import note
from tallyscope.engine.core.errors import InputError

if TYPE_CHECKING:
    from tallyscope.engine.core.problem import Problem
    from tallyscope.engine.run.experiment import Choice, Experiment


def _pair(text: str) -> tuple[str, str]:
    key, equals, value = text.rpartition("=")
    if not equals or not key:
        raise argparse.ArgumentTypeError(f"{text!r} is not KEY=VALUE")
    return key.strip(), value.strip().strip('"')


def _seconds(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive number of seconds")
    return float(text)


def _source(word: str) -> str:
    """Where there is no such file, the name of an example or lesson stands for its path."""
    if not re.fullmatch(r"[a-z0-9-]{1,80}", word) or Path(word).exists():
        return word
    from tallyscope.engine.run.examples import RESOURCES

    shipped = (*sorted(RESOURCES.glob("examples/*")), *sorted(RESOURCES.glob("lessons/*")))
    named = (path for path in shipped if path.stem.partition("-")[2] == word)
    return str(next(named, None) or next(RESOURCES.glob(f"distributions/{word}.py"), word))


def add_problem_options(parser: argparse.ArgumentParser, optional_file: bool = False) -> None:
    """Adds the options that choose a problem: its file, model, settings, pins and seed."""
    pairs: dict[str, Any] = {"action": "append", "type": _pair, "default": []}
    parser.add_argument(
        "file",
        type=_source,
        metavar="FILE",
        nargs="?" if optional_file else None,
        help="a formula, graph, distribution.py or experiment, or a name from `tallyscope list examples`",
    )
    parser.add_argument("--model", metavar="NAME", help="what to count; see `tallyscope list models`")
    parser.add_argument("--format", metavar="NAME", help="how to read FILE; see `tallyscope list formats`")
    parser.add_argument("--param", metavar="KEY=VALUE", help="a parameter of the model", **pairs)
    parser.add_argument("--option", metavar="KEY=VALUE", help="an option of the sampler or method", **pairs)
    parser.add_argument("--pin", metavar="NAME=VALUE", help="condition on a variable's value", **pairs)
    parser.add_argument("--seed", type=int, help="default: a saved experiment's, or a fresh one")


def add_job_options(parser: argparse.ArgumentParser) -> None:
    """Adds the problem's options, and those for threads, time and output."""
    add_problem_options(parser)
    parser.add_argument("--threads", type=int, help="default: all cores; results do not depend on it")
    parser.add_argument("--timeout", type=_seconds, metavar="SECONDS", help="give up, with exit code 3")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.add_argument(
        "--allow-code", action="store_true", help="run the code that a saved experiment names"
    )


def open_from(
    arguments: argparse.Namespace, guess_model: bool = False
) -> "tuple[Experiment, tuple[str, ...]]":
    """The experiment that the options describe, and notes on how its file was read."""
    from tallyscope.engine.run.experiment import checked_seed
    from tallyscope.engine.run.opening import open_experiment

    experiment, notes = open_experiment(
        arguments.file,
        arguments.model,
        dict(arguments.param),
        guess_model=guess_model,
        format=arguments.format,
    )
    seed = experiment.seed if arguments.seed is None else checked_seed(arguments.seed)
    pins: dict[str, str] = {}
    for name, value in arguments.pin:
        if pins.setdefault(name, value) != value:
            raise InputError(f"{name} is pinned twice, to {pins[name]} and to {value}")
    return replace(experiment, pins={**experiment.pins, **pins}, seed=seed), notes


def open_problem(arguments: argparse.Namespace) -> "tuple[Experiment, Problem]":
    """The experiment and problem that the options name. The reader's notes go to standard error."""
    from tallyscope.engine.run.opening import allow_if_asked

    experiment, notes = open_from(arguments)
    allow_if_asked(experiment, arguments.file, arguments.allow_code)
    _spare_inputs(arguments, experiment)
    try:
        problem = experiment.problem()
    except InputError as error:
        error.file = error.file or arguments.file
        raise
    for text in (*notes, *problem.notes):
        note(text)
    return experiment, problem


def _spare_inputs(arguments: argparse.Namespace, experiment: "Experiment") -> None:
    given = vars(arguments)
    for output in filter(None, map(given.get, ("output", "report"))):
        from tallyscope.engine.run.debugging.inputs import check_not_an_input

        lists = (given.get(option) for option in ("sampler", "command", "samples"))
        named = [word for words in lists if isinstance(words, list) for word in words]
        check_not_an_input(Path(output), experiment, Path(arguments.file), named)


def overridden(saved: "Choice", name: str | None, arguments: argparse.Namespace) -> "Choice":
    """A saved experiment's sampler or method, under what the command line says."""
    kept = saved.options if name in (None, saved.name) else {}
    return replace(saved, name=name or saved.name, options={**kept, **dict(arguments.option)})
