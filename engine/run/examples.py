"""The examples that ship with the product."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from tallyscope.engine.core.errors import UnknownName
from tallyscope.engine.run.saving import SUFFIX, read_experiment

RESOURCES = Path(str(files("tallyscope.resources"))).resolve()  # as opened paths are


@dataclass(frozen=True)
class Example:
    """A shipped experiment, as a menu lists it."""

    name: str
    title: str
    summary: str
    path: Path


def examples() -> list[Example]:
    """In the order of their file names, which begin with a number."""
    return list(each_example())


def each_example() -> Iterator[Example]:
    """The same, each read only when it is asked for."""
    for path in sorted((RESOURCES / "examples").glob(f"[0-9]*{SUFFIX}")):
        with suppress(UnknownName):  # its family of models is not installed
            experiment = read_experiment(path)
            yield Example(path.stem.partition("-")[2], experiment.title, experiment.caption, path)
