"""Matplotlib figures as PNG files: one picture, or a still that carries a slider's frames."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO

import matplotlib.pyplot as plt
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image, ImageOps
from PIL.PngImagePlugin import PngInfo

# Pixels drawn for each pixel of the page, so that a figure is sharp on a dense screen.
DENSITY = 1.5
# Frames are many, so they have fewer.
FRAME_DENSITY = 1.2
_MARGIN = 8
# A private kind of PNG chunk, which viewers pass over. slider.js reads the frames from it.
FRAME_CHUNK = b"frAm"


@contextmanager
def held_figures() -> Iterator[list[Figure]]:
    """Collect the figures that pyplot opens meanwhile, and keep them from showing themselves."""
    before, show = set(plt.get_fignums()), plt.show
    figures: list[Figure] = []
    plt.show = lambda *_, **__: None
    try:
        yield figures
    finally:
        plt.show = show
        for number in sorted(set(plt.get_fignums()) - before):
            figures.append(plt.figure(number))
            plt.close(number)


def photograph(figures: Iterable[Figure], density: float) -> list[Image.Image]:
    """Each figure's pixels, all cut to one size with a narrow white margin."""
    pictures, axes = [], None
    for figure in figures:
        engine = figure.get_layout_engine()
        if figure.axes == axes:
            # The same axes again: keeping their layout is quicker, and the frames do not jitter.
            figure.set_layout_engine("none")
        plt.close(figure)
        figure.set_dpi(100 * density)
        figure.set_facecolor("white")
        canvas = FigureCanvasAgg(figure)
        canvas.draw()
        figure.set_layout_engine(engine or "none")
        axes = figure.axes
        size = canvas.get_width_height()
        pictures.append(Image.frombytes("RGBA", size, canvas.buffer_rgba()).convert("RGB"))
    boxes = [ImageOps.invert(picture).getbbox() or (0, 0, 1, 1) for picture in pictures]
    left, top, right, bottom = zip(*boxes, strict=True)
    size = (max(right) - min(left) + 2 * _MARGIN, max(bottom) - min(top) + 2 * _MARGIN)
    sheets = [Image.new("RGB", size, "white") for _ in pictures]
    for sheet, picture in zip(sheets, pictures, strict=True):
        sheet.paste(picture, (_MARGIN - min(left), _MARGIN - min(top)))
    return sheets


def png(picture: Image.Image, frames: Sequence[Image.Image] = ()) -> bytes:
    """The picture's file, with the frames inside it.

    nbval compares every output except an image, and frames differ from machine to machine.
    """
    chunks = PngInfo()
    for frame in frames:
        file = BytesIO()
        frame.save(file, "WEBP", quality=65, method=2)
        chunks.add(FRAME_CHUNK, file.getvalue())
    # A palette halves the file. Its entry for the margin must be pure white.
    picture = picture.quantize(256, Image.Quantize.MAXCOVERAGE)
    palette, white = picture.getpalette() or [], 3 * picture.tobytes()[0]
    palette[white : white + 3] = [255] * 3
    picture.putpalette(palette)
    file = BytesIO()
    picture.save(file, "PNG", pnginfo=chunks)
    return file.getvalue()
