"""A caption on screen: the explanation, and beside it what to try."""

import math
import re
from collections.abc import Sequence

from PySide6.QtCore import QRectF, Qt, QUrl
from PySide6.QtGui import QFontMetricsF, QImage, QPainter, QResizeEvent, QTextCursor, QTextDocument
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QSizePolicy, QTextEdit, QWidget

from tallyscope.gui.lessons.typesetting import Typeset, caption_text
from tallyscope.gui.theme import theme
from tallyscope.gui.widgets import row

_TEXT_SIZE, _FORMULA_SIZE = 14, 16
_MOST_OF_THE_WINDOW = 0.22  # a longer caption scrolls


class _SealedDocument(QTextDocument):
    def loadResource(self, kind: int, name: QUrl | str) -> None:
        """Qt would read any file that the text names."""


class RichText(QTextEdit):
    """Read-only, and able to show no picture but the formulas that it is given."""

    def __init__(self) -> None:
        super().__init__(readOnly=True)
        self.setDocument(_SealedDocument(self))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)

    def display(self, text: str, formulas: Sequence[Typeset] = (), ground: str = "transparent") -> None:
        document = self.document()
        document.clear()
        self.setStyleSheet(
            f"QTextEdit {{ background: {ground}; border: none; font-size: {theme.px(_TEXT_SIZE)}px; }}"
        )
        document.setDefaultFont(theme.font(_TEXT_SIZE))
        document.setDocumentMargin(0 if ground == "transparent" else theme.px(6))
        document.setDefaultStyleSheet("p, ul, ol { margin-top: 0; margin-bottom: 3px; }")
        images = [_image(formula, self.devicePixelRatioF()) for formula in formulas]

        def tag(found: re.Match[str]) -> str:
            size = images[int(found[1])].deviceIndependentSize()
            return (
                f"<img src='formula:{found[1]}' width='{size.width()}' height='{size.height()}'"
                " style='vertical-align: middle'>"
            )

        document.setHtml(re.sub(r"<formula>(\d+)</formula>", tag, text))
        for number, image in enumerate(images):
            document.addResource(QTextDocument.ResourceType.ImageResource, QUrl(f"formula:{number}"), image)
        document.markContentsDirty(0, document.characterCount())
        self.moveCursor(QTextCursor.MoveOperation.Start)


def _image(formula: Typeset, ratio: float) -> QImage:
    """Padded so that, when Qt centres it on the line, its baseline is the text's."""
    em, lift = theme.px(_FORMULA_SIZE), QFontMetricsF(theme.font(_TEXT_SIZE)).xHeight() / 4
    half = math.ceil(max(em * formula.ascent - lift, em * (formula.height - formula.ascent) + lift))
    width = math.ceil(em * formula.width) + 1
    image = QImage(round(width * ratio), round(2 * half * ratio), QImage.Format.Format_ARGB32_Premultiplied)
    image.setDevicePixelRatio(ratio)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        place = QRectF(0.5, half + lift - em * formula.ascent, em * formula.width, em * formula.height)
        QSvgRenderer(formula.svg.encode()).render(painter, place)
        painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_SourceIn)
        painter.fillRect(QRectF(0, 0, width, 2 * half), theme.colour("ink"))
    return image


class Caption(QWidget):
    """As tall as its text."""

    def __init__(self) -> None:
        super().__init__()
        self.text = ""
        self.explanation, self.invitation = RichText(), RichText()
        self.explanation.setAccessibleName("Caption")
        self.invitation.setAccessibleName("Something to try")
        box = row(self.explanation, self.invitation, spacing=18)
        box.setStretch(0, 68)
        box.setStretch(1, 32)
        self.setLayout(box)
        theme.changed.connect(self._restyle)

    def display(self, text: str) -> None:
        if text != self.text:
            self.text = text
            self._restyle()

    def _restyle(self) -> None:
        self.setVisible(bool(self.text))
        if self.text:
            parts = caption_text(self.text)
            self.explanation.display(parts.explanation, parts.formulas)
            self.invitation.display(parts.invitation, parts.formulas, theme.tint("accent", 0.1).name())
            self.invitation.setVisible(bool(parts.invitation))
            self._fit()

    def _fit(self) -> None:
        heights = []
        if layout := self.layout():
            layout.activate()
        for part in (self.explanation, self.invitation):
            if not part.isHidden():
                part.document().setTextWidth(part.width())
                heights.append(math.ceil(part.document().size().height()))
        needed, most = max(heights) + 1, int(_MOST_OF_THE_WINDOW * self.window().height())
        policies = Qt.ScrollBarPolicy
        for part in (self.explanation, self.invitation):
            part.setVerticalScrollBarPolicy(
                policies.ScrollBarAsNeeded if needed > most else policies.ScrollBarAlwaysOff
            )
        self.setFixedHeight(min(needed, most))

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.text and event.size().width() != event.oldSize().width():
            self._fit()
