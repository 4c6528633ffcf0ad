"""A caption on screen: the explanation, and beside it what to try."""

import math
import re
from collections.abc import Sequence
from itertools import count

from PySide6.QtCore import QRectF, QSize, Qt, QUrl
from PySide6.QtGui import (
    QFontMetrics,
    QImage,
    QPainter,
    QResizeEvent,
    QTextCursor,
    QTextDocument,
    QTextImageFormat,
)
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QSizePolicy, QTextEdit, QWidget

from tallyscope.gui.teaching.typesetting import Typeset, caption_text
from tallyscope.gui.widgets.controls import row
from tallyscope.gui.widgets.theme import theme

_TEXT_SIZE = 14
_SIZES_FOR_A_HALL = 20, 18, 16, _TEXT_SIZE  # a caption takes the first at which it has two lines
_FORMULA_SCALE = 1.12
_WORD_JOINER = "\u2060"
_MOST_OF_THE_WINDOW = 0.22  # a longer caption scrolls


class _SealedDocument(QTextDocument):
    def loadResource(self, kind: int, name: QUrl | str) -> None:
        """Qt would read any file that the text names."""


def _joined(text: str) -> str:
    """Qt would break a line just before a formula, and after the dash in Karp–Luby."""
    text = re.sub(r"(?<=[^\s>])(?=<formula>)", _WORD_JOINER, text)
    return re.sub(r"(?<=\w[–/-])(?=\w)(?![^<]*>)", _WORD_JOINER, text)


class RichText(QTextEdit):
    """Read-only, and able to show no picture but the formulas that it is given."""

    def __init__(self) -> None:
        super().__init__(readOnly=True)
        self.setDocument(_SealedDocument(self))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)

    def display(
        self, text: str, formulas: Sequence[Typeset] = (), ground: str = "transparent", size: int = _TEXT_SIZE
    ) -> None:
        """Shows a caption's text with its formulas typeset."""
        document = self.document()
        document.clear()
        self.setStyleSheet(
            f"QTextEdit {{ background: {ground}; border: none; font-size: {theme.px(size)}px; }}"
        )
        document.setDefaultFont(theme.font(size))
        document.setDocumentMargin(0 if ground == "transparent" else theme.px(6))
        document.setDefaultStyleSheet("p, ul, ol { margin-top: 0; margin-bottom: 3px; }")
        document.setHtml(re.sub(r"<formula>(\d+)</formula>", r"<img src='formula:\1'>", _joined(text)))
        cursor = QTextCursor(document)
        while not (cursor := document.find("\ufffc", cursor)).isNull():
            if name := cursor.charFormat().toImageFormat().name():
                cursor.setCharFormat(self._set(name, formulas[int(name.removeprefix("formula:"))], size))
        self.moveCursor(QTextCursor.MoveOperation.Start)

    def line_starts(self) -> list[int]:
        """The place in the text at which each line begins, at the present width."""
        self.document().setTextWidth(self.width())
        self.document().size()  # which lays it out
        cursor, starts = QTextCursor(self.document()), [0]
        while cursor.movePosition(QTextCursor.MoveOperation.Down):
            cursor.movePosition(QTextCursor.MoveOperation.StartOfLine)
            starts.append(cursor.position())
        return starts

    def _set(self, name: str, formula: Typeset, text_size: int) -> QTextImageFormat:
        """Qt sinks a picture by its font's descent, so it gets a font that is just deep enough."""
        em, ratio = theme.px(_FORMULA_SCALE * text_size), self.devicePixelRatioF()
        fonts = map(theme.font, count(text_size))
        font = next(
            each for each in fonts if QFontMetrics(each).descent() >= em * (formula.height - formula.ascent)
        )
        ascent = max(1, math.ceil(em * formula.ascent))
        size = QSize(math.ceil(em * formula.width) + 1, ascent + QFontMetrics(font).descent())
        image = QImage(size * ratio, QImage.Format.Format_ARGB32_Premultiplied)
        image.setDevicePixelRatio(ratio)
        image.fill(Qt.GlobalColor.transparent)
        with QPainter(image) as painter:
            place = QRectF(0.5, ascent - em * formula.ascent, em * formula.width, em * formula.height)
            QSvgRenderer(formula.svg.encode()).render(painter, place)
            painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_SourceIn)
            painter.fillRect(image.rect(), theme.colour("ink"))
        self.document().addResource(QTextDocument.ResourceType.ImageResource, QUrl(name), image)
        placed = QTextImageFormat()
        placed.setName(name)
        placed.setFont(font)
        placed.setWidth(size.width())
        placed.setHeight(size.height())
        placed.setVerticalAlignment(QTextImageFormat.VerticalAlignment.AlignBaseline)
        return placed


class Caption(QWidget):
    """As tall as its text, in the largest type that keeps it to two lines."""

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
        self.hide()
        theme.changed.connect(self._restyle)

    def display(self, text: str) -> None:
        """Shows this caption."""
        if text != self.text:
            self.text = text
            self._restyle()

    def _restyle(self) -> None:
        self.setVisible(bool(self.text))
        if self.text:
            self._fit()

    def _fit(self) -> None:
        parts, tint = caption_text(self.text), theme.tint("accent", 0.1).name()
        self.invitation.setVisible(bool(parts.invitation))
        if layout := self.layout():
            layout.activate()
        for size in _SIZES_FOR_A_HALL:
            self.explanation.display(parts.explanation, parts.formulas, size=size)
            if len(self.explanation.line_starts()) <= 2:
                break
        self.invitation.display(parts.invitation, parts.formulas, tint)
        shown = [part for part in (self.explanation, self.invitation) if not part.isHidden()]
        for part in shown:
            part.document().setTextWidth(part.width())
        heights = [math.ceil(part.document().size().height()) for part in shown]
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
