"""`tallyscope study`."""

import argparse
import json

from tallyscope.engine.commands.cli import DONE, note
from tallyscope.engine.commands.options import add_job_options, open_problem
from tallyscope.engine.commands.progress import progress_line


def configure(parser: argparse.ArgumentParser) -> None:
    """Adds the command's options, and lists the studies in its help."""
    from tallyscope.engine.studies.study import STUDIES

    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.epilog = "studies, with their options:\n" + "\n".join(
        f"  {each.name} [{', '.join(option.name for option in each.parameters)}]\n    {each.summary}".replace(
            " []", ""
        )
        for each in STUDIES
    )
    parser.add_argument("study", metavar="STUDY", help="one of those below")
    add_job_options(parser)
    parser.add_argument(
        "--sampler", metavar="NAME|CODE.py", help="the chain to study; default: the first that fits"
    )


def run(arguments: argparse.Namespace) -> int:
    """Runs the study and prints its result."""
    from tallyscope.engine.run.debugging.checking import sampler_choice
    from tallyscope.engine.run.experiment import Choice
    from tallyscope.engine.studies.study import study_with

    experiment, problem = open_problem(arguments)
    sampler = sampler_choice(arguments.sampler, {}) if arguments.sampler else experiment.samplers[0]
    choice = Choice(arguments.study, dict(arguments.option))
    with progress_line("steps", at_first=f"running the study {arguments.study}"):
        result = study_with(problem, choice, sampler, experiment.seed, arguments.timeout)
    print(json.dumps(result.as_json()) if arguments.json else result)
    note(f"Seed {experiment.seed}.")
    return DONE
