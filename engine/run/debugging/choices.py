"""The user's own samplers as choices. Making one here is their say-so to run it."""

import shutil
from pathlib import Path
from typing import Any

from tallyscope.engine.core.sampler import SAMPLERS
from tallyscope.engine.run.experiment import Choice
from tallyscope.engine.samplers.external.code import Code, code_to_permit
from tallyscope.engine.samplers.external.source import External, allow


def code_choice(path: str | Path, /, **options: Any) -> Choice:
    """The option `python` names another environment's Python. The others go to the file's function."""
    if python := options.pop("python", None):
        options["python"] = str(Path(shutil.which(python) or python).absolute())
    return allowed(Choice("code", {**options, "file": str(Path(path).absolute())}))


def command_choice(command: str, chain: bool = False) -> Choice:
    """A command that prints samples."""
    return allowed(Choice("command", {"command": command.strip(), **({"chain": True} if chain else {})}))


def samples_choice(path: str | Path, chain: bool = False) -> Choice:
    """A file of samples, which may be the successive states of one chain."""
    return Choice("samples", {"file": str(Path(path).absolute()), "chain": chain})


def names_code(word: str | Path) -> bool:
    """Whether a sampler's name is a Python file's."""
    return Path(word).suffix.lower() == ".py"


def subject_of(choice: Choice) -> str | None:
    """The file or command that a choice names, if it is the user's own."""
    sampler = SAMPLERS[choice.name] if choice.name else None
    subject = choice.options.get(sampler.subject) if sampler and issubclass(sampler, External) else None
    return subject if isinstance(subject, str) else None


def allowed(choice: Choice) -> Choice:
    """Let it run whatever code it names. Only for what the user has asked for."""
    if choice.name and (subject := subject_of(choice)) is not None:
        allow(choice.name, code_to_permit(choice.options) if choice.name == Code.name else subject)
    return choice
