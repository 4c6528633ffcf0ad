"""Reading what a widget has painted."""

import numpy as np
from PySide6.QtGui import QImage

from tallyscope.engine.plotting.marks import Curve
from tallyscope.gui.plots.bars import BarChart
from tallyscope.gui.widgets.chart import Chart
from tallyscope.gui.widgets.theme import theme


def pixels_of(image):
    """Rows × columns × (red, green, blue)."""
    image = image.convertToFormat(QImage.Format.Format_RGBX8888)
    return np.array(image.constBits(), int).reshape(image.height(), image.width(), 4)[..., :3]


def painted(widget):
    return pixels_of(widget.grab().toImage())


def on_screen(widget):
    """As its paints have left it, without painting it afresh."""
    corner = widget.mapTo(widget.window(), widget.rect().topLeft())
    whole = pixels_of(widget.screen().grabWindow(widget.window().winId()).toImage())
    return whole[corner.y() :, corner.x() :][: widget.height(), : widget.width()]


def has_colour(pixels, colour, slack=3):
    """Which pixels have it."""
    return np.abs(pixels - colour.getRgb()[:3]).max(axis=-1) <= slack


def assert_drawn(panel):
    """It is not blank, each histogram that has samples has bars, and each chart has one of its curves."""
    assert np.ptp(painted(panel), axis=(0, 1)).any(), f"{panel.name} is blank"
    for chart in (each for each in panel.findChildren(BarChart) if each.isVisible() and each.bars):
        if chart.bars.series[0].counts.any():
            assert np.ptp(painted(chart)[: chart.height() * 3 // 5], axis=-1).max() > 60, "no bar has colour"
    for chart in (each for each in panel.findChildren(Chart) if each.isVisible()):
        across, up = chart.axes
        pixels, found = painted(chart), []
        for curve in (mark for mark in chart.marks if isinstance(mark, Curve)):
            if (
                (across.low < curve.x) & (curve.x < across.high) & (up.low < curve.y) & (curve.y < up.high)
            ).any():
                found.append(has_colour(pixels, theme.colour(curve.colour), 50).any())
        assert any(found) or not found, f"{panel.name} shows no curve"
