"""A Python file of the user's, in a child process, or a function of theirs, in this one."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.chain import STEPS, Chain
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.reference import Reference
from tallyscope.engine.core.sampler import SAMPLERS, Kind, Trial
from tallyscope.engine.formats.samples.arrays import Batch
from tallyscope.engine.samplers.external.functions import Functions
from tallyscope.engine.samplers.external.host import Host
from tallyscope.engine.samplers.external.shuffling import Shuffler
from tallyscope.engine.samplers.external.source import External, SamplerFailed, Source, require_permission


def code_to_permit(options: Mapping[str, Any]) -> str:
    """What these options would run, as the user is asked about it."""
    return " ".join(str(options[name]) for name in ("python", "file") if options.get(name))


class _Hosted:
    """A file's functions. A host that is lent, to save starting one, is left running."""

    def __init__(
        self, options: Mapping[str, Any], keywords: Mapping[str, Any], problem: Problem, budget: Budget
    ):
        require_permission(Code.name, code_to_permit(options))
        path, python = str(options.get("file", "")), str(options.get("python") or "")
        lent = host if isinstance(host := options.get("host"), Host) else None
        if not Path(path).is_file():
            raise SamplerFailed("there is no such file", file=path)
        self.host, self._budget, self._lent = lent or Host(path), budget, lent
        definition = problem.instance, problem.name, problem.settings, dict(problem.pins)
        try:
            self.role = self.host.call(budget, "load", path, python, keywords, definition)
        except BaseException as error:
            self.close()
            if isinstance(error, SamplerFailed):
                error.traceback = self.host.child.output + error.traceback
            raise

    def pieces(self, stream: Stream) -> Iterator[Batch | None]:
        self.host.ask("begin", stream)
        while True:
            if (piece := self.host.answer()) is not None:
                self.host.ask("more")
            yield piece

    def walk(self, states: Array, steps: int, stream: Stream) -> Array:
        return self.host.call(self._budget, "walk", states, steps, stream)

    def close(self) -> None:
        if not self._lent:
            self.host.child.close()


@SAMPLERS.add
class Code(External):
    """Only the loaded code can say whether it is a chain, so this makes one of its two subclasses."""

    name = "code"
    title = "Your Python code"
    summary = "A file of yours that defines sample, sample_batch or step."
    _functions: _Hosted | Functions

    def __new__(
        cls, problem: Problem, options: Mapping[str, Any], reference: Reference | None, budget: Budget
    ) -> "Code":
        subject = options.get("file", "")
        in_process = callable(subject) or hasattr(subject, "__dict__")
        own = ("file",) if in_process else ("file", "python", "host")
        keywords = {name: value for name, value in options.items() if name not in own}
        functions = (
            Functions(subject, problem, keywords)
            if in_process
            else _Hosted(options, keywords, problem, budget)
        )
        made = object.__new__(CodeChain if functions.role == "step" else CodeSource)
        made._functions = functions
        return made

    def __init__(
        self, problem: Problem, options: Mapping[str, Any], reference: Reference | None, budget: Budget
    ):
        own = ("file", STEPS.name) if isinstance(self, Chain) else ("file",)
        try:
            super().__init__(problem, {k: v for k, v in options.items() if k in own}, reference, budget)
        except BaseException:
            self.close()
            raise

    @property
    def output(self) -> str:
        return self._functions.host.child.output if isinstance(self._functions, _Hosted) else ""

    def close(self) -> None:
        if isinstance(self._functions, _Hosted):
            self._functions.close()


class CodeSource(Code, Source):
    """Code that defines `sample` or `sample_batch`."""

    def prepare(self) -> None:
        pass

    def pieces(self, stream: Stream, follow: bool) -> Iterator[Array | None]:
        shuffler = Shuffler(self.problem, stream.child(2).generator())
        for batch in self._functions.pieces(stream):
            if batch and batch.columns and not self.columns:
                # The order of a function's values is documented, so it needs no note.
                self.columns = batch.columns if batch.columns.named else replace(batch.columns, notes=())
            if batch is None or batch.copies is None:
                yield batch and batch.states
            else:
                for piece in shuffler.pieces([(batch.states, batch.copies)]):
                    self.note_order(shuffler)
                    yield piece


class CodeChain(Code, Chain):
    """Code that defines `step`."""

    kind = Kind.CHAIN
    step_work = 1e-5

    def update(self, states: Array, steps: int, stream: Stream) -> None:
        states[:] = self._functions.walk(states, steps, stream)

    def explain_move(self, state: Array, stream: Stream) -> Trial:
        after = self.walk(state[None], 1, stream)[0]
        changed = np.flatnonzero(after != state).tolist()
        if not changed:
            return Trial(after, ("Your step left the state as it was.",))
        values = self.problem.describe_values({variable: after[variable] for variable in changed[:6]})
        more = ", and more" if len(changed) > 6 else ""
        return Trial(after, (f"Your step set {values}{more}.",), variables=tuple(changed))
