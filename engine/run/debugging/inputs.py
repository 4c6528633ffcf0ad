"""The files that a job reads, which its output must never replace."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from tallyscope.engine.core.errors import InputError
from tallyscope.engine.formats.networks.evidence import EVIDENCE_SUFFIX, network_beside
from tallyscope.engine.formats.reading import suffix_of
from tallyscope.engine.run.debugging.choices import subject_of
from tallyscope.engine.run.experiment import Experiment
from tallyscope.engine.run.lessons import scene_paths
from tallyscope.engine.samplers.external.command import split_command


def check_not_an_input(
    output: Path, experiment: Experiment, source: Path | None, named: Iterable[str] = ()
) -> None:
    """Refuse an output that is, by any name, the experiment's source or a file of one of its samplers.

    `named` are further files, and commands whose words may be files.
    """
    subjects = filter(None, [*map(subject_of, experiment.samplers), *named])
    for path in (*_read_for(source), *(Path(word) for subject in subjects for word in _words(subject))):
        with suppress(OSError):  # most words name no file
            if output.is_file() and output.samefile(path):
                raise InputError("it is an input, and would be lost; write to another file", file=str(output))


def _read_for(source: Path | None) -> Iterator[Path]:
    if source:
        yield source
        with suppress(InputError, OSError):  # they may have gone since
            if source.is_dir():
                yield from scene_paths(source)
            elif suffix_of(source) == EVIDENCE_SUFFIX:
                yield network_beside(source)


def _words(subject: str) -> Iterator[str]:
    yield subject
    with suppress(ValueError):  # a file's name need not split as a command does
        yield from (word.rpartition("=")[2] for word in split_command(subject))
