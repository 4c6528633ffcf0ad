"""Damaged input, input past the limits, and a machine that lets the program down."""

import errno
import gzip
import io
import os
import random
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from support.fuzzing import is_accepted, next_input, targets
from tallyscope.engine.commands.cli import UNDECIDED, exit_code
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.formats import reading
from tallyscope.engine.run.examples import examples
from tallyscope.engine.run.opening import open_experiment
from tallyscope.engine.run.saving import experiment_text, parse_experiment, read_experiment, save_experiment
from tallyscope.engine.samplers.external.command import split_command
from tallyscope.engine.samplers.external.text import SampleText

FIRST = examples()[0].path


def run_python(*words, stdout=subprocess.PIPE, **environment):
    words = [sys.executable, *map(str, words)]
    return subprocess.run(words, env=os.environ | environment, stdout=stdout, stderr=subprocess.PIPE)


def run_command(*words, **keywords):
    return run_python("-m", "tallyscope.gui.app.launch", *words, **keywords)


@pytest.mark.parametrize("name", sorted(targets().keys() - {"parameters"}))
def test_damaged_input_is_used_or_refused(name):
    dice = random.Random(0)
    assert {is_accepted(name, next_input(name, dice), dice) for _ in range(80)} == {True, False}


@pytest.mark.parametrize(
    ("text", "suffix", "cause"),
    [('""', ".edges", "no data"), ("p cnf+ 2 1\n1 0\n", ".cnf", "“p cnf VARIABLES")],
)
def test_malformed_beginnings_are_refused(text, suffix, cause):
    with pytest.raises(InputError, match=cause):
        reading.parse(text, suffix)


def test_an_endless_number_among_samples_is_refused():
    formula = read_experiment(FIRST).problem()
    text = SampleText("a", formula, np.random.default_rng(0))
    with pytest.raises(InputError, match="its literals must be"):
        list(text.pieces(io.BytesIO(b"9" * 5000 + b" 1 2\n"), follow=False))


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        (r'"title": "\ud800"', "not a character"),
        ('"model": "none"', "unknown model"),
        ('"samplers": [{"name": "none"}]', "unknown sampler"),
    ],
)
def test_an_experiment_that_the_window_could_not_show_is_refused(fields, cause):
    with pytest.raises(InputError, match=cause):
        parse_experiment(f"{FIRST.read_text('utf-8').rstrip()[:-1]}, {fields}}}")


@pytest.mark.parametrize(
    ("name", "beginning", "repeated", "times"),
    [
        ("a.edges", "", "a\n", 6_000_001),
        ("a.col", "p edge 2 1\n", "c\n", 6_000_001),
        ("a.gml", "graph ", "[", 2_000_001),
        ("a.graphml", "<graphml>", "<", 5_000_001),
        ("a.dot", "graph {", "--", 5_000_001),
        ("a.tally", "", "[", 8_000_001),
    ],
)
def test_oversized_files_are_refused_before_they_are_parsed(tmp_path, name, beginning, repeated, times):
    path = tmp_path / f"{name}.gz"
    path.write_bytes(gzip.compress((beginning + repeated * times).encode(), 1))
    with pytest.raises(InputError, match=rf"{name}\.gz: it has more than the limit of {times - 1:,}"):
        open_experiment(path)


def test_what_could_not_be_opened_is_not_saved(tmp_path, monkeypatch):
    experiment = read_experiment(FIRST)
    monkeypatch.setattr(reading, "MAX_CHARACTERS", len(experiment_text(experiment)) - 1)
    with pytest.raises(InputError, match="limit"):
        save_experiment(experiment, tmp_path / "a.tally")
    assert not any(tmp_path.iterdir())


def test_a_full_disk_leaves_the_old_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    experiment, path = read_experiment(FIRST), tmp_path / "a.tally"
    save_experiment(experiment, path)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space left"):
        save_experiment(replace(experiment, title="new"), path)
    assert list(tmp_path.iterdir()) == [path] and read_experiment(path).title == experiment.title


def test_dying_during_a_save_leaves_the_old_file(tmp_path):
    path = tmp_path / "a.tally"
    path.write_bytes(b"old")
    script = """import os, pathlib, sys
from tallyscope.engine.core.files import replacing
with replacing(pathlib.Path(sys.argv[1])) as file:
    file.write(bytes(1 << 20))
    os._exit(9)"""
    assert run_python("-c", script, path).returncode == 9 and path.read_bytes() == b"old"


@pytest.mark.skipif(sys.platform != "linux", reason="it needs a device that is always full")
def test_output_to_a_full_disk_is_explained():
    with Path("/dev/full").open("wb") as full:
        done = run_command("count", FIRST, stdout=full)
    assert done.returncode == 2 and done.stderr.endswith(b"No space left on device\n")


def test_a_kernel_cache_that_cannot_be_written_costs_only_time(tmp_path):
    (tmp_path / "kernels").touch()  # unlike permissions, this stops root too
    script = (
        "from tallyscope.engine.formats.formulas.dimacs_scan import scan; "
        "print(scan('1 -2 0').numbers.tolist())"
    )
    done = run_python("-c", script, TALLYSCOPE_CACHE=str(tmp_path))
    assert (done.stdout.strip(), done.stderr) == (b"[1, -2, 0]", b"")


def test_running_out_of_memory_is_explained(capsys):
    assert exit_code(lambda: len(bytes(1 << 60))) == UNDECIDED
    assert "memory ran out" in capsys.readouterr().err


def test_output_is_utf_8_under_a_windows_code_page():
    done = run_command("list", "models", PYTHONIOENCODING="cp1252")
    assert done.returncode == 0 and "β" in done.stdout.decode()


def test_a_command_keeps_its_windows_paths():
    assert split_command(r'.\draw.exe "C:\My files\a.cnf" #1', "\\") == [
        r".\draw.exe",
        r"C:\My files\a.cnf",
        "#1",
    ]
    assert split_command(r"./draw My\ files", "/") == ["./draw", "My files"]


def test_the_first_start_compiles_alongside_and_leaves_no_process(tmp_path):
    (tmp_path / "numpy.py").write_text("open('ran', 'w')")
    script = """if True:
        import os, subprocess, sys, time
        from tallyscope.engine.run import precompiling
        os.chdir(sys.argv[1])
        os.cpu_count, children, start = lambda: 2, [], subprocess.Popen
        subprocess.Popen = lambda *words, **more: children.append(start(*words, **more)) or children[-1]
        with precompiling.compiling_alongside():
            while children[0].poll() is None and not precompiling.is_cached(precompiling.evidence.__name__):
                time.sleep(0.05)
        with precompiling.compiling_alongside():
            print(len(children), children[0].returncode is not None, "numba" in sys.modules)
    """
    done = run_python("-c", script, str(tmp_path), TALLYSCOPE_CACHE=str(tmp_path))
    assert done.stdout.split() == [b"1", b"True", b"False"] and not (tmp_path / "ran").exists()


def test_help_is_piped_as_utf8_whatever_the_code_page():
    done = run_command("study", "--help", PYTHONIOENCODING="cp1252")
    assert done.returncode == 0 and not done.stdout.decode().isascii()


def test_an_interruption_while_starting_prints_nothing():
    script = """
import signal, sys
from tallyscope.gui.app.launch import main
sys.addaudithook(lambda event, given: given[:1] == ("argparse",) and signal.raise_signal(signal.SIGINT))
main()
"""
    done = run_python("-c", script, "--version")
    assert done.returncode and not done.stdout + done.stderr
