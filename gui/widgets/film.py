"""Pictures taken one after another, and the GIF that they make."""

import io
import zlib
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import pairwise
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QImage

from tallyscope.engine.core.budget import Budget

if TYPE_CHECKING:
    from PIL.Image import Image

FRAMES_A_SECOND = 10
MOST_SECONDS = 30
_LARGEST = QSize(1920, 1080)
_SECONDS_AT_THE_END = 1.5  # before it begins again
_FRAMES_FOR_THE_PALETTE = 6


class Film:
    """Frames are scaled to the first one's size, and kept compressed. Another thread does both."""

    def __init__(self) -> None:
        self._frames: list[tuple[float, Future[bytes]]] = []
        self._size = QSize()
        self._packer = ThreadPoolExecutor(1)

    def add(self, image: QImage, seconds: float | None = None) -> None:
        """The picture at this time, by default a frame after the last."""
        if not self._frames:
            self._size = image.size().scaled(
                image.size().boundedTo(_LARGEST), Qt.AspectRatioMode.KeepAspectRatio
            )
        seconds = len(self._frames) / FRAMES_A_SECOND if seconds is None else seconds
        self._frames.append((seconds, self._packer.submit(self._packed, image)))

    def end(self) -> None:
        """There are no more frames. The thread ends once it has packed these, even if no GIF is made."""
        self._packer.shutdown(wait=False)

    def _packed(self, image: QImage) -> bytes:
        image = image.scaled(self._size, mode=Qt.TransformationMode.SmoothTransformation)
        image = image.convertToFormat(QImage.Format.Format_RGBX8888)
        return zlib.compress(image.constBits(), 1)

    def gif(self, budget: Budget) -> bytes:
        """In any thread. All frames share one palette, so that only what moves is stored."""
        from PIL import Image

        self.end()
        width, height, last = self._size.width(), self._size.height(), len(self._frames) - 1
        sheet = Image.new("RGB", (width, height * _FRAMES_FOR_THE_PALETTE))
        for row in range(_FRAMES_FOR_THE_PALETTE):
            sheet.paste(self._unpacked(last * row // (_FRAMES_FOR_THE_PALETTE - 1)), (0, row * height))
        palette = sheet.quantize(128, Image.Quantize.FASTOCTREE)

        def reduced() -> Iterator["Image.Image"]:
            for place in range(len(self._frames)):
                budget.check()
                yield self._unpacked(place).quantize(palette=palette, dither=Image.Dither.NONE)

        times = [10 * round(100 * seconds) for seconds, _ in self._frames]  # a GIF counts in hundredths
        lengths = [max(20, after - before) for before, after in pairwise(times)]
        frames, output = reduced(), io.BytesIO()
        lengths.append(round(1000 * _SECONDS_AT_THE_END))
        next(frames).save(output, "GIF", save_all=True, append_images=frames, duration=lengths, loop=0)
        return output.getvalue()

    def _unpacked(self, place: int) -> "Image":
        from PIL import Image

        pixels = zlib.decompress(self._frames[place][1].result())
        return Image.frombytes("RGB", (self._size.width(), self._size.height()), pixels, "raw", "RGBX")
