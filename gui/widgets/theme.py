"""One palette, in light and dark, and the sizes that presenting enlarges."""

from dataclasses import dataclass
from functools import cache, lru_cache

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QPalette, QPen
from PySide6.QtWidgets import QApplication

from tallyscope.gui.widgets.stylesheet import STYLESHEET


@dataclass(frozen=True)
class Palette:
    """The colours, by what they are used for."""

    ground: str
    card: str
    field: str
    border: str
    faint: str  # grid lines, noise bands and values that are off
    muted: str
    ink: str
    accent: str  # what was sampled
    current: str  # the latest trial
    good: str
    bad: str
    others: tuple[str, ...]  # further series and values; told apart with any colour vision


LIGHT = Palette(
    *("#f1f3f5", "#ffffff", "#f9fafb", "#dfe3e8", "#e3e6ea", "#586377", "#1b2330"),
    *("#2f6fd3", "#dd8516", "#1a7550", "#c5352b"),
    others=("#22b697", "#9c2f6b", "#5d601b", "#c98acc", "#8fbe66", "#3e2f7b"),
)
DARK = Palette(
    *("#12161c", "#1c222b", "#171c24", "#323b48", "#343d4a", "#a0abbc", "#e9edf3"),
    *("#5f9bf5", "#f0a33c", "#57c79a", "#f47c72"),
    others=("#61f0c4", "#dd618f", "#868b3f", "#eecffc", "#c8f089", "#995da6"),
)


class Theme(QObject):
    """Read colours and sizes while painting, and `changed` need only cause a repaint."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.palette = LIGHT
        self.scale = 1.0

    def apply(self, dark: bool | None = None, scale: float | None = None) -> None:
        """Changes the palette or the scale, and restyles the whole application."""
        if dark is not None:
            self.palette = DARK if dark else LIGHT
        self.scale = scale or self.scale
        roles = QPalette.ColorRole
        colours = QPalette(self.colour("card"), self.colour("card"))
        for name, parts in {
            "ink": (roles.WindowText, roles.Text, roles.ButtonText),
            "field": (roles.Base, roles.AlternateBase),
            "accent": (roles.Highlight, roles.Link, roles.Accent),
            "card": (roles.HighlightedText,),
            "muted": (roles.PlaceholderText,),
        }.items():
            for role in parts:
                colours.setColor(role, self.colour(name))
        sizes = {f"px{size}": f"{self.px(size)}px" for size in (12, 13, 14)}
        sizes |= {f"gap{size}": f"{self.gap(size)}px" for size in (6, 13)}
        tints = {f"{name}_tint": self.tint(name).name() for name in ("accent", "bad")}
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.setPalette(colours)
        application.setFont(self.font(13))
        application.setStyleSheet(STYLESHEET.substitute(vars(self.palette) | sizes | tints))
        self.changed.emit()

    @property
    def is_dark(self) -> bool:
        """Whether the dark palette is in use."""
        return self.palette is DARK

    def px(self, size: float) -> int:
        """A size in pixels at the present scale."""
        return round(size * self.scale)

    def gap(self, size: float) -> int:
        """Padding, which gives way on a small window and does not grow with the type."""
        return round(size * min(1.0, self.scale) ** 2)

    def colour(self, name: str, opacity: float = 1.0) -> QColor:
        """A field of the palette, or a colour such as `series` gives."""
        colour = QColor(getattr(self.palette, name, name))
        colour.setAlphaF(opacity)
        return colour

    def tint(self, name: str, strength: float = 0.12) -> QColor:
        """An opaque wash of a colour over a card."""
        return QColor(_washed(getattr(self.palette, name, name), self.palette.card, strength))

    def series(self, index: int) -> str:
        """The colour of the index-th sampler in a comparison."""
        return (self.palette.accent, *self.palette.others)[index % (1 + len(self.palette.others))]

    def value_colour(self, value: int, values: int) -> QColor:
        """A variable's value, of so many. None is orange, which marks the latest trial."""
        if values <= 2:
            return self.colour("ink" if value else "faint")
        named = (self.palette.accent, *self.palette.others)
        if values <= len(named):
            return QColor(named[value])
        return QColor.fromHsvF(0.18 + 0.78 * (value * 0.382 % 1), 0.6, 0.9 - 0.25 * (value % 2))

    def pen(self, name: str, width: float = 1.0, dashed: bool = False) -> QPen:
        """A pen of a named colour. Thick lines grow faster than the scale, to carry across a hall."""
        style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
        pen = QPen(self.colour(name), width * self.scale ** (2 if width > 1 else 0), style)
        pen.setCapStyle(Qt.PenCapStyle.FlatCap if dashed else Qt.PenCapStyle.RoundCap)
        return pen

    def font(self, size: float, bold: bool = False, fixed: bool = False) -> QFont:
        """The product's font, at a size in pixels before scaling."""
        return QFont(_font(max(1, self.px(size)), bold, fixed))


@lru_cache(maxsize=256)
def _washed(colour: str, ground: str, strength: float) -> QColor:
    top, card = QColor(colour), QColor(ground)
    parts = ((top.red(), card.red()), (top.green(), card.green()), (top.blue(), card.blue()))
    return QColor(*(round(strength * a + (1 - strength) * b) for a, b in parts))


@cache
def _font(pixels: int, bold: bool, fixed: bool) -> QFont:
    font = QFont()
    if fixed:
        font.setFamilies(["DejaVu Sans Mono", "Menlo", "Consolas", "monospace"])
    else:
        font.setFamilies(["Inter", "Segoe UI", ".AppleSystemUIFont", "DejaVu Sans"])
        font.setFeature(QFont.Tag("tnum"), 1)  # so that changing numbers do not jitter
    font.setPixelSize(pixels)
    font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    return font


theme = Theme()
