import gzip
import json
import os
import shlex
import subprocess
import sys
import time

import numpy as np
import pytest

from support.suspects import FOUR_CLAUSES, four_clauses, kinds, path, small_cnf
from tallyscope.engine import InputError, check, load, sample
from tallyscope.engine.commands.cli import COMMANDS, run_command
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.formats.samples.layouts import recognise
from tallyscope.engine.formats.samples.reading import read_lines
from tallyscope.engine.instances.formula import Formula
from tallyscope.engine.run.debugging import checking
from tallyscope.engine.run.debugging.choices import samples_choice
from tallyscope.engine.run.experiment import Choice, Experiment
from tallyscope.engine.run.opening import open_experiment
from tallyscope.engine.run.run import Run
from tallyscope.engine.run.saving import save_experiment

SOUND = """
import numpy as np
def sample_batch(problem, rng, n):
    print("drawing", n)
    states = rng.integers(0, 2, (8 * n + 64, len(problem.variables)))
    return states[problem.log_weight(states) > -np.inf][:n]
"""
CONSTANT = "def sample(problem, rng):\n    return [1, 0, 1, 0, 0, 0]\n"


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "four.dnf").write_text(FOUR_CLAUSES)

    def write(name, text):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return write


@pytest.fixture
def command(capsys):
    return lambda *words: (run_command(COMMANDS, ["check", *map(str, words)]), *capsys.readouterr())


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return bool(state.strip()) and not state.strip().startswith("Z")


def eventually(condition):
    deadline = time.monotonic() + 90
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def test_several_samplers_are_graded_at_once(write, command):
    files = {
        "sound.py": SOUND,
        "constant.py": CONSTANT,
        "raises.py": "def helper():\n    return 1 / 0\ndef sample(problem, rng):\n    return helper()\n",
        "exits.py": "import os\ndef sample(problem, rng):\n    os._exit(7)\n",
        "short.py": "def sample(problem, rng):\n    return [1, 0]\n",
    }
    for name, text in files.items():
        write(name, text)
    code, out, _ = command("four.dnf", "--sampler", *files, "-n", 3000, "--seed", 1, "--json")
    sound, constant, raises, exits, short = json.loads(out)
    assert code == 2
    assert (sound["verdict"], sound["samples"], constant["verdict"]) == ("no-bias-found", 3000, "biased")
    assert raises["error"].endswith("raises.py, line 2: ZeroDivisionError: division by zero")
    assert exits["error"].endswith("exited with code 7")
    assert short["error"].endswith("sample must return 6 numbers, not [1, 0]")


def test_the_table_and_the_exit_codes(write, command):
    code, out, _ = command(
        "four.dnf", "--sampler", "karp-luby", "--sampler", "broken-fair-coin", "-n", 5000, "--seed", 1
    )
    assert code == 1
    assert [line.split()[:2] for line in out.splitlines()[1:3]] == [
        ["karp-luby", "no-bias-found"],
        ["broken-fair-coin", "biased"],
    ]
    assert command("four.dnf", "--sampler", "glauber", "--option", "steps=1", "-n", 2000, "--seed", 1)[0] == 3


def test_a_traceback_shows_only_the_users_code(write, command):
    write("mine.py", "print('loading')\nimport nothing_of_the_kind\n")
    code, _, err = command("four.dnf", "--sampler", "mine.py")
    assert code == 2
    assert "loading" in err and "import nothing_of_the_kind" in err and "hosted.py" not in err


def test_a_file_and_a_function_give_the_same_samples(write):
    scope = {}
    exec(SOUND, scope)
    apart, within = (
        check(four_clauses(), each, 5000, seed=3) for each in (write("a.py", SOUND), scope["sample_batch"])
    )
    assert apart.snapshot.history.tobytes() == within.snapshot.history.tobytes()
    assert apart.snapshot.output.startswith("drawing 64")


