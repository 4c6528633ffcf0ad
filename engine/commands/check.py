"""`tallyscope check`."""

import argparse
import json
import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from tallyscope.engine.commands.cli import BAD_INPUT, DONE, FAULT_FOUND, UNDECIDED, note
from tallyscope.engine.commands.options import add_job_options, open_problem
from tallyscope.engine.commands.sources import add_source_options, examine_sources, with_sources
from tallyscope.engine.commands.watchdog import WATCHDOG
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.errors import InputError

if TYPE_CHECKING:
    from tallyscope.engine.run.debugging.result import CheckResult

_LINES_ECHOED = 12


def configure(parser: argparse.ArgumentParser) -> None:
    """Adds the command's options."""
    add_job_options(parser)
    add_source_options(parser)
    parser.add_argument(
        "--report",
        type=Path,
        metavar="OUT.html",
        help="write a report, and beside it a .tally that reproduces it",
    )
    parser.add_argument(
        "--shrink", type=Path, metavar="OUT.tally", help="save a small instance that still shows the fault"
    )


def run(arguments: argparse.Namespace) -> int:
    """Tests each sampler and prints its verdict. The exit code is that of the worst."""
    from tallyscope.engine.run.debugging.report import write_report
    from tallyscope.engine.run.debugging.shrinking import SECONDS, shrink, why_not_shrink
    from tallyscope.engine.run.saving import save_experiment

    experiment, problem = open_problem(arguments)
    experiment = with_sources(arguments, experiment)
    if arguments.shrink and (reason := why_not_shrink(experiment)):
        raise InputError(f"--shrink cannot be used: {reason}")
    if arguments.shrink and (len(experiment.samplers) > 1 or arguments.shrink.suffix.lower() != ".tally"):
        raise InputError("--shrink takes one sampler, and a file name that ends in .tally")
    if len(experiment.samplers) > 1 or arguments.shrink or arguments.report:
        WATCHDOG.lift_timeout()
    results = examine_sources(arguments, experiment, problem)
    results = [replace(each, sampler=each.sampler.removeprefix(f"{Path.cwd()}{os.sep}")) for each in results]
    for result in results:
        _tell_output(result, alone=len(results) == 1)
    try:
        if len(results) > 1:
            print(json.dumps([each.as_json() for each in results]) if arguments.json else _table(results))
        elif not results[0].error:
            print(json.dumps(results[0].as_json()) if arguments.json else results[0])
    finally:  # the report is wanted even if the reader, such as `head`, has gone
        if arguments.report:
            beside = write_report(
                arguments.report, experiment, [each.snapshot for each in results if each.snapshot]
            )
            note(f"Wrote {arguments.report} and {beside}.")
    if arguments.shrink and results[0].told.is_fault:
        shrunk = shrink(experiment, Budget(), results[0].samples, arguments.timeout or SECONDS)
        save_experiment(shrunk.experiment, arguments.shrink)
        note(f"{shrunk.summary} Wrote {arguments.shrink}.")
    return min(map(_exit_code, results), key=(BAD_INPUT, FAULT_FOUND, UNDECIDED, DONE).index)


def _exit_code(result: "CheckResult") -> int:
    if result.error:
        return BAD_INPUT
    return FAULT_FOUND if result.told.is_fault else UNDECIDED if result.verdict == "undecided" else DONE


def _tell_output(result: "CheckResult", alone: bool) -> None:
    snapshot = result.snapshot
    if alone and snapshot:
        lines = snapshot.output.splitlines()[-_LINES_ECHOED:]
        lines += snapshot.failure.traceback.splitlines() if snapshot.failure else []
        lines += [f"Caution: {snapshot.caution}."] if snapshot.caution else []
        for line in lines:
            note(line)
    if result.error:
        note(f"tallyscope: {result.error}")


def _table(results: "list[CheckResult]") -> str:
    from tallyscope.engine.verdict.verdict import bound_text, lower_bound_text

    rows = [("sampler", "verdict", "samples", "TV ≥", "TV ≤", "worst finding")]
    for result in sorted(results, key=lambda each: (bool(each.error), each.told.standing)):
        worst = result.error or next(
            iter(result.findings), "" if result.verdict == "no-bias-found" else result.told.detail
        )
        rows.append(
            (
                result.sampler,
                "failed" if result.error else result.verdict,
                f"{result.samples:,}",
                lower_bound_text(result.tv_lower) if result.tv_lower else "",
                "" if result.tv_upper is None else bound_text(result.tv_upper),
                " ".join(str(worst).split()),
            )
        )
    widths = [max(len(row[column]) for row in rows) for column in range(5)]
    lines = ("  ".join([*map(str.ljust, row, widths), row[5]]).rstrip() for row in rows)
    key = "TV is total variation from the target; its bounds hold at 99%. The best come first."
    return "\n".join([*lines, f"{key} Seed {results[0].seed}."])
