import time

from tallyscope.gui.app.allowance import Allowance


def test_drawing_is_allowed_its_share_and_soon_forgiven(monkeypatch):
    clocks = {"monotonic": 0.0, "thread_time": 0.0}
    for name in clocks:
        monkeypatch.setattr(time, name, lambda name=name: clocks[name])
    allowance = Allowance()
    for _ in range(1000):
        clocks["monotonic"] += 0.016
        clocks["thread_time"] += 0.0 if allowance.is_spent() else 0.01
    assert 0.16 < clocks["thread_time"] / clocks["monotonic"] < 0.2
    clocks["thread_time"] += 5
    assert allowance.is_spent()
    clocks["monotonic"] += 0.2
    assert not allowance.is_spent()
