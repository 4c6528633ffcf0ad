"""The .tally file: a whole experiment as versioned JSON."""

import json
import re
from pathlib import Path
from typing import Any

from tallyscope.engine.core.errors import InputError
from tallyscope.engine.core.files import replacing
from tallyscope.engine.formats.reading import SEPARATORS, Ceiling, check_length, naming, read_text
from tallyscope.engine.run.experiment import Experiment

SUFFIX = ".tally"
_LINE_WIDTH = 100
_LISTS = Ceiling(8_000_000, "lists and objects", "[{")
_VALUES = SEPARATORS._replace(what="values", marks=",")


def save_experiment(experiment: Experiment, path: Path) -> None:
    """Writes a .tally file. The old one is replaced only once the new one is whole."""
    _save_text(experiment_text(experiment), path)


def save_json(document: Any, path: Path) -> None:
    """Plain data, laid out as an experiment is."""
    _save_text(_laid_out(document, "") + "\n", path)


def _save_text(text: str, path: Path) -> None:
    with naming(path):  # or it could be saved, but never opened
        _check_size(text)
    with replacing(path) as file:
        file.write(text.encode())


def read_experiment(path: Path) -> Experiment:
    """Reads a .tally file, without running any code that it names."""
    from tallyscope.engine.run.saved_experiment import experiment_of

    with naming(path):
        return experiment_of(parse_json(read_text(path)))  # which frees the text first


def experiment_text(experiment: Experiment) -> str:
    """An experiment as the text of a .tally file."""
    from tallyscope.engine.run.saved_experiment import document_of

    return _laid_out(document_of(experiment), "") + "\n"


def parse_experiment(text: str) -> Experiment:
    """The experiment in the text of a .tally file."""
    from tallyscope.engine.run.saved_experiment import experiment_of

    return experiment_of(parse_json(text))


def parse_json(text: str) -> Any:
    """Within the limits of an experiment's size."""
    _check_size(text)
    try:
        document = json.loads(text)
        if re.search(r"\\u[dD]", text):
            _compact(document).encode()
    except UnicodeEncodeError:
        raise InputError("it holds a \\u escape that is not a character") from None
    except json.JSONDecodeError as error:
        raise InputError(
            f"it is not valid JSON: {error.msg}", line=error.lineno, column=error.colno
        ) from None
    except (RecursionError, ValueError):
        raise InputError("it is nested too deeply, or holds too long a number") from None
    return document


def _check_size(text: str) -> None:
    check_length(text)
    _LISTS.check(text)
    _VALUES.check(text)


def _laid_out(value: Any, indent: str) -> str:
    """JSON with a line for each key, and lists filled into lines."""
    inner = indent + "  "
    if isinstance(value, dict) and value:
        entries = (f"{inner}{_compact(str(key))}: {_laid_out(item, inner)}" for key, item in value.items())
        return "{\n" + ",\n".join(entries) + f"\n{indent}}}"
    whole = _compact(value)
    if not isinstance(value, list | tuple) or not _LINE_WIDTH - 20 < len(whole) < 1_000_000:
        return whole
    lines = [""]
    for item in map(_compact, value):
        if lines[-1] and len(inner + lines[-1] + item) > _LINE_WIDTH:
            lines.append("")
        lines[-1] += f"{item}, "
    return "[\n" + "\n".join(inner + line[:-1] for line in lines)[:-1] + f"\n{indent}]"


def _compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=lambda numpy_value: numpy_value.tolist())
