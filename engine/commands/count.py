"""`tallyscope count`."""

import argparse
import json

from tallyscope.engine.commands.cli import DONE, note
from tallyscope.engine.commands.options import add_job_options, open_problem, overridden
from tallyscope.engine.commands.progress import progress_line
from tallyscope.engine.commands.watchdog import WATCHDOG
from tallyscope.engine.core.errors import OutOfReach


def configure(parser: argparse.ArgumentParser) -> None:
    """Adds the command's options."""
    add_job_options(parser)
    parser.add_argument(
        "--method", metavar="NAME", help="auto (default), exact, or see `tallyscope list methods`"
    )
    parser.add_argument("--epsilon", type=float, metavar="E", help="relative error to stop at (default 0.1)")
    parser.add_argument(
        "--delta", type=float, metavar="D", help="chance that the interval misses (default 0.05)"
    )
    parser.add_argument("--one-sided", action="store_true", help="give Z with the count in [Z, (1 + E) Z]")


def run(arguments: argparse.Namespace) -> int:
    """Prints the count, or the best estimate so far if it is out of reach."""
    from tallyscope.engine.run.counting import CountResult, count_with

    def show(result: CountResult) -> None:
        text = json.dumps(result.as_json()) if arguments.json else str(result)
        WATCHDOG.last_words = lambda: None
        print(text, flush=True)
        if result.trials:
            note(f"Seed {result.seed}.")

    def keep(reached: CountResult) -> None:
        WATCHDOG.last_words = lambda: show(reached)
        if reached.trials:
            report(reached.trials, " · ".join(reached.text.replace("\n", " · ").split(" · ")[:2]))

    experiment, problem = open_problem(arguments)
    try:
        with progress_line("trials", at_first="counting") as report:
            result = count_with(
                problem,
                overridden(experiment.method, arguments.method, arguments),
                experiment.epsilon if arguments.epsilon is None else arguments.epsilon,
                experiment.delta if arguments.delta is None else arguments.delta,
                experiment.seed,
                arguments.threads,
                arguments.timeout,
                keep,
                arguments.one_sided,
            )
    except OutOfReach as failure:
        if isinstance(failure.partial, CountResult):
            show(failure.partial)
        raise
    show(result)
    return DONE