HANGS = """
import os, pathlib, subprocess, time
def sample(problem, rng):
    pathlib.Path("draft").write_text(f"{os.getpid()} {subprocess.Popen(['sleep', '100']).pid}")
    os.rename("draft", "pids")
    time.sleep(100)
"""


@pytest.mark.skipif(os.name != "posix", reason="it asks ps")
def test_no_child_outlives_a_check_that_is_killed(write, tmp_path):
    write("hangs.py", HANGS)
    words = [sys.executable, "-m", "tallyscope.gui.app.launch", "check", "four.dnf", "--sampler", "hangs.py"]
    with subprocess.Popen(words) as process:
        started = eventually((tmp_path / "pids").exists)
        process.kill()
    assert started
    assert eventually(lambda: not any(map(is_running, (tmp_path / "pids").read_text().split())))


def test_a_command_that_hangs_is_undecided(write):
    result = check(
        four_clauses(), command=f"{shlex.quote(sys.executable)} -c 'import time; time.sleep(100)'", timeout=1
    )
    assert (result.verdict, result.told.headline) == ("undecided", "Out of time")


def test_a_saved_experiment_runs_no_code_without_permission(write, command, tmp_path):
    code = write("mine.py", f"open('ran', 'w').close()\n{CONSTANT}")
    for choice in (Choice("command", {"command": "touch ran"}), Choice("code", {"file": str(code)})):
        save_experiment(
            Experiment(four_clauses().instance, "dnf", samplers=(choice,)), tmp_path / "saved.tally"
        )
        exit_code, _, err = command("saved.tally")
        assert (exit_code, "--allow-code" in err) == (2, True)
        assert run_command(COMMANDS, ["sample", "saved.tally", "-n", "1"]) == 2
        assert not (tmp_path / "ran").exists()
    assert command("saved.tally", "--allow-code", "-n", 500)[0] == 1


def test_a_command_gets_the_file_the_number_and_a_seed(write, command):
    write(
        "draw.py",
        "import random, sys\n"
        "size = int(open(sys.argv[1]).read().split('p dnf')[1].split()[0])\n"
        "random.seed(sys.argv[3])\n"
        "for _ in range(int(sys.argv[2])):\n"
        "    print(1, -2, 3, *(random.choice((v, -v)) for v in range(4, size + 1)), 0)\n",
    )
    line = f"{shlex.quote(sys.executable)} draw.py {{file}} {{n}} {{seed}}"
    code, out, _ = command("four.dnf", "--command", line, "-n", 1000, "--json")
    assert (code, json.loads(out)["verdict"], json.loads(out)["samples"]) == (1, "biased", 1000)
    assert "never-seen" in kinds(check(four_clauses(), command=line, n=1000))


FIRST, SECOND = [1, 0, 1, 1], [0, 1, 0, 0]
SPELLINGS = {
    "unigen": "1 -2 3 4 0\n-1 2 -3 -4 0\n",
    "unigen on the console": "c o seed 1\nvp 4 3 2 1 0\n1 -2 3 4 0\nvp 1 0\n-1 2 -3 -4 0\n",
    "unigen 2": "v1 -2 3 4 0:1\nv -1 2 -3 -4 0:1\n",
    "approxmc 3": "1 : 1 -2 3 4 0\n1 : -1 2 -3 -4 0\n",
    "solver": "c a comment\ns SATISFIABLE\nv 1 -2 3 4 0\nv -1 2 -3 -4 0",
    "quicksampler": "0: 1011\n2: 0100\n",
    "quicksampler valid": "1 -2 3 4 0:1\n-1 2 -3 -4 0:1\n",
    "spur": "#START_HEADER\nnum_samples,2\n#END_HEADER\n#START_SAMPLES\n1,1011\n1,0100\n#END_SAMPLES\n",
    "kus": "1, 3 1 -2 4\n2, 2 -1 -4 -3\n",
    "bits": "1011\n\n0100\n",
    "excel": "\ufeffx1;x2;x3;x4\r\n1;0;1;1\r\n0;1;0;0\r\n",
    "pandas": ",x4,x3,x2,x1\n0,True,True,False,True\n1,False,False,True,False\n",
    "savetxt": "1.000e+00 0.000e+00 1.000e+00 1.000e+00\n0.0 1.0 0.0 0.0\n",
    "lists": "[1, 0, 1, 1]\n[0, 1, 0, 0]\n",
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_every_spelling_gives_the_same_samples(write, name):
    snapshot = check(small_cnf(), samples=write("out", SPELLINGS[name])).snapshot
    assert snapshot.truth.cells.states[snapshot.views["cells"].counts == 1].tolist() == [SECOND, FIRST]
    assert snapshot.samples == 2
    assert "→  1011" in snapshot.output


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1011\n101\n", "line 2: it has 3 values, but a sample has 4"),
        ("1 -2 3 4 0\n1 -2 3 0\n", "line 2: it gives no value to x4"),
        ("1 -2 3 4 0\n1 -2 3 9 0\n", "line 2: its literals must be from ±1 to ±4"),
        ("1,0,1,1\n\noops\n", "line 3: 'oops' is not a sample"),
        ("a,b,c,d\n1,0,1,1\n", "line 1: 'a,b,c,d' is neither a sample nor a header"),
        ("", "it holds no samples"),
    ],
)
def test_a_bad_line_is_named(write, text, message):
    with pytest.raises(InputError, match=message):
        check(small_cnf(), samples=write("out", text))


