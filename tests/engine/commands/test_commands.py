import json
import math
import subprocess
import sys

import pytest

from tallyscope.gui.app.launch import main


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    files = {
        "star.cnf": "p cnf 4 3\n-1 2 0\n-1 3 0\n-1 4 0\n",
        "none.cnf": "p cnf 1 2\n1 0\n-1 0\n",
        "bad.cnf": "p cnf 2 1\n1 two 0\n",
        "needle.dnf": f"p dnf 60 1\n{' '.join(map(str, range(1, 61)))} 0\n",
        "huge.cnf": "p cnf 20000 0\n",
        "path.edges": "# edges\n=1+1 b\nb 名\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    return lambda line: (main(line.split()), *capfd.readouterr())


def test_an_exact_count_as_json(run):
    code, out, _ = run("count star.cnf --json")
    expected = {
        "model": "sat",
        "method": "exact",
        "exact": True,
        "count": "9",
        **dict.fromkeys(["log10", "floor_log10", "ceiling_log10"], pytest.approx(math.log10(9))),
    }
    assert (code, json.loads(out)) == (0, expected)
    assert json.loads(run("count star.cnf --pin x1=true --json")[1])["count"] == "1"
    assert len(json.loads(run("count huge.cnf --method exact --json")[1])["count"]) == 6021


def test_an_estimate_repeats_from_its_seed_with_any_threads(run):
    line = "count star.cnf --method monte-carlo --epsilon 0.003 --json"
    first = json.loads(run(line)[1])
    assert (first["exact"], first["count"], first["guaranteed"]) == (False, None, True)
    assert first["low_log10"] < first["log10"] < first["high_log10"] < first["low_log10"] + 0.003
    assert json.loads(run(f"{line} --seed {first['seed']} --threads 1")[1]) == first


def test_a_timeout_prints_the_bound_reached(run):
    run("count star.cnf --method monte-carlo")  # so that the time is not spent compiling
    run("sample needle.dnf -n 0 --sampler rejection")
    code, out, err = run("count needle.dnf --method monte-carlo --timeout 2 --json")
    result = json.loads(out)
    assert (code, result["log10"], result["low_log10"]) == (3, None, None)
    assert 0 < result["high_log10"] < 60 * math.log10(2)
    assert "out of reach" in err


def test_no_solutions(run):
    assert json.loads(run("count none.cnf --method monte-carlo --json")[1])["count"] == "0"
    assert run("sample none.cnf -n 1")[0] == 2


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("count bad.cnf", "bad.cnf, line 2: 'two' is not a whole number"),
        ("count missing.cnf", "missing.cnf: it cannot be read"),
        ("count path.edges", "choose a model"),
        ("count path.edges --model isnig", "unknown model 'isnig'; known: sat, dnf"),
        ("count path.edges --model potts --param q=2.5", "q must be a whole number"),
        ("count star.cnf --method karp-luby", "needs a formula in disjunctive normal form"),
        ("count star.cnf --pin x9=1", "unknown variable 'x9'"),
        ("count star.cnf --epsilon 0", "epsilon must be from"),
        ("sample star.cnf -n 1 --option step=3", "unknown setting"),
    ],
)
def test_bad_input_is_one_message(run, line, message):
    code, out, err = run(line)
    assert (code, out) == (2, "")
    assert message in err


def test_samples_as_literals_and_as_csv(run, tmp_path):
    assert run("sample star.cnf -n 2 --pin x1=1")[1] == "1 2 3 4 0\n" * 2
    assert run("sample path.edges --model independent-sets --pin b=in -n 2 -o out.csv")[0] == 0
    assert (tmp_path / "out.csv").read_text(encoding="utf-8") == "'=1+1,b,名\n0,1,0\n0,1,0\n"


def test_a_failed_job_leaves_the_old_file(run, tmp_path):
    (tmp_path / "kept.txt").write_text("old")
    assert run("sample needle.dnf -n 1 --sampler rejection --timeout 0.2 -o kept.txt")[0] == 3
    assert [path.read_text() for path in tmp_path.iterdir() if path.suffix in (".txt", ".partial")] == ["old"]


@pytest.mark.parametrize("kind", ["models", "samplers", "methods", "examples", "lessons"])
def test_lists(run, kind):
    entries = json.loads(run(f"list {kind} --json")[1])
    assert len(entries) > 5
    assert all(entry["name"] and entry["title"] for entry in entries)
    assert entries[-1]["name"] in run(f"list {kind}")[1]


def test_commands_import_no_qt(run):
    script = (
        "from tallyscope.gui.app.launch import main; main(['count', 'star.cnf']); "
        "import sys; print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert modules[0] == "9"
    assert not {"PySide6", "scipy.stats", "networkx"} & set(modules)


def test_an_example_or_lesson_is_opened_by_name_unless_a_file_has_it(run, tmp_path):
    assert json.loads(run("count four-clauses --json")[1])["count"] == "26"
    assert run("count spin-systems")[0] == 0
    (tmp_path / "four-clauses").write_text("p cnf 3 0\n")
    assert json.loads(run("count four-clauses --json")[1])["count"] == "8"


def test_a_misspelt_command_is_named(run, capfd):
    with pytest.raises(SystemExit, match="2"):
        run("cuont star.cnf")
    assert "did you mean count?" in capfd.readouterr().err
