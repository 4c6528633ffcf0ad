"""Declared settings, from which forms and command-line options are built."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tallyscope.engine.core.errors import InputError, unknown_name

_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@dataclass(frozen=True)
class Parameter:
    """One setting of a model, sampler or method. A default of None means "chosen for the problem"."""

    name: str
    type: type
    default: Any
    help: str
    low: float = -math.inf
    high: float = math.inf
    slider: tuple[float, float] | None = None
    choices: tuple[str, ...] = ()
    symbol: str = ""

    @property
    def label(self) -> str:
        """Its symbol, or else its name in words."""
        return self.symbol or self.name.replace("_", " ")

    def parse(self, given: Any) -> Any:
        """Check a value, or its text, and return it with the declared type."""
        if given is None:
            return self.default
        text = str(given).strip()
        if self.type is bool:
            if text.lower() not in _TRUTH:
                raise InputError(f"{self.name} must be true or false, not {text!r}")
            return _TRUTH[text.lower()]
        if self.type is str:
            if self.choices and text not in self.choices:
                raise unknown_name(self.name, text, self.choices)
            return text
        return self._parse_number(text)

    def _parse_number(self, text: str) -> float:
        try:
            number = float(text)
        except ValueError:
            number = math.nan
        if not math.isfinite(number) or (self.type is int and not number.is_integer()):
            wanted = "a whole number" if self.type is int else "a number"
            raise InputError(f"{self.name} must be {wanted}, not {text!r}")
        if not self.low <= number <= self.high:
            raise InputError(f"{self.name} must be from {self.low:g} to {self.high:g}, not {text}")
        return self.type(number)


def resolve(parameters: Sequence[Parameter], given: Mapping[str, Any], owner: str) -> dict[str, Any]:
    """Every parameter's value: the given one, checked, or else its default."""
    names = [parameter.name for parameter in parameters]
    for name in given:
        if name not in names:
            raise unknown_name(f"setting of {owner}", name, names)
    return {parameter.name: parameter.parse(given.get(parameter.name)) for parameter in parameters}
