"""A TIFF page's samples as a picture. Pillow misreads several deep kinds without an error."""

import logging
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageChops
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TiffPage

from core.base.errors import PathLike, PictureError
from core.imaging.bit_depths import Noted, Span, span_of_type, to_eight_bits

_COLOUR_SAMPLES = {
    PHOTOMETRIC.MINISWHITE: 1,
    PHOTOMETRIC.MINISBLACK: 1,
    PHOTOMETRIC.PALETTE: 1,
    PHOTOMETRIC.RGB: 3,
    PHOTOMETRIC.SEPARATED: 4,
}
_MOST_SAMPLES = 5
_ALPHAS = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)

# Or tifffile prints its own account of a damaged file, beside ours and without the file's name.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


def page_image(page: TiffPage, name: PathLike) -> Noted | None:
    """The picture and notes on any guess, or None for a colour space that needs converting.

    Deep grey values stay as they are, since they may be a mask's labels.
    """
    meaning = page.photometric
    if meaning == PHOTOMETRIC.YCBCR and page.compression == COMPRESSION.JPEG:
        meaning = PHOTOMETRIC.RGB  # The decoder converts it.
    if meaning not in _COLOUR_SAMPLES or page.compression == COMPRESSION.OJPEG:
        return None
    values, count = _samples(page, name), _COLOUR_SAMPLES[PHOTOMETRIC(meaning)]
    extra = page.extrasamples[0] if page.extrasamples else None
    if meaning == PHOTOMETRIC.MINISBLACK and values.shape[2] in (3, 4) and extra not in _ALPHAS:
        count, extra = 3, None  # An array of colours, saved without saying so.
    if meaning == PHOTOMETRIC.PALETTE:
        image, notes = _from_palette(values[..., 0], page), tuple[str, ...]()
    elif meaning == PHOTOMETRIC.MINISBLACK and values.shape[2] == 1:
        return _grey(values[..., 0], page), ()
    else:
        image, notes = _eight_bits(values[..., :count], page)
    if meaning == PHOTOMETRIC.MINISWHITE:
        bands = image.split()
        image = Image.merge(image.mode, [ImageChops.invert(bands[0]), *bands[1:]])
        notes = tuple(f"{note}, then inverted" for note in notes)
    if values.shape[2] == count or count == 4:
        return image, notes
    if extra == EXTRASAMPLE.UNSPECIFIED:
        return image, (*notes, f"First {count} of {values.shape[2]} channels")
    alpha = _eight_bits(values[..., count : count + 1], page)[0].getchannel(0)
    return _with_alpha(image, alpha, extra == EXTRASAMPLE.ASSOCALPHA), notes


def _samples(page: TiffPage, name: PathLike) -> NDArray[Any]:
    """(row, column, sample)."""
    if page.samplesperpixel > _MOST_SAMPLES or page.imagedepth > 1:
        raise PictureError(name, "a TIFF that is neither grey nor RGB; save it as one of those")
    if page.dtype is None or page.dtype.kind not in "biuf":
        raise PictureError(name, "a TIFF whose samples are neither integers nor floats")
    parts = zip(page.dataoffsets, page.databytecounts, strict=True)
    if max(map(sum, parts)) > page.parent.filehandle.size:
        raise ValueError("its pixels lie past its end")
    values = np.moveaxis(page.asarray(squeeze=False, maxworkers=1)[:, 0], 0, -1)
    values = values.reshape(*values.shape[:2], -1)
    return values.astype(np.uint8) if values.dtype == bool else values


def _span(values: NDArray[Any], page: TiffPage) -> Span | None:
    # RGB565 has a tuple of bits, and arrives scaled to 8.
    return span_of_type(values, page.bitspersample if isinstance(page.bitspersample, int) else 8)


def _grey(values: NDArray[Any], page: TiffPage) -> Image.Image:
    if values.dtype == np.uint8:
        return _eight_bits(values[..., None], page)[0]
    span = _span(values, page)
    if values.dtype != np.uint16:
        fits = values.dtype.kind != "f" and values.min() >= -(2**31) and values.max() < 2**31
        with np.errstate(over="ignore"):
            values = values.astype(np.int32 if fits else np.float32)
    image = Image.fromarray(values)
    image.info["span"] = span
    return image


def _eight_bits(values: NDArray[Any], page: TiffPage) -> Noted:
    span = _span(values, page)
    if values.shape[2] == 4:
        inks = to_eight_bits(np.nan_to_num(values).reshape(len(values), -1), span=span)[0]
        image = Image.frombytes("CMYK", (values.shape[1], len(values)), inks.tobytes())
        image.info["icc_profile"] = page.iccprofile
        return image, ()
    values = values[..., 0] if values.shape[2] == 1 else values
    if span == (0, 255):
        return Image.fromarray(values), ()
    image, notes = to_eight_bits(values, span=span)
    return image, () if values.dtype == np.uint8 else notes


def _from_palette(indices: NDArray[Any], page: TiffPage) -> Image.Image:
    colours = np.asarray(page.colormap).T
    colours = (colours >> 8 if colours.max() > 255 else colours).astype(np.uint8)
    if indices.dtype != np.uint8:
        return Image.fromarray(colours[indices])
    image = Image.fromarray(indices)
    image.putpalette(colours[:256].tobytes())
    return image


def _with_alpha(image: Image.Image, alpha: Image.Image, premultiplied: bool) -> Image.Image:
    finite = image.getchannel("A") if image.has_transparency_data else alpha
    mode = "L" if image.mode in ("L", "LA") else "RGB"
    bands = [*image.convert(mode).split(), ImageChops.darker(alpha, finite)]
    return Image.merge(mode + "Aa"[premultiplied], bands).convert(mode + "A")
