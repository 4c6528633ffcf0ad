import json
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tallyscope.engine import InputError, count, load, sample
from tallyscope.engine.commands.cli import COMMANDS, run_command
from tallyscope.engine.core.instance import INSTANCES
from tallyscope.engine.run.examples import examples
from tallyscope.engine.run.experiment import Choice, Experiment
from tallyscope.engine.run.opening import open_experiment
from tallyscope.engine.run.saving import experiment_text, parse_experiment, read_experiment, save_experiment

SAVED = Path(__file__).parent / "saved"
KINDS = ["formula", "graph", "matrix", "points", "preferences", "network", "fields", "multiplier", "labels"]
KINDS += ["drafts", "distribution"]


@pytest.mark.parametrize("kind", KINDS)
def test_saved_files_open_whole(kind):
    path = SAVED / f"{kind}.tally"
    experiment = read_experiment(path)
    assert json.loads(experiment_text(experiment)) == json.loads(path.read_text(encoding="utf-8")) | {
        "tallyscope": 2
    }


@pytest.mark.parametrize("model", ["ising", "potts"])
def test_spins_saved_in_format_1_ignore_their_weights(model):
    experiment = read_experiment(SAVED / f"weighted-{model}.tally")
    agree, differ = {"ising": (np.e, 1 / np.e), "potts": (np.e, 2)}[model]
    expected = {"ising": 2, "potts": 3}[model] * (agree + differ) ** 2
    for each in (experiment, parse_experiment(experiment_text(experiment))):
        assert each.settings["weighted"] is False and each.instance.weights.tolist() == [2, -0.5]
        assert 10 ** count(each.problem(), method="exact").log10 == pytest.approx(expected)


def test_every_field_is_in_some_saved_file():
    documents = [json.loads((SAVED / f"{kind}.tally").read_text(encoding="utf-8")) for kind in KINDS]
    assert {field.name for field in fields(Experiment)} <= {key for each in documents for key in each}
    for kind in INSTANCES:
        instances = [
            each["instance"] for each in documents if each["instance"]["kind"] == kind.__name__.lower()
        ]
        assert {field.name for field in fields(kind)} <= {key for each in instances for key in each}


@pytest.mark.parametrize(
    ("kind", "expected"),
    [("formula", 2.25), ("graph", 4), ("network", 156), ("multiplier", 24), ("labels", 0.42)],
)
def test_saved_files_keep_their_counts(kind, expected):
    assert 10 ** count(load(SAVED / f"{kind}.tally"), method="exact").log10 == pytest.approx(expected)


def test_reopening_gives_the_same_samples(tmp_path):
    experiment = replace(read_experiment(SAVED / "graph.tally"), seed=2**63 - 1)
    save_experiment(experiment, tmp_path / "a.tally")
    again = open_experiment(tmp_path)[0]
    first, second = (sample(each.problem(), 50, seed=each.seed) for each in (experiment, again))
    assert (first == second).all()


def test_the_command_line_overrides_a_saved_experiment():
    same, _ = open_experiment(SAVED / "graph.tally", settings={"q": "4"})
    assert (same.settings, same.pins) == ({"q": "4"}, {"<b>": 0})
    other, notes = open_experiment(SAVED / "graph.tally", "ising")
    assert (other.settings, other.pins, other.samplers) == ({}, {}, (Choice(),)) and "left out" in notes[0]


