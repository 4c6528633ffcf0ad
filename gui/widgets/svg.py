"""A widget and all that it holds as an SVG drawing.

Given a whole tree, Qt lets each child paint beyond its bounds, and puts its clipping in the wrong place.
So each widget is drawn alone, into a group that places and clips it.
"""

from collections.abc import Callable, Iterator
from functools import partial
from xml.etree import ElementTree

from PySide6.QtCore import QBuffer, QIODevice, QPoint, QRect, Qt
from PySide6.QtGui import QPainter, QRegion
from PySide6.QtWidgets import QWidget

from tallyscope.gui.widgets.theme import theme

_SVG, _XLINK = "http://www.w3.org/2000/svg", "http://www.w3.org/1999/xlink"
Painting = Callable[[QPainter], object]


def svg_of(widget: QWidget, over: Painting) -> Callable[[], bytes]:
    """Paints it now, and `over` last. What is returned puts the file together, in any thread."""
    whole = widget.rect()
    layers = [
        (widget, whole, whole, lambda painter: painter.fillRect(whole, theme.colour("card"))),
        *_layers(widget, whole, whole),
        (widget, whole, whole, over),
    ]
    return partial(
        _joined, whole, [(_drawn(owner, paint), place, seen) for owner, place, seen, paint in layers]
    )


def _joined(whole: QRect, layers: list[tuple[bytes, QRect, QRect]]) -> bytes:
    width, height = str(whole.width()), str(whole.height())
    drawing = ElementTree.Element(
        f"{{{_SVG}}}svg", width=width, height=height, viewBox=f"0 0 {width} {height}"
    )
    _add(drawing, "title").text = "Tallyscope"
    for number, (content, place, seen) in enumerate(layers):
        sight = _add(drawing, "clipPath", id=f"sight{number}")
        _add(sight, "rect", x=seen.x(), y=seen.y(), width=seen.width(), height=seen.height())
        clipped = _add(drawing, "g", **{"clip-path": f"url(#sight{number})"})
        layer = _add(clipped, "g", transform=f"translate({place.x()} {place.y()})")
        layer.extend(part for part in ElementTree.fromstring(content) if len(part))
        for element in layer.iter():
            _mend(element, f"layer{number}-")
    ElementTree.register_namespace("", _SVG)
    ElementTree.register_namespace("xlink", _XLINK)
    return ElementTree.tostring(drawing, "UTF-8", xml_declaration=True)


def _add(parent: ElementTree.Element, tag: str, **attributes: object) -> ElementTree.Element:
    return ElementTree.SubElement(
        parent, f"{{{_SVG}}}{tag}", {name: str(value) for name, value in attributes.items()}
    )


def _layers(widget: QWidget, place: QRect, seen: QRect) -> Iterator[tuple[QWidget, QRect, QRect, Painting]]:
    """From back to front: each widget, where it is, the part of that in sight, and what paints it alone."""
    yield widget, place, seen, lambda onto: widget.render(onto, QPoint(), QRegion(), QWidget.RenderFlag(0))
    for child in widget.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly):
        box = child.geometry().translated(place.topLeft())
        if not (child.isHidden() or child.isWindow()) and box.intersects(seen):
            yield from _layers(child, box, box & seen)


def _drawn(widget: QWidget, paint: Painting) -> bytes:
    from PySide6.QtSvg import QSvgGenerator

    output, generator = QBuffer(), QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # the default cannot clip
    output.open(QIODevice.OpenModeFlag.WriteOnly)
    generator.setOutputDevice(output)
    generator.setResolution(widget.logicalDpiX())
    generator.setSize(widget.size())
    with QPainter(generator) as painter:
        paint(painter)
    return bytes(output.data().data())


def _mend(element: ElementTree.Element, prefix: str) -> None:
    """Make its names unique, and its list of fonts valid: one bad name makes readers drop the whole list."""
    for name, value in element.items():
        if name == "id":
            element.set(name, prefix + value)
        elif name == "font-family":
            families = [f"'{family}'" for family in value.split(",") if family != "monospace"]
            element.set(name, ", ".join([*families, "monospace" if "monospace" in value else "sans-serif"]))
        elif value.startswith("url(#"):
            element.set(name, value.replace("#", f"#{prefix}"))
