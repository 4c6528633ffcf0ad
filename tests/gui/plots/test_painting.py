import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication

from support.pixels import has_colour, on_screen, painted, pixels_of
from support.window import settle, show_panel, wait_until
from tallyscope.engine.plotting.marks import Axis, Band, Curve, Rule, Series
from tallyscope.engine.run.examples import examples
from tallyscope.gui.app.application import application
from tallyscope.gui.app.card_images import view_picture
from tallyscope.gui.app.session import FLAT_OUT
from tallyscope.gui.plots.bar_labels import TextLabels
from tallyscope.gui.plots.bars import BarChart, Bars
from tallyscope.gui.widgets import glide
from tallyscope.gui.widgets.chart import Chart
from tallyscope.gui.widgets.theme import theme

FIRST = examples()[0].path
AXES = Axis("x", 0, 10), Axis("y", 0, 100)


@pytest.fixture
def shown(qtbot):
    application()

    def show(kind):
        widget = kind()
        qtbot.addWidget(widget)
        widget.resize(500, 300)
        widget.show()
        return widget

    return show


def test_bars_are_as_tall_as_their_shares_and_red_where_they_are_off(shown):
    chart, counts = shown(BarChart), np.array([100, 0, 400, 200, 300])
    chances = np.array([0.1, 0.05, 0.25, 0.25, 0.35])
    chart.display(Bars([Series(counts, 1000, counts == 400)], chances, TextLabels(list("abcde"))))
    columns = painted(chart)[:, [round(chart.bar_rect(bar).center().x()) for bar in range(5)]]
    blue, red = (has_colour(columns, theme.tint(name, 0.88)) for name in ("accent", "bad"))
    assert red.any(axis=0).tolist() == [False, False, True, False, False]
    floor = red[:230, 2].nonzero()[0].max() + 1
    unit = (floor - red[:, 2].argmax()) / 0.4
    assert not blue[:floor, 1].any()
    assert floor - blue[:, [3, 4]].argmax(axis=0) == pytest.approx(unit * np.array([0.2, 0.3]), abs=2)
    exact = has_colour(columns, theme.colour("ink")).argmax(axis=0)
    assert floor - exact == pytest.approx(unit * chances, abs=3)


def test_a_bar_and_a_curve_glide_to_new_data_that_was_slow_to_come(shown, monkeypatch):
    monkeypatch.setattr(glide, "monotonic", lambda: seconds)
    seconds = 0.0
    bars, chart, labels, x = shown(BarChart), shown(Chart), TextLabels(list("abc")), np.arange(1.0, 10, 2)
    for counts in ([1, 1, 8], [8, 12, 12]):
        seconds += 0.25
        bars.display(Bars([Series(np.array(counts), sum(counts), np.zeros(3, bool))], None, labels), True)
        chart.display(*AXES, [Curve("", x[: counts[0] + 1], np.full(5, 50.0)[: counts[0] + 1])], True)
    for widget, colour in ((bars, theme.tint("accent", 0.88)), (chart, theme.colour("accent"))):
        reached = []
        for share in (0, 0.5, 1):
            seconds = 0.5 + 0.25 * share
            widget.glide.tick()
            reached.append(has_colour(painted(widget)[:, :340], colour, 30).sum())
        assert reached[0] < reached[1] < reached[2] and reached[2] > 1.5 * reached[0]


def test_a_curve_a_band_and_a_rule_lie_where_their_numbers_say(shown):
    chart, x = shown(Chart), np.array([1.0, 5, 9])
    chart.display(*AXES, [Band("", x, 5 * x, 5 * x + 30), Curve("", x, 5 * x + 10, "bad"), Rule("", 90)])
    pixels, area = painted(chart), chart.plot.area

    def heights(at, colour, slack=3):
        rows = has_colour(pixels[:, round(area.left() + at * area.width() / 10)], colour, slack).nonzero()[0]
        return 100 * (area.bottom() - rows - 0.5) / area.height()

    for at in (1.5, 4.5, 8.5):
        assert heights(at, theme.colour("bad"), 40).mean() == pytest.approx(5 * at + 10, abs=1)
        band = heights(at, theme.tint("accent", 0.17))
        assert (band.min(), band.max()) == pytest.approx((5 * at, 5 * at + 30), abs=1)
    assert not len(heights(0.5, theme.tint("accent", 0.17)))
    rule = has_colour(pixels, theme.colour("ink"), 90).sum(axis=1).argmax()
    assert rule == pytest.approx(area.top() + area.height() / 10, abs=1.5)


