import networkx as nx
import pytest

from tallyscope.engine import InputError, count, load
from tallyscope.gui.app.launch import main


def test_a_key_that_names_a_variable_means_that_variable():
    path = load(nx.path_graph([1, 2, 3]), "independent-sets")
    assert [count(path.pin({vertex: 1})).count for vertex in (1, 2, 3)] == ["2", "1", "2"]
    assert path.pin_at({1: 1}).pins == {1: 1} and path.pin({0: 1}).pins == {0: 1}
    assert load(nx.grid_2d_graph(2, 2), "ising").pin({(1, 0): 1}).pins == {2: 1}
    assert load(nx.path_graph([1, 2, 3]), "matchings").pin({(3, 2): 1}).pins == {1: 1}
    with pytest.raises(InputError, match="already pinned"):
        path.pin({1: 1, "1": 0})


def test_contradictory_pins_are_refused(tmp_path, capsys):
    (file := tmp_path / "or.cnf").write_text("p cnf 2 1\n1 2 0\n")
    assert main(["count", str(file), "--pin", "x1=1", "--pin", "x1=0"]) == 2
    assert "x1 is pinned twice" in capsys.readouterr().err
    assert main(["count", str(file), "--pin", "x1=1", "--pin", "x1=1"]) == 0
