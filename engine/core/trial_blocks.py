"""A sampler's trials in order, whatever the number of threads that draw them."""

import os
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache

from tallyscope.engine.core.errors import InputError
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.sampler import Block, Sampler, Trial

_MOST_THREADS = 1024


def thread_count(threads: int | None) -> int:
    """The number of threads asked for, or one for each core."""
    if threads is not None and not 1 <= threads <= _MOST_THREADS:
        raise InputError(f"threads must be from 1 to {_MOST_THREADS}, not {threads}")
    return threads or os.cpu_count() or 1


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """One for each process, because a fork inherits none of the threads."""
    return ThreadPoolExecutor(threads, "tallyscope-blocks")


class TrialBlocks:
    """Block k comes from the stream's child k. The latest block is kept, so readers can share one."""

    def __init__(self, sampler: Sampler, stream: Stream, threads: int = 1, wants_samples: bool = True):
        self.sampler = sampler
        self._stream, self._threads, self._wants_samples = stream, threads, wants_samples
        self._latest: tuple[int, Block] | None = None
        self._ahead: dict[int, Future[Block]] = {}

    def block(self, number: int, trials_to_come: int = 0) -> Block:
        """`trials_to_come`, from this block's first, are sure to be wanted."""
        if self._latest is None or self._latest[0] != number:
            self.sampler.budget.check()
            if self._threads > 1:
                # Looking further than that grows slowly, so that a short job wastes little.
                ahead = max(number, (trials_to_come - 1) // self.sampler.block_size)
                for later in range(number + 1, number + 1 + min(ahead, 2 * self._threads)):
                    if later not in self._ahead:
                        self._ahead[later] = _pool(self._threads, os.getpid()).submit(self._draw, later)
            drawn = self._ahead.pop(number, None)
            self._latest = number, drawn.result() if drawn else self._draw(number)
        return self._latest[1]

    def spans(self, first: int, last: int) -> Iterator[tuple[Block, int, int]]:
        """Trials first to last − 1, as (block, start, stop) within each block."""
        size = self.sampler.block_size
        while first < last:
            number, start = divmod(first, size)
            stop = min(size, start + last - first)
            yield self.block(number, start + last - first), start, stop
            first += stop - start

    def explain(self, trial: int) -> Trial:
        """The story of one trial, by its number in the run."""
        number, index = divmod(trial, self.sampler.block_size)
        return self.sampler.explain(self._stream.child(number), index)

    def _draw(self, number: int) -> Block:
        block = self.sampler.draw(self._stream.child(number))
        if self._wants_samples and self._threads > 1:
            _ = block.samples
        return block
