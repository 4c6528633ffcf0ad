"""A lesson is a folder of saved experiments, its scenes. It can be handed out as one file."""

import hashlib
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

from tallyscope.engine.core.errors import InputError, UnknownName
from tallyscope.engine.formats.reading import naming, read_text
from tallyscope.engine.run.examples import RESOURCES
from tallyscope.engine.run.experiment import Experiment
from tallyscope.engine.run.saving import SUFFIX, parse_json, read_experiment, save_experiment, save_json

LESSONS = RESOURCES / "lessons"
MOST_SCENES = 200
HANDOUT_SUFFIX = ".lesson"
_CONTENTS = "lesson.json"  # a folder's title and order, so that reordering renames nothing


@dataclass(frozen=True)
class Scene:
    """A saved experiment in a lesson's folder."""

    path: Path
    experiment: Experiment

    @property
    def title(self) -> str:
        """Its experiment's title, or else its file's name."""
        return self.experiment.title or self.path.stem


@dataclass(frozen=True)
class Lesson:
    """A folder's scenes, in the order in which they play."""

    path: Path
    title: str
    scenes: tuple[Scene, ...]

    @property
    def name(self) -> str:
        """Its name, without the number that orders it."""
        return re.sub(r"^\d+-", "", self.path.name)

    @property
    def paths(self) -> list[Path]:
        """The scenes' files, in order."""
        return [scene.path for scene in self.scenes]


def notes_of(experiment: Experiment) -> str:
    """The speaker's notes, in Markdown."""
    notes = experiment.view.get("notes")
    return notes if isinstance(notes, str) else ""


def scene_paths(folder: Path) -> list[Path]:
    """Those that its contents list, and then the rest by name, with 2 before 10."""
    paths = [path for path in folder.glob("[!.]*") if path.suffix.lower() == SUFFIX and path.is_file()]
    if not paths:
        raise InputError(f"it is a folder with no {SUFFIX} file in it", file=str(folder))
    paths.sort(key=lambda path: re.sub(r"\d+", lambda run: run[0].zfill(20), path.name.lower()))
    order = _contents(folder)[1]
    return sorted(paths, key=lambda path: order.index(path.name) if path.name in order else len(order))


def lesson_title(folder: Path) -> str:
    """From its contents, or else its first scene's view, or else the folder's name."""
    given = _contents(folder)[0] or read_experiment(scene_paths(folder)[0]).view.get("lesson")
    return given if given and isinstance(given, str) else folder.name


def read_lesson(folder: Path) -> Lesson:
    """Every scene, or an error that names the file at fault."""
    folder = folder.resolve()
    paths = scene_paths(folder)
    _check_length(len(paths), folder)
    return Lesson(folder, lesson_title(folder), tuple(Scene(path, read_experiment(path)) for path in paths))


def lessons() -> list[Lesson]:
    """Those that ship with the product."""
    found = []
    for folder in sorted(LESSONS.glob("[0-9]*")):
        with suppress(UnknownName):  # a family of models that it uses is not installed
            found.append(read_lesson(folder))
    return found


def create_lesson(parent: Path, title: str, experiments: Sequence[Experiment]) -> Lesson:
    """In a new folder inside `parent`."""
    folders = (parent / f"{_slug(title) or 'lesson'}-{number}" for number in count(1))
    return _write_lesson(next(each for each in folders if not each.exists()), title, experiments)


def add_scene(experiment: Experiment, folder: Path) -> Path:
    """Save it under the next free number, and never over another file."""
    _check_length(1 + len(list(folder.glob(f"*{SUFFIX}"))), folder)
    numbers = (re.match(r"\d+", path.name) for path in folder.glob("[0-9]*"))
    number = 1 + max((int(found[0]) for found in numbers if found), default=0)
    path = folder / f"{number:02}-{_slug(experiment.title) or 'scene'}{SUFFIX}"
    save_experiment(_without(experiment, "lesson"), path)
    return path


def save_contents(lesson: Lesson) -> None:
    """Keep its title and the order of its scenes."""
    contents = {"title": lesson.title, "scenes": [path.name for path in lesson.paths]}
    save_json(contents, lesson.path / _CONTENTS)


def delete_scene(lesson: Lesson, scene: Scene) -> None:
    """Delete its file. With the last scene goes the folder, unless that holds something else."""
    with naming(scene.path):
        try:
            scene.path.unlink(missing_ok=True)
        except OSError as error:
            raise InputError(error.strerror or str(error)) from None
    if len(lesson.scenes) == 1:
        with suppress(OSError):
            (lesson.path / _CONTENTS).unlink()
            lesson.path.rmdir()


def save_handout(lesson: Lesson, path: Path, with_notes: bool) -> None:
    """The whole lesson as one JSON file."""
    from tallyscope.engine.run.saved_experiment import document_of

    dropped = ("lesson",) if with_notes else ("lesson", "notes")
    scenes = [document_of(_without(scene.experiment, *dropped)) for scene in lesson.scenes]
    save_json({"title": lesson.title, "scenes": scenes}, path)


def read_handout(path: Path) -> tuple[str, list[Experiment]]:
    """Its title and its scenes."""
    from tallyscope.engine.run.saved_experiment import experiment_of

    title, scenes = _title_and_scenes(path)
    if not scenes:
        raise InputError("it has no scenes", file=str(path))
    _check_length(len(scenes), path)
    with naming(path):
        return title or path.stem, [experiment_of(scene) for scene in scenes]


def unpack_handout(path: Path, parent: Path) -> Path:
    """A folder inside `parent` with its scenes. The same file always leads to the same folder."""
    title, experiments = read_handout(path)
    folder = parent / f"{_slug(title)}-{hashlib.sha256(path.read_bytes()).hexdigest()[:8]}"
    if not (folder / _CONTENTS).exists():
        _write_lesson(folder, title, experiments)
    return folder.resolve()


def _write_lesson(folder: Path, title: str, experiments: Sequence[Experiment]) -> Lesson:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(error.strerror or str(error), file=str(folder)) from None
    folder = folder.resolve()
    lesson = Lesson(folder, title, tuple(Scene(add_scene(each, folder), each) for each in experiments))
    save_contents(lesson)
    return lesson


def _contents(folder: Path) -> tuple[str, list[Any]]:
    return _title_and_scenes(folder / _CONTENTS) if (folder / _CONTENTS).is_file() else ("", [])


def _title_and_scenes(path: Path) -> tuple[str, list[Any]]:
    with naming(path):
        match parse_json(read_text(path)):
            case {"title": str(title), "scenes": list(scenes)}:
                return title, scenes
        raise InputError('it is not a Tallyscope lesson, which has a "title" and a list of "scenes"')


def _check_length(scenes: int, path: Path) -> None:
    if scenes > MOST_SCENES:
        raise InputError(f"a lesson may have at most {MOST_SCENES} scenes", file=str(path))


def _without(experiment: Experiment, *keys: str) -> Experiment:
    return replace(experiment, view={key: kept for key, kept in experiment.view.items() if key not in keys})


def _slug(title: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", title.lower()))[:50]
