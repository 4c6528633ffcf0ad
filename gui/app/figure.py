"""`tallyscope figure`: the window's view of a run, or the report on it, with no display."""

import argparse
import json
import math
import os
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from tallyscope.engine.commands.cli import DONE, note
from tallyscope.engine.commands.options import add_job_options, open_problem
from tallyscope.engine.commands.progress import progress_line
from tallyscope.engine.commands.sources import add_source_options, examine_sources, with_sources
from tallyscope.engine.commands.watchdog import WATCHDOG
from tallyscope.engine.core.errors import InputError, unknown_name
from tallyscope.engine.core.files import replacing

if TYPE_CHECKING:
    from tallyscope.engine.core.problem import Problem
    from tallyscope.engine.run.experiment import Experiment

_ENDINGS = (".png", ".svg", ".pdf", ".gif", ".csv", ".html")


def _size(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"([0-9]{3,4})[x×]([0-9]{3,4})", text)
    if not found or max(map(int, found.groups())) > 5000:
        raise argparse.ArgumentTypeError(f"{text!r} is not WIDTHxHEIGHT, each from 100 to 5000")
    return int(found[1]), int(found[2])


def _seconds(text: str) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= 30):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 to 30")
    return int(text)


def configure(parser: argparse.ArgumentParser) -> None:
    """Adds the command's options."""
    add_job_options(parser)
    add_source_options(parser)
    about = "a picture (.png, .svg, .pdf), the run (.gif), a plot's data (.csv) or the report (.html)"
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="OUT", help=about)
    parser.add_argument("--plot", metavar="NAME", help="one plot; default: the whole view")
    parser.add_argument("--size", type=_size, metavar="WxH", help="default: 1440x900, or 900x500 for a plot")
    parser.add_argument("--slide", action="store_true", help="type and lines large enough for a slide")
    parser.add_argument("--seconds", type=_seconds, default=6, help="how long a GIF lasts; default: 6")
    parser.add_argument("--dark", action="store_true", help="use the dark theme")


def run(arguments: argparse.Namespace) -> int:
    """Runs the experiment, and writes what the output's ending asks for."""
    from tallyscope.engine.run.debugging.checking import check_number_of_samples

    suffix = arguments.output.suffix.lower()
    if suffix not in _ENDINGS:
        raise unknown_name("ending", suffix, _ENDINGS)
    check_number_of_samples(arguments.n)
    if suffix == ".csv" and not arguments.plot:
        raise InputError("a CSV file holds one plot's data, so name it with --plot")
    experiment, problem = open_problem(arguments)
    experiment = with_sources(arguments, experiment)
    (_write_report if suffix == ".html" else _write_view)(arguments, experiment, problem)
    if arguments.json:
        print(
            json.dumps({"output": str(arguments.output), "model": experiment.model, "seed": experiment.seed})
        )
    note(f"Wrote {arguments.output}, with seed {experiment.seed}.")
    return DONE


def _write_report(arguments: argparse.Namespace, experiment: "Experiment", problem: "Problem") -> None:
    from tallyscope.engine.run.debugging.report import write_report

    WATCHDOG.lift_timeout()
    results = examine_sources(arguments, experiment, problem)
    for result in results:
        if result.error:
            raise result.error
    write_report(arguments.output, experiment, [result.snapshot for result in results if result.snapshot])


def _write_view(arguments: argparse.Namespace, experiment: "Experiment", _: "Problem") -> None:
    os.environ.update(QT_QPA_PLATFORM="offscreen", QT_LOGGING_RULES="default.warning=false")
    if sys.platform == "win32":  # where Qt finds no fonts without a screen
        os.environ.setdefault("QT_QPA_FONTDIR", os.path.expandvars(r"%WINDIR%\Fonts"))
    from tallyscope.gui.app.offscreen import Offscreen

    whole_files = arguments.samples and not (arguments.sampler or arguments.command)
    with (
        Offscreen(experiment, arguments.dark, arguments.timeout) as window,
        progress_line("samples") as report,
    ):
        window.prepare(arguments.plot, arguments.size, slide=arguments.slide)
        wanted = arguments.n or (math.inf if whole_files else window.usual_samples)
        most = math.inf if arguments.n else window.usual_trials
        if (suffix := arguments.output.suffix.lower()) == ".gif":
            window.film_growth(arguments.n or window.usual_samples, most, arguments.seconds)
        drawn = window.draw(wanted, lambda samples: report(samples, ""), most)
        if drawn < wanted < math.inf:
            more = "" if math.isinf(most) else " For a longer one, give -n."
            note(f"The run ended with {drawn:,} of the {wanted:,} samples.{more}")
        content = window.capture(suffix)
    with replacing(arguments.output) as file:
        file.write(content)
