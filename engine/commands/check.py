"""`tallyscope check`."""

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING

from tallyscope.engine.commands.cli import BAD_INPUT, DONE, FAULT_FOUND, UNDECIDED, note
from tallyscope.engine.commands.options import add_job_options, open_problem
from tallyscope.engine.commands.progress import progress_line
from tallyscope.engine.commands.sources import add_source_options, instance_file, with_sources

if TYPE_CHECKING:
    from tallyscope.engine.diagnosis.checking import CheckResult

_LINES_ECHOED = 12


def configure(parser: argparse.ArgumentParser) -> None:
    add_job_options(parser)
    add_source_options(parser)


def run(arguments: argparse.Namespace) -> int:
    from tallyscope.engine.diagnosis.checking import examine

    experiment, problem = open_problem(arguments)
    experiment = with_sources(arguments, experiment)
    with progress_line("samples", arguments.n) as progress:
        results = examine(
            experiment,
            problem,
            arguments.n,
            arguments.threads,
            arguments.timeout,
            instance_file(arguments),
            progress,
        )
    for result in results:
        _tell_output(result, alone=len(results) == 1)
    if len(results) > 1:
        print(json.dumps([each.as_json() for each in results]) if arguments.json else _table(results))
    elif not results[0].error:
        print(json.dumps(results[0].as_json()) if arguments.json else results[0])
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
        lines += [f"Caution: {snapshot.caution}."] * bool(snapshot.caution)
        for line in lines:
            note(line)
    if result.error:
        note(f"tallyscope: {result.error}")


def _table(results: "list[CheckResult]") -> str:
    rows = [("sampler", "verdict", "samples", "TV ≤", "worst finding")]
    for result in results:
        worst = result.error or next(
            iter(result.findings), "" if result.verdict == "no-bias-found" else result.told.detail
        )
        bound = "" if result.tv_upper is None else f"{result.tv_upper:.3g}"
        name = result.sampler.removeprefix(f"{Path.cwd()}/")
        rows.append(
            (
                name,
                "failed" if result.error else result.verdict,
                f"{result.samples:,}",
                bound,
                " ".join(str(worst).split()),
            )
        )
    widths = [max(len(row[column]) for row in rows) for column in range(4)]
    lines = ("  ".join([*map(str.ljust, row, widths), row[4]]).rstrip() for row in rows)
    return "\n".join([*lines, f"Seed {results[0].seed}."])
