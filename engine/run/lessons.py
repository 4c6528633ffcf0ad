"""A lesson is a folder of saved experiments, its scenes, in the order of their names."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from tallyscope.engine.core.errors import InputError, UnknownName
from tallyscope.engine.run.examples import RESOURCES
from tallyscope.engine.run.experiment import Experiment
from tallyscope.engine.run.saving import SUFFIX, read_experiment, save_experiment

LESSONS = RESOURCES / "lessons"
MOST_SCENES = 200


@dataclass(frozen=True)
class Scene:
    path: Path
    experiment: Experiment


@dataclass(frozen=True)
class Lesson:
    path: Path
    scenes: tuple[Scene, ...]

    @property
    def name(self) -> str:
        return _without_number(self.path.name)

    @property
    def title(self) -> str:
        """The first scene's view may give one; otherwise it is the folder's name."""
        given = self.scenes[0].experiment.view.get("lesson")
        return given if given and isinstance(given, str) else self.path.name


def scene_paths(folder: Path) -> list[Path]:
    """With numbers in order of size, so that 2 comes before 10."""
    paths = [path for path in folder.glob("[!.]*") if path.suffix.lower() == SUFFIX and path.is_file()]
    if not paths:
        raise InputError(f"it is a folder with no {SUFFIX} file in it", file=str(folder))
    return sorted(paths, key=lambda path: re.sub(r"\d+", lambda run: run[0].zfill(20), path.name.lower()))


def read_lesson(folder: Path) -> Lesson:
    paths = scene_paths(folder.resolve())
    if len(paths) > MOST_SCENES:
        raise InputError(f"a lesson may have at most {MOST_SCENES} scenes", file=str(folder))
    return Lesson(folder.resolve(), tuple(Scene(path, read_experiment(path)) for path in paths))


def lessons() -> list[Lesson]:
    """Those that ship with the product."""
    found = []
    for folder in sorted(LESSONS.glob("[0-9]*")):
        with suppress(UnknownName):  # a family of models that it uses is not installed
            found.append(read_lesson(folder))
    return found


def add_scene(experiment: Experiment, folder: Path) -> Path:
    """Save it under the next free number, and never over another file."""
    numbers = (re.match(r"\d+", path.name) for path in folder.glob("[0-9]*"))
    number = 1 + max((int(found[0]) for found in numbers if found), default=0)
    words = re.findall(r"[^\W_]+", experiment.title.lower())
    path = folder / f"{number:02}-{'-'.join(words)[:50] or 'scene'}{SUFFIX}"
    view = {key: value for key, value in experiment.view.items() if key != "lesson"}
    save_experiment(replace(experiment, view=view), path)
    return path


def _without_number(name: str) -> str:
    return re.sub(r"^\d+-", "", name)