@pytest.mark.parametrize(
    ("kind", "change", "cause"),
    [
        ("formula", {"clauses": [[9]]}, "from 1 to 3, not 9"),
        ("formula", {"clauses": [[0]]}, "not 0"),
        ("formula", {"shown": [4]}, "not 4"),
        ("graph", {"ends": [[0, -1], [0, 1]]}, "not -1"),
        ("graph", {"vertices": ["a", "a", "b"]}, "same name"),
        ("graph", {"fields": [1]}, "one field for each vertex"),
        ("graph", {"colour": 1}, "colour"),
        ("matrix", {"entries": [[1], [1, 2]]}, "differ in length"),
        ("preferences", {"first_lists": [[5], []]}, "not 5"),
        ("network", {"tables": [[1], [1]]}, "entry for each state"),
    ],
)
def test_bad_instances_are_refused(kind, change, cause):
    document = json.loads((SAVED / f"{kind}.tally").read_text(encoding="utf-8"))
    document["instance"] |= change
    with pytest.raises(InputError, match=cause):
        parse_experiment(json.dumps(document))


@pytest.mark.parametrize(
    ("text", "cause"),
    [('{"tallyscope": 3}', "newer"), ("[]", "not a Tally"), ("{", "JSON"), ("[" * 99_999, "nested")],
    ids=range(4),
)
def test_other_files_are_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_experiment(text)


_JSON = st.recursive(
    st.sampled_from([None, True, -1, 0, 1, 7, 2**70, 0.5, "", "x"]),
    lambda inner: st.lists(inner, max_size=3),
    max_leaves=5,
)


@settings(max_examples=300)
@given(st.sampled_from(KINDS), st.booleans(), _JSON, st.data())
def test_a_damaged_experiment_opens_or_is_refused(kind, inside, value, data):
    document = json.loads((SAVED / f"{kind}.tally").read_text(encoding="utf-8"))
    part = document["instance"] if inside else document
    part[data.draw(st.sampled_from(sorted(part)))] = value
    try:
        assert parse_experiment(json.dumps(document)).problem().describe()
    except InputError as error:
        assert error.cause


def test_examples_are_described_and_fit_their_models():
    for example in examples():
        assert example.title and example.summary and load(example.path).describe()


@pytest.mark.parametrize(
    "words",
    [
        "sample lesson/a.tally -n 3 -o lesson/../lesson/a.tally",
        "sample lesson/a.tally -n 3 -o link",
        "sample lesson -n 3 -o lesson/a.tally",
        "sample net.uai.evid -n 3 -o net.uai",
        "check lesson/a.tally --report lesson/a.tally",
        "check lesson/a.tally --samples out.txt --report out.txt",
        "check lesson/a.tally --sampler mine.py --report mine.py",
        "check lesson/a.tally --command cat+out.txt --report out.txt",
        "check checking.tally --report out.txt",
    ],
)
def test_no_output_replaces_an_input(words, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("lesson").mkdir()
    experiment = read_experiment(examples()[0].path)
    save_experiment(experiment, Path("lesson/a.tally"))
    checking = replace(experiment, samplers=(Choice("samples", {"file": "out.txt"}),))
    save_experiment(checking, Path("checking.tally"))
    Path("link").hardlink_to("lesson/a.tally")
    texts = {"net.uai": "MARKOV 1 2 1 1 0 2 1 1", "net.uai.evid": "1 0 1", "out.txt": "1 0", "mine.py": "#"}
    for name, text in texts.items():
        Path(name).write_text(text)
    output = Path(words.split()[-1])
    before = output.read_bytes()
    assert run_command(COMMANDS, [word.replace("+", " ") for word in words.split()]) == 2
    assert "it is an input" in capsys.readouterr().err and output.read_bytes() == before


def test_a_read_only_file_is_not_replaced(tmp_path):
    (path := tmp_path / "a.tally").write_text("mine")
    path.chmod(0o444)
    with pytest.raises(InputError, match="read-only"):
        save_experiment(read_experiment(examples()[0].path), path)
    assert path.read_text() == "mine"


def test_text_with_an_error_is_not_answered_for(capsys):
    assert run_command(COMMANDS, ["count", str(SAVED / "drafts.tally")]) == 2
    printed = capsys.readouterr()
    assert "an error in what was typed for coordinates" in printed.err and not printed.out
    with pytest.raises(InputError, match="coordinates"):
        load(SAVED / "drafts.tally")
