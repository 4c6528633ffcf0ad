"""The child process that holds a distribution's file."""

import faulthandler
from typing import Any

from tallyscope.engine.core.errors import InputError
from tallyscope.engine.instances.distribution import Distribution
from tallyscope.engine.models.custom.definition import Definition
from tallyscope.engine.samplers.external.distributions import names_in
from tallyscope.engine.samplers.external.guest import describe
from tallyscope.engine.samplers.external.hosted import serve


class _HostedDefinition:
    def answer(self, seconds: float, method: str, *arguments: Any) -> Any:
        """If it hangs, the process prints where it is and ends."""
        faulthandler.dump_traceback_later(seconds, exit=True)
        try:
            return self._load(*arguments) if method == "load" else getattr(self._loaded, method)(*arguments)
        finally:
            faulthandler.cancel_dump_traceback_later()

    def _load(self, distribution: Distribution) -> object:
        self._file = distribution.file
        self._loaded = Definition(names_in(distribution), self._file)
        return self._loaded.outline

    def describe(self, error: BaseException) -> tuple[str, int | None, str]:
        return (error.cause, error.line, "") if isinstance(error, InputError) else describe(error, self._file)


if __name__ == "__main__":
    serve(_HostedDefinition())
