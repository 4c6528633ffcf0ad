"""Public formulas and networks, opened one after another in a running window. They live beside the project.

A file is live once it has samples, an estimate, or the news that it has no solutions. The longest gap in the
event loop is taken from its opening until a second after that. It needs a display.
"""

import re
from pathlib import Path

import numpy as np
from measuring import isolated, peak_megabytes, seconds
from window_suite import Bench

PUBLIC = Path(__file__).resolve().parents[3] / "shared" / "reach"
_FILES_A_WINDOW, _PATIENCE, _SECONDS_WATCHED = 6, 30, 1.0


def _open(bench, path):
    def is_live():
        frame = session.frame
        if not (session.experiment is not before and session.is_current and frame.snapshots):
            return False
        return frame.snapshot.samples or frame.snapshot.estimate or frame.snapshot.halted

    session = bench.session
    before = session.experiment
    bench.window.open_path(path)
    waited = bench.wait(_PATIENCE, is_live)
    gap = max(np.diff(turns).max() for turns in (waited, bench.wait(_SECONDS_WATCHED)))
    return (
        path.name,
        seconds(waited[-1]) if is_live() else "never",
        seconds(gap),
        f"{peak_megabytes():.0f} MB",
    )


def _measure(paths):
    from tallyscope.engine.run.examples import examples
    from tallyscope.engine.run.opening import open_experiment
    from tallyscope.gui.app.session import FLAT_OUT

    bench = Bench()
    bench.start(open_experiment(examples()[0].path)[0], FLAT_OUT)
    found = [_open(bench, path) for path in paths]
    bench.close()
    return found


def rows(seed, only):
    yield "File", "Until live", "Longest gap", "The window's peak memory"
    networks = (path for path in PUBLIC.glob("uai/*") if path.suffix != ".evid")
    evidence = {path: path.with_name(f"{path.name}.evid") for path in networks}
    paths = [*PUBLIC.glob("cnf/*"), *(given if given.exists() else path for path, given in evidence.items())]
    paths = sorted(path for path in paths if re.search(only, path.name))
    for first in range(0, len(paths), _FILES_A_WINDOW):
        yield from isolated(_measure, paths[first : first + _FILES_A_WINDOW])[0]