def test_a_value_out_of_range_is_impossible_rather_than_wrapped(write):
    result = check(small_cnf(), samples=write("out", "1,0,1,1\n257,0,1,1\n"))
    assert result.verdict == "invalid-samples"
    assert result.findings[0].detail.startswith("x1 cannot be 257")


def test_hidden_variables_are_dropped_and_free_ones_filled(write):
    projected = load(Formula.of("cnf", 3, [(1, 2)], shown=(1, 3)))
    assert check(projected, samples=write("out", "1 2 -3 0\n")).snapshot.views[
        "marginals"
    ].counts.tolist() == [1, 0]
    result = check(
        load(Formula.of("cnf", 3, [(1,)])), samples=write("spur", "#START_SAMPLES\n4000,1**\n"), seed=1
    )
    assert (result.verdict, result.samples) == ("no-bias-found", 4000)


def test_a_sorted_file_skips_the_tests_that_need_order(write):
    for problem in (four_clauses(), path(60)):
        lines = sorted("".join(map(str, row)) for row in sample(problem, 100_000, "exact", seed=1).tolist())
        result = check(problem, samples=write("out.gz", gzip.compress("\n".join(lines).encode(), 1)), seed=1)
        assert (result.verdict, result.samples) == ("no-bias-found", 100_000)
        assert "tests that need order were skipped" in str(result)


def test_what_sample_writes_check_reads(write, command):
    write("ring.edges", "0 1\n1 2\n2 0\n")
    for words, out in (
        (["four.dnf"], "a.txt"),
        (["ring.edges", "--model", "potts"], "b.csv"),
        (["ring.edges", "--model", "matchings"], "c.csv"),
    ):
        assert run_command(COMMANDS, ["sample", *words, "-n", "3000", "--seed", "1", "-o", out]) == 0
        code, printed, _ = command(*words, "--samples", out, "--json")
        assert (code, json.loads(printed)["samples"]) == (0, 3000)


def test_a_growing_file_is_followed_and_half_a_line_waits(write):
    problem, file = small_cnf(), write("out", "1011\n0100\n10")
    experiment = Experiment(problem.instance, "sat", samplers=(samples_choice(file),))
    run = Run(experiment, problem, None, Budget())
    run.advance_to(10)
    assert (run.trials, run.halted) == (2, None)
    with file.open("a") as more:
        more.write("11\n0100\n")
    run.advance_to(10)
    assert run.snapshot().views["marginals"].counts.tolist() == np.add(FIRST, SECOND).dot(2).tolist()
    run.close()


