"""Image and video files, with their samples as they are stored; see docs/images.md."""

import os
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any

from numpy.typing import NDArray

from . import _core
from ._arguments import Path, positive
from ._arrays import Array, array_of, image_view
from ._cameras import size_of
from ._errors import ArgumentError, pass_on_warnings, warn
from ._interrupts import interruptibly
from ._libraries import library_of, on_host


def _view_on_host(name: str, image: Array) -> _core.View:
    array = on_host(image)
    return image_view(name, library_of(array), array, None)


def read_image(path: Path) -> NDArray[Any]:
    """PNG, JPEG, TIFF, PGM, PPM, PFM or NPY. Colour has red first."""
    return array_of(interruptibly(_core.image_file_read, os.fsencode(path)))


def write_image(path: Path, image: Array) -> None:
    """Whole or not at all. The extension picks the format, which must hold such pixels."""
    view = _view_on_host("image", image)
    _core.image_file_write(os.fsencode(path), view.pixels())


def disparity_preview(disparity: Array) -> NDArray[Any]:
    """A uint8 picture in which red is near, blue is far and black is unmatched."""
    view = _view_on_host("disparity", disparity)
    return array_of(_core.disparity_to_preview(view.pixels()))


def disparity_to_kitti(disparity: Array) -> NDArray[Any]:
    """uint16 for a .png: 256 a pixel, and 0 where there is no match."""
    view = _view_on_host("disparity", disparity)
    encoded, lost = _core.disparity_to_kitti(view.pixels())
    if lost:
        warn(f"KITTI's format holds disparities from 0 to 256, so {lost} matches are left out")
    return array_of(encoded)


def read_frames(
    path: Path, *, shape: tuple[int, int] | None = None, layout: str | None = None
) -> Iterator[Any]:
    """Each frame of a folder of images, of Y4M video or of raw frames, from a file or a pipe.

    Raw frames need their `shape`, and a `layout` such as "u16", "rgb24" or "yuv420p". A frame with
    several planes is a tuple of them, with the luma first.
    """
    reader = interruptibly(_core.frame_reader_open, os.fsencode(path), size_of(shape), layout)
    try:
        while planes := interruptibly(_core.frame_reader_read, reader):
            pass_on_warnings()
            yield array_of(planes[0]) if len(planes) == 1 else tuple(map(array_of, planes))
    finally:
        _core.frame_reader_stop(reader)  # after Ctrl-C, a read may still wait for its pipe
    pass_on_warnings()


def write_frames(
    path: Path,
    frames: Iterable[Array | tuple[Array, ...]],
    *,
    rate: float = 30,
    bits: int | None = None,
) -> None:
    """As a .y4m, a .raw, a folder, or images by index such as "out/%04d.png".

    A .y4m tells its `rate`, in frames a second, and how many `bits` of each uint16 it uses. After
    an error the frames so far are kept, unless they would replace an older file.
    """
    ratio = Fraction(positive("rate", rate)).limit_denominator(1001)
    video = f" F{ratio.numerator}:{ratio.denominator} Ip A1:1", positive("bits", bits)
    writer = None
    try:
        for frame in frames:
            planes = frame if isinstance(frame, tuple) else (frame,)
            views = [_view_on_host("a frame", plane) for plane in planes]
            pixels = tuple(view.pixels() for view in views)
            writer = writer or _core.frame_writer_create(os.fsencode(path), pixels, *video)
            _core.frame_writer_write(writer, pixels)
        if not writer:
            raise ArgumentError(f"{os.fspath(path)} is not written, as there are no frames")
        _core.frame_writer_finish(writer)
    finally:
        del writer  # which ends its file, even if a traceback keeps this frame
        pass_on_warnings()
