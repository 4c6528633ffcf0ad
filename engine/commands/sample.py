"""`tallyscope sample`."""

import argparse
import json
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import chain, islice
from pathlib import Path
from typing import Any

from tallyscope.engine.commands.cli import DONE, note
from tallyscope.engine.commands.options import add_job_options, open_problem, overridden
from tallyscope.engine.commands.progress import progress_line
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.files import replacing


def configure(parser: argparse.ArgumentParser) -> None:
    """Adds the command's options."""
    add_job_options(parser)
    parser.add_argument("-n", type=int, required=True, help="how many samples")
    parser.add_argument(
        "--sampler", metavar="NAME", help="default: an exact one; see `tallyscope list samplers`"
    )
    parser.add_argument(
        "-o", "--output", type=Path, metavar="OUT", help="X.csv gets a header and rows of values"
    )


def run(arguments: argparse.Namespace) -> int:
    """Writes the samples to a file or to standard output."""
    from tallyscope.engine.core.chain import Chain
    from tallyscope.engine.formats.samples.writing import sample_lines
    from tallyscope.engine.run.sampling import advising, make_sampler, sample_blocks

    experiment, problem = open_problem(arguments)
    choice, output = overridden(experiment.samplers[0], arguments.sampler, arguments), arguments.output
    with (
        Budget(arguments.timeout) as budget,
        progress_line("samples", arguments.n) as report,
        advising(problem, choice.name, budget),
    ):
        sampler = make_sampler(problem, choice.name, choice.options, budget)
        steps = f", {sampler.steps:,} steps" if isinstance(sampler, Chain) else ""
        note(f"Sampler {sampler.name} ({sampler.kind.value}{steps}), seed {experiment.seed}.")
        if caution := sampler.caution(problem, sampler.reference):
            note(f"Caution: {caution}.")

        def blocks() -> Iterator[Any]:
            done = 0
            for block in sample_blocks(
                sampler, arguments.n, experiment.seed, arguments.threads, bool(arguments.timeout)
            ):
                report(done := done + len(block), "")
                yield block

        summary = {
            "model": problem.name,
            "sampler": sampler.name,
            "seed": experiment.seed,
            "variables": problem.variables,
        }
        if arguments.json and not output:
            summary["samples"] = [row for block in blocks() for row in block.tolist()]
        else:
            later = blocks()
            every = chain(list(islice(later, 1)), later)  # no header until there is a sample
            with replacing(output) if output else nullcontext(sys.stdout.buffer) as file:
                file.writelines(
                    sample_lines(problem, every, as_csv=bool(output) and output.suffix.lower() == ".csv")
                )
    if output:
        note(f"Wrote {output}.")
    if arguments.json:
        print(json.dumps(summary))
    return DONE