@pytest.mark.parametrize(("variables", "samples", "from_fixed_start"), [(2, 10_000, 100), (200, 100, 50)])
def test_a_chain_gets_a_bounded_number_of_calls_unless_samples_are_asked_for(
    monkeypatch, variables, samples, from_fixed_start
):
    monkeypatch.setattr(checking, "_CALLS_A_TEST", 20_000)
    monkeypatch.setattr(checking, "_FEWEST_REPLICAS", 50)
    problem = load(Formula.of("cnf", variables, []))

    def step(problem, state, rng):
        return rng.integers(2, size=len(state))

    usual = check(problem, step, seed=1, steps=200 if variables == 2 else 1000)
    assert (usual.samples, usual.snapshot.samples) == (samples, from_fixed_start)
    again = check(problem, step, samples, seed=1, steps=usual.snapshot.options["steps"])
    assert str(again) == str(usual) and usual.verdict == "no-bias-found"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("value", ["inf", "-inf", "nan", "1e999", "-1e999", "1e300"])
@pytest.mark.parametrize("line", ["{},0,1,0,0,0", "{0} {0} {0} {0} {0} {0}", "{} -2 3 4 5 6 0"])
@pytest.mark.parametrize("before", [0, 1])
def test_an_infinite_value_is_refused_or_impossible_without_a_warning(write, command, value, line, before):
    good = "1 -2 3 4 5 6 0" if "-2" in line else "1,0,1,0,0,0" if "," in line else "1 0 1 0 0 0"
    write("a.out", "".join(f"{each}\n" for each in [good] * before + [line.format(value), good] * 20))
    code, out, err = command("four.dnf", "--samples", "a.out")
    assert (code == 1 and "impossible" in out) or (code == 2 and f"line {before + 1}" in err)


def test_the_worst_findings_are_printed_and_the_rest_are_counted(write, command, tmp_path):
    write(
        "mine.py", SOUND.replace("rng.integers(0, 2, (8", "(0.6 > rng.random((8").replace(")))\n", "))))\n")
    )
    words = "four.dnf", "--sampler", "mine.py", "--seed", 1, "-n", 20_000
    findings = json.loads(command(*words, "--json")[1])["findings"]
    out = command(*words, "--report", "a.html")[1]
    assert [line[4:] for line in out.splitlines() if line.startswith("  - ")] == [
        each["text"] for each in findings[:8]
    ]
    assert f"and {len(findings) - 8} more" in out
    assert (tmp_path / "a.html").read_text("utf-8").count("<li>") == len(findings)


def test_a_file_named_without_its_ending_is_suggested(write, command):
    write("mine.py", CONSTANT)
    code, _, err = command("four.dnf", "--sampler", "mine")
    assert code == 2 and "write mine.py" in err


@pytest.mark.parametrize(("ending", "encoding"), [("\r", "utf-8"), ("\r\n", "utf-8-sig"), ("\n", "utf-16")])
def test_any_line_ending_is_read_and_another_encoding_is_named(write, command, ending, encoding):
    write("a.out", ending.join(["1,0,1,0,0,0", "0,1,0,1,0,0", "1,0,1,1,0,0"]).encode(encoding))
    _, out, err = command("four.dnf", "--samples", "a.out")
    assert "not UTF-8" in err if encoding == "utf-16" else "3 samples" in out


def test_quicksamplers_bits_follow_the_files_order_even_once_saved(tmp_path):
    (tmp_path / "f.cnf").write_text("c ind 4 1 0\nc ind 2 1 0\np cnf 4 2\n4 0\n-1 0\n")
    (tmp_path / "f.samples").write_text("0: 100\n1: 101\n")
    save_experiment(open_experiment(tmp_path / "f.cnf")[0], tmp_path / "f.tally")
    for name in ("f.cnf", "f.tally"):
        problem = load(tmp_path / name)
        assert problem.variables == ("x1", "x2", "x4")
        text = (tmp_path / "f.samples").read_bytes()
        assert read_lines(text, 1, recognise(text, problem), problem).states.tolist() == [
            [0, 0, 1],
            [0, 1, 1],
        ]
