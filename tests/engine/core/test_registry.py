from types import SimpleNamespace

import pytest

from tallyscope.engine.core.registry import Registry


def test_entries_go_by_rank_and_no_name_is_taken_twice():
    registry = Registry("thing")
    for name, rank in (("b", 1), ("c", 0), ("a", 1)):
        registry.add(SimpleNamespace(name=name, rank=rank))
    assert [each.name for each in registry] == ["c", "a", "b"]
    with pytest.raises(ValueError, match="already a thing named 'a'"):
        registry.add(SimpleNamespace(name="a", rank=5))
