"""A progress line on standard error, for a person who is watching a slow job."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_line(unit: str, total: int | None = None) -> Iterator[Callable[[int, str], None]]:
    """Gives a function that takes the amount done so far and a remark."""
    if not sys.stderr.isatty():
        yield lambda done, remark: None
        return
    from tqdm import tqdm

    with tqdm(total=total, unit=f" {unit}", unit_scale=True, delay=1, leave=False) as bar:

        def report(done: int, remark: str) -> None:
            bar.set_postfix_str(remark, refresh=False)
            bar.update(done - bar.n)

        yield report
