"""Any program that prints samples, run once for each batch."""

import hashlib
import math
import os
import shlex
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, suppress
from io import BufferedRandom
from itertools import chain, repeat
from pathlib import Path
from typing import IO, Any

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.sampler import SAMPLERS
from tallyscope.engine.samplers.external.instance_file import instance_file
from tallyscope.engine.samplers.external.process import Child
from tallyscope.engine.samplers.external.source import (
    ONE_CHAIN,
    WAIT,
    SamplerFailed,
    Source,
    require_permission,
)
from tallyscope.engine.samplers.external.text import SampleText

_BATCHES = (100, 900, 4000, 15_000, 30_000, 50_000, 100_000)  # round totals, so that little is wasted
_MOST_OUTPUT = 2_000_000_000  # bytes from one batch
_TAIL_BYTES, _TAIL_LINES = 2000, 8


def split_command(command: str, separator: str = os.sep) -> list[str]:
    """As a shell would. Where a backslash separates folders, it escapes nothing."""
    words = shlex.shlex(command, posix=True)
    words.whitespace_split, words.commenters, words.escape = True, "", words.escape.replace(separator, "")
    return list(words)


@SAMPLERS.add
class Command(Source):
    """Its `command` option is the line to run."""

    name = "command"
    title = "A command"
    summary = "A program that prints samples. {file}, {n} and {seed} are filled in for each batch."
    subject = "command"
    parameters = (ONE_CHAIN,)

    @classmethod
    def label(cls, options: Mapping[str, Any]) -> str:
        text = " ".join(Path(word).name or word for word in str(options.get(cls.subject)).split())
        return text if len(text) <= 32 else f"{text[:31]}…"

    def prepare(self) -> None:
        self._command = str(self.given)
        require_permission(self.name, self._command)
        try:
            self._words = split_command(self._command)
        except ValueError as error:
            raise SamplerFailed(f"the command cannot be split into words: {error}") from None
        if not self._words:
            raise SamplerFailed("the command is empty")
        self._child: Child | None = None
        self._first_text: SampleText | None = None
        self._tail = ""  # of what it printed, once it has failed
        self._held = ExitStack()

    @property
    def output(self) -> str:
        reading = self._first_text.reading(self.renumbering.chosen) if self._first_text else ""
        return "\n".join(filter(None, [reading, self._tail, self._child.output if self._child else None]))

    def close(self) -> None:
        if self._child:
            self._child.close()
        self._held.close()

    def pieces(self, stream: Stream, follow: bool) -> Iterator[Array | None]:
        file = ""
        if "{file}" in self._command:
            folder = Path(self._held.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
            file = str(instance_file(self.problem, self.instance_title, folder))
        varies = "{n}" in self._command or "{seed}" in self._command
        previous = None
        sizes = chain(_BATCHES, repeat(_BATCHES[-1]))
        if self.one_chain:  # a second run would begin another chain
            sizes = chain([_BATCHES[-1] if self.wanted == math.inf else int(self.wanted)])
        for number, size in enumerate(sizes):
            rng = stream.child(number).generator()
            fields = {"{n}": str(size), "{seed}": str(rng.integers(1, 2**31 - 1)), "{file}": file}
            with tempfile.TemporaryFile() as printed:
                yield from self._run(fields, printed)
                if not varies:  # such as `cat`, whose second run has nothing new to give
                    printed.seek(0)
                    if previous == (previous := hashlib.file_digest(printed, "sha256").digest()):
                        return
                try:
                    yield from self._read(printed, rng)
                except SamplerFailed:
                    self._tail = _tail_of(printed)
                    raise

    def _read(self, printed: BufferedRandom, rng: np.random.Generator) -> Iterator[Array | None]:
        printed.seek(0)
        text, found = SampleText(f"the output of {self._words[0]}", self.problem, rng), 0
        self._first_text = self._first_text or text
        for piece in text.pieces(printed, follow=False, keep_order=self.one_chain):
            self.note_order(text.shuffler)
            self.columns = text.columns
            found += 0 if piece is None else len(piece)
            yield piece
        if not found:
            raise SamplerFailed("it printed no samples", file=self._command)

    def _run(self, fields: dict[str, str], printed: BufferedRandom) -> Iterator[None]:
        words = self._words
        for field, value in fields.items():
            words = [word.replace(field, value) for word in words]
        try:
            child = self._child = Child(words, subprocess.DEVNULL, subprocess.PIPE)
        except OSError as error:
            raise SamplerFailed(f"it cannot be run: {error.strerror}", file=words[0]) from None
        # Through a pipe, since a program that also opens /dev/stdout would overwrite itself in a file.
        copier = threading.Thread(target=_copy, args=(child.process.stdout, printed), daemon=True)
        copier.start()
        while child.process.returncode is None:
            with suppress(subprocess.TimeoutExpired):
                child.process.wait(WAIT)
            yield None
        child.close()
        while copier.is_alive():
            copier.join(WAIT)
            yield None
        if printed.tell() > _MOST_OUTPUT:
            raise SamplerFailed(f"it printed more than {_MOST_OUTPUT / 1e9:g} GB", file=self._command)
        if child.process.returncode not in (0, 10):  # SAT solvers say "satisfiable" with 10
            self._tail = _tail_of(printed)
            last_words = "".join(
                f": {line}" for line in (child.output.strip() or self._tail).splitlines()[-1:]
            )
            raise SamplerFailed(f"it {child.how_it_ended()}{last_words}", file=self._command)


def _copy(pipe: IO[bytes], file: BufferedRandom) -> None:
    with pipe, suppress(ValueError):  # the file is closed when its run is
        while file.tell() <= _MOST_OUTPUT and (piece := os.read(pipe.fileno(), 1 << 16)):
            file.write(piece)


def _tail_of(file: BufferedRandom) -> str:
    file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
    return "\n".join(file.read().decode(errors="replace").strip().splitlines()[-_TAIL_LINES:])
