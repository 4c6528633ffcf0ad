"""What a user's program is given, and what is shown of it."""

import json
import os
import shlex
import sys
from pathlib import Path

import pytest

from support.suspects import small_cnf
from tallyscope.engine import InputError, check, load
from tallyscope.engine.commands.cli import COMMANDS, run_command
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.instances.graph import Graph
from tallyscope.engine.run.debugging.choices import code_choice, samples_choice
from tallyscope.engine.run.experiment import Choice, Experiment
from tallyscope.engine.run.opening import open_experiment
from tallyscope.engine.run.run import Run
from tallyscope.engine.run.saving import save_experiment
from tallyscope.engine.samplers.external.instance_file import instance_file

PYTHON = shlex.quote(sys.executable)
COIN = """
def sample_batch(problem, rng, n, chance=0.9, name="1"):
    assert name == "7"
    return rng.random((n, len(problem.variables))) < chance
"""
GIBBS = """
import sys
import numpy as np
def step(problem, state, rng):
    assert len(problem.graph.edges) == 2 and problem.pins == {0: 1}
    both = np.tile(state, (2, 1))
    both[:, rng.integers(len(state))] = 0, 1
    return both[np.argmax(problem.log_weight(both) + rng.gumbel(size=2))]
print("tallyscope" in sys.modules)
"""


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "free.cnf").write_text("p cnf 2 0\n")
    return lambda *words: (run_command(COMMANDS, ["check", *map(str, words)]), *capsys.readouterr())


def test_options_reach_each_file_that_a_pattern_names(command, tmp_path):
    (tmp_path / "a.py").write_text(COIN)
    (tmp_path / "b.py").write_text("def sample(problem, rng):\n    return [0, 0]\n")
    options = "--option", "chance=0.5", "--option", "name=7"
    coin, other = json.loads(
        command("free.cnf", "--sampler", "*.py", *options, "-n", 500, "--json", "--seed", 1)[1]
    )
    assert coin["verdict"] == "no-bias-found"
    assert other["error"].endswith("sample has no parameter 'chance' to take that option")


def test_another_python_gives_the_same_samples_without_importing_tallyscope(tmp_path):
    (tmp_path / "gibbs.py").write_text(GIBBS)
    problem = load(Graph.of(["ab", "bc"]), "ising").pin({"a": 1})
    ours, theirs = (
        check(problem, tmp_path / "gibbs.py", 100, seed=1, steps=10, **more)
        for more in ({}, {"python": sys.executable})
    )
    assert ours.snapshot.history.tobytes() == theirs.snapshot.history.tobytes()
    assert (ours.snapshot.output.strip(), theirs.snapshot.output.strip()) == ("True", "False")
    (tmp_path / "gibbs.py").write_text("def sample(problem, rng):\n    return 1 / 0\n")
    with pytest.raises(InputError, match="line 2: ZeroDivisionError"):
        check(problem, tmp_path / "gibbs.py", python=sys.executable)


def test_leave_to_run_a_file_does_not_cover_a_python_that_an_experiment_names(command, tmp_path):
    (tmp_path / "a.py").write_text(COIN)
    choice = Choice("code", {**code_choice("a.py").options, "python": sys.executable})
    save_experiment(Experiment(small_cnf().instance, "sat", samplers=(choice,)), tmp_path / "a.tally")
    code, _, err = command("a.tally")
    assert code == 2 and f"would run {sys.executable} " in err


def test_a_command_gets_the_users_file_or_a_copy_in_both_dialects(tmp_path):
    original = tmp_path / "mine.cnf"
    original.write_text("p cnf 3 1\nc ind 3 1 0\nc p weight 1 3 0\nc p weight -1 1 0\n1 2 0\n")
    formula = load(original)
    assert instance_file(formula, "", tmp_path) == original
    save_experiment(open_experiment(original)[0], tmp_path / "a.tally")
    original.write_text("p cnf 1 0\n")
    for problem in (formula, load(tmp_path / "a.tally")):
        copy = instance_file(problem, "mine.cnf", tmp_path)
        assert {"c ind 3 1 0", "c p show 3 1 0", "w 1 0.75"} <= set(copy.read_text().splitlines())
        assert (load(copy).instance.shown, load(copy).weights) == ((3, 1), {1: 0.75, -1: 0.25})
    assert instance_file(load(Graph.of(["ab"]), "ising"), "mine.graphml", tmp_path).suffix == ".graphml"


def test_a_failed_command_shows_what_it_printed(command):
    code, _, err = command(
        "free.cnf", "--command", f"{PYTHON} -c \"print('one' + '!'); print(6 * 7); exit(3)\""
    )
    assert code == 2 and "one!\n" in err and err.strip().endswith("exited with code 3: 42")


@pytest.mark.skipif(os.name != "posix", reason="it writes to /dev/stdout")
def test_a_command_may_write_its_samples_to_dev_stdout():
    script = "open('/dev/stdout', 'w').write('1 -2 3 4 0\\n' * 3); print('c done')"
    assert check(small_cnf(), command=f"{PYTHON} -c {shlex.quote(script)}").samples == 3


@pytest.mark.skipif(sys.platform != "linux", reason="it lists open files")
def test_a_followed_file_is_not_held_open(tmp_path):
    problem, file = small_cnf(), tmp_path / "out"
    file.write_text("1011\n0100\n")
    run = Run(Experiment(problem.instance, "sat", samplers=(samples_choice(file),)), problem, None, Budget())
    run.advance_to(10)
    assert run.trials == 2 and file not in [each.resolve() for each in Path("/proc/self/fd").iterdir()]
    run.close()