def test_painting_only_what_moved_leaves_what_painting_everything_would(shown):
    chart, dice = shown(Chart), np.random.default_rng(1)
    x, y = np.linspace(0.2, 9.8, 30), dice.uniform(20, 80, 30)
    y[[7, 15, 16]] = np.nan
    for length in np.repeat([1, 2, 3, 6, 8, 9, 10, 14, 17, 18, 20, 21, 30, 12, 13], 2):
        across, up = x[:length].copy(), y[:length].copy()
        across[-1], up[-1] = across[-1] - dice.uniform(0, 0.3), dice.uniform(20, 80)
        chart.display(*AXES, [Band("", across, up - 9, up + 9), Curve("", across, up), Rule("half", 50)])
        QApplication.processEvents()
        assert np.abs(on_screen(chart) - painted(chart)).max() <= 32  # smoothing differs at a clip


def test_a_plot_against_samples_says_so_while_there_are_none(open_window):
    window = open_window(next(example.path for example in examples() if example.name == "needle"))
    settle(window, 100)
    (notice,) = show_panel(window, "distance").chart.marks
    assert "No trial has given a sample" in notice.label


def test_every_frame_of_a_run_reaches_every_plot(open_window):
    window = open_window(FIRST)
    session, cards = window.session, window.cards
    settle(window, 100_000)
    session.set_speed(FLAT_OUT)
    session.set_running(True)
    for _ in range(10):
        wait_until(lambda before=session.frame: session.frame is not before)
        snapshot = session.frame.snapshot
        assert cards["main"].panel.chart.bars.series[0].samples == snapshot.samples
        for slot, reached in (("left", snapshot.trials), ("right", snapshot.samples)):
            assert 10 ** cards[slot].panel.chart.marks[0].x[-1] == pytest.approx(reached, abs=0.01)


@pytest.mark.parametrize(
    ("suffix", "reader"),
    [
        (".svg", ["rsvg-convert"]),
        (".pdf", ["pdftoppm", "-png", "-scale-to-x", "{}", "-scale-to-y", "-1", "-"]),
    ],
)
def test_a_drawing_looks_like_the_window_in_another_program(open_window, suffix, reader):
    window = open_window(FIRST)
    settle(window, 100_000)  # by when the first estimates are off the scale
    drawing, expected = view_picture(window, suffix)(), painted(window.desk.widget())
    assert b"<image" not in drawing and b"/Subtype /Image" not in drawing
    if suffix == ".svg":
        fonts = {each.get("font-family") for each in ElementTree.fromstring(drawing).iter()} - {None}
        assert {font.split()[-1] for font in fonts} == {"sans-serif", "monospace"}
    if not shutil.which(reader[0]):
        pytest.skip(f"{reader[0]} is not installed")
    command = [word.format(expected.shape[1]) for word in reader]
    read = pixels_of(QImage.fromData(subprocess.run(command, input=drawing, capture_output=True).stdout))
    rows, columns = (side // 16 for side in expected.shape[:2])
    squares = [
        each[: 16 * rows, : 16 * columns].reshape(rows, 16, columns, 16, 3).mean(axis=(1, 3))
        for each in (read, expected)
    ]
    gaps = np.abs(squares[0] - squares[1]).max(axis=-1)
    assert np.mean(gaps > 10) < 0.02
    chart = window.cards["left"].panel.chart
    floor = chart.mapTo(window.desk.widget(), chart.plot.area.bottomLeft().toPoint())
    below = read[floor.y() + 2 :, floor.x() :][:20, : round(chart.plot.area.width())]
    assert not has_colour(below, theme.colour("accent"), 40).any(), "a curve has left its plot"
