import json
import re
import signal
import subprocess
import sys
import textwrap

import networkx as nx
import pytest

from tallyscope.engine import OutOfReach, count, load
from tallyscope.engine.commands.progress import Status
from tallyscope.engine.run import counting


def count_while(stuck, *words):
    """`count four-clauses` in its own process, whose search for the exact answer runs `stuck`."""
    script = textwrap.dedent(f"""
        import hashlib, signal, sys, time
        from tallyscope.engine.run import counting
        def stuck(problem, budget):
            {stuck}
        counting.find_reference = stuck
        from tallyscope.gui.app.launch import main
        sys.exit(main())
    """)
    words = [sys.executable, "-c", script, "count", "four-clauses", "--method", "exact", "--json", *words]
    done = subprocess.run(words, capture_output=True, encoding="utf-8", timeout=100, check=False)
    done.stderr = re.sub(r"(?m)^\d+ s · .*\n", "", done.stderr)  # progress, on a slow machine
    return done


@pytest.mark.parametrize(
    "stuck",
    [
        "while True: time.sleep(0.01)",
        "hashlib.pbkdf2_hmac('sha256', b'', b'', 2**31 - 1)",
        "while True: type('Slow', (), {'__del__': lambda _: time.sleep(9)})()",  # where nothing can be raised
    ],
)
def test_a_timeout_ends_a_job_that_never_looks_at_its_budget(stuck):
    done = count_while(stuck, "--timeout", "0.5")
    assert (done.returncode, done.stderr) == (3, "tallyscope: out of reach: it was not done in 0.5 s\n")


def test_ctrl_c_prints_the_bounds():
    done = count_while("signal.raise_signal(signal.SIGINT); budget.check()")
    assert (done.returncode, done.stderr) == (
        128 + signal.SIGINT,
        "tallyscope: out of reach: it was interrupted\n",
    )
    result = json.loads(done.stdout)
    assert not result["exact"] and result["log10"] is None
    assert 10 ** result["ceiling_log10"] == pytest.approx(64)


def test_an_estimate_that_cannot_end_gives_up_with_its_bounds(monkeypatch):
    monkeypatch.setattr(counting, "STALL_SECONDS", 0.1)
    with pytest.raises(OutOfReach, match="only bounds") as caught:
        count(load(nx.grid_graph([10, 10, 10]), "perfect-matchings"), "importance", seed=1)
    assert caught.value.partial.ceiling_log10 > 195  # about 0.194 a vertex in a lattice with no boundary
    with pytest.raises(OutOfReach, match="hours"):
        count(load(nx.path_graph(4), "matchings"), "monte-carlo", epsilon=1e-8, seed=1)


def test_a_log_gets_progress_now_and_then(capsys):
    status = Status()
    for second in range(200):
        status.show(second)
    seconds = [int(line.split()[0]) for line in capsys.readouterr().err.splitlines()]
    assert seconds == [5, 10, 20, 40, 80, 140]
