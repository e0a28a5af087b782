"""Which values of a mask image are the object: judged for one file, or once for a folder.

A value is a grey level or a label's number, or else a colour, as `_COLOUR` plus 0xRRGGBB.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from core.base.arrays import Bools, Floats, Ints
from core.base.errors import UsageError
from core.masks.mask import along_edge

Marked = tuple[Bools, tuple[str, ...]]
"""(row, column), true on the object, and notes on how it was read."""

_COLOUR = 1 << 32
_WHITES = (1, 255, 65535)
_IGNORE_MARKS = (255, 65535, -1, _COLOUR + 0xE0E0C0)  # The last is Pascal VOC's cream.
_LABEL_LIMIT = 64  # Values under this cannot be meant as brightness: they number the objects.
_MOST_LEVELS = 16
_SAMPLED = 250_000
_CLEAR_EDGE, _WHOLE_EDGE = 0.7, 0.9
_THIN = 0.06  # Of the shorter side.
_EACH = "edge"

VOC_COLOURS = np.array(
    [
        [sum((n >> 3 * bit + band & 1) << 7 - bit for bit in range(3)) for band in range(3)]
        for n in range(256)
    ],
    np.uint8,
)
"""Pascal VOC's palette, (label, colour): a label's bits are dealt to the three from the top."""


@dataclass(frozen=True)
class MaskReading:
    """What is not the object in a folder's mask images. Empty, it leaves each file to itself."""

    background: tuple[int, ...] = ()
    ignored: tuple[int, ...] = ()
    objects: tuple[int, ...] = ()
    """The other values that were seen; unseen ones count as the object too."""
    chosen: bool = False
    """Whether the user said so."""

    @classmethod
    def parse(cls, text: str) -> Self:
        """From the values that are not the object, such as "0,255", "white" or "#00c8fa"."""
        words = [word for word in re.split(r"[,;\s]+", text.lower()) if word]
        values = () if words == [_EACH] else tuple(map(_parse_value, words or [""]))
        return cls(values[:1], values[1:], chosen=True)

    @property
    def text(self) -> str:
        """What `parse` takes."""
        return ",".join(map(_spelt, self.background + self.ignored)) or _EACH

    @property
    def sentence(self) -> str:
        if not self.background and self.chosen:
            return "Each mask's background is whatever lines its own edge."
        if not self.background:
            return "White is the object; in a mask of other values, its edge is the background."
        ignored = f", {_listed(self.ignored)} is taken as an ignored border" * bool(self.ignored)
        rest = _listed(self.objects) if len(self.objects) == 1 else "everything else"
        return f"{_listed(self.background)} is the background{ignored}, and {rest} is the object."


class MaskLevels:
    """A mask image's values, and how they lie. Raises `ValueError` for a photograph."""

    def __init__(self, image: Image.Image) -> None:
        self.cut_out = _cut_out(image)
        self.indexed = _has_label_palette(image)
        self.values = _values(image, self.indexed) if self.cut_out is None else self.cut_out * 255
        # Whole rows are sampled, with their neighbours, so that thin things stay thin.
        padded, step = np.pad(self.values, 1, "edge"), max(self.values.size // _SAMPLED, 1)
        self._centre = padded[1:-1:step, 1:-1]
        self._around = [padded[:-2:step, 1:-1], padded[2::step, 1:-1]]
        self._around += [padded[1:-1:step, :-2], padded[1:-1:step, 2:]]
        self._is_flat = np.logical_and.reduce([self._centre == each for each in self._around])
        self.areas, self._flat = _counts(self._centre), _counts(self._centre[self._is_flat])
        edge = along_edge(self.values)
        self.edge = {value: count / edge.size for value, count in _counts(edge).items()}
        self.crisp = self._is_crisp()
        if not self.crisp and self._is_photograph():
            raise ValueError(
                "looks like a photograph; a mask is white on the object, black elsewhere"
            )

    @property
    def plain(self) -> bool:
        """Black and white, where white is the object wherever it lies."""
        others = self.areas.keys() - {0}
        return not self.indexed and len(others) <= 1 and others <= set(_WHITES)

    @property
    def is_unmistakable(self) -> bool:
        """Whether it has none of a picture's texture."""
        return self.crisp or (self._is_flat.mean() > 0.5 and self._between().mean() < 0.05)

    @cached_property
    def borders(self) -> frozenset[int]:
        """The values that by custom mark a border, and here lie between the others."""
        values = self.areas.keys()
        customs = [mark for mark in _IGNORE_MARKS if mark in values and len(values) > 2]
        customs = [] if values in ({0, 127, 255}, {0, 128, 255}) else customs
        thin = [v for v in customs or values & {127, 128} if self._is_thin(v)]
        trimap = [max(values)] if values in ({1, 2, 3}, {0, 1, 2}) else []
        return frozenset(value for value in thin + trimap if self._separates(value))

    def object_pixels(self, reading: MaskReading) -> Marked:
        """By `reading` if that suits this file, and otherwise by its own likeliest one."""
        if self.cut_out is not None:
            return self.cut_out, ()
        notes: tuple[str, ...] = ()
        if not self._suits(reading):
            own = likely_readings([self])[0]
            if not self.crisp:
                own = MaskReading((self._soft_background(),))
            if reading == MaskReading(chosen=True):  # The user asked for just this.
                own = (
                    MaskReading((max(self.edge, key=self.edge.__getitem__),)) if self.plain else own
                )
            elif own.background and (self.crisp or reading.background):
                notes = (own.sentence.removesuffix("."),)
            elif reading.background:
                notes = ("Unlike the folder's other masks, this one is white on black",)
            reading = own
        if not self.crisp:
            return self._far_from(reading.background[0]), notes
        pixels = ~np.isin(self.values, (reading.background or (0,)) + reading.ignored)
        if reading.background and not pixels.any():
            notes = (reading.sentence.removesuffix("."),)
        return pixels, notes

    def _suits(self, reading: MaskReading) -> bool:
        if not reading.background or not self.crisp:
            return bool(reading.background) and reading.chosen
        values = self.areas.keys()
        if self.plain and not reading.chosen and 255 in values and not self._is_thin(255):
            return False
        known = {*reading.background, *reading.ignored, *reading.objects}
        if not reading.chosen and (self.borders & set(_IGNORE_MARKS)) - set(reading.ignored):
            return False
        return values <= known or not values.isdisjoint(reading.background)

    def _is_crisp(self) -> bool:
        """Whether the values are labels, rather than shades with soft or noisy edges."""
        if self.values.dtype.kind == "f":
            return False
        count = len(self.areas)
        if self.indexed or count <= 3 or (count <= _MOST_LEVELS and _are_numbers(self.areas)):
            return True
        solid = sum(self._flat.get(value, 0) > 0.15 * area for value, area in self.areas.items())
        if count - solid > max(1, count // 4):
            return False
        _, *between, last = self.areas.values()
        blocky = count > 5 and last > 5 * max(between) and not _are_numbers(self.areas)
        steps = np.abs(self._centre.astype(np.int64) - self._around[2])
        return not blocky and not (count > _LABEL_LIMIT and np.median(steps[steps > 0]) <= 2)

    def _between(self) -> Bools:
        """The sampled pixels that are neither dark nor bright, nor amid their like."""
        shades = _distances(self._centre, self._soft_background())
        margin = shades.max() / 8
        return np.asarray((shades > margin) & (shades < 7 * margin) & ~self._is_flat)

    def _is_photograph(self) -> bool:
        return len(self.areas) > _MOST_LEVELS and self._between().mean() > 1 / 3

    def _soft_background(self) -> Any:
        edge = along_edge(self.values)
        if self.values.max() < _COLOUR:
            low, high = self.values.min().item(), self.values.max().item()
            light_edge = low > high / 8 and np.median(edge) > (low + high) / 2
            return high if light_edge else low
        colour = _packed(np.median(_bands(edge), axis=0).astype(np.uint8)).item()
        lined = (_distances(edge, colour) < 32).mean() >= _WHOLE_EDGE
        dark = (_distances(self._centre, 0) < 32).mean() > 0.01
        return 0 if dark and not lined else colour

    def _far_from(self, background: int) -> Bools:
        """Over halfway from the background to the nearest level that fills an area."""
        distances = _distances(self.values, background)
        level = float(distances.max())
        flat = _distances(self._centre[self._is_flat], background)
        if (flat := flat[flat > level / 8]).size > self._centre.size / 200:
            nearest = float(np.quantile(flat, 0.05))
            level = nearest if nearest < 0.7 * level else level
        return np.asarray(distances > level / 2)

    def _contacts(self, value: int) -> int:
        return sum(int(((self._centre == value) & (each != value)).sum()) for each in self._around)

    def _is_thin(self, value: int) -> bool:
        thickness = 2 * self.areas[value] / max(self._contacts(value), 1)
        return thickness <= max(_THIN * min(self.values.shape), 2)

    def _separates(self, value: int) -> bool:
        direct = sum(
            int(((self._centre != each) & (self._centre != value) & (each != value)).sum())
            for each in self._around
        )
        return len(self.areas) > 2 and self._contacts(value) > direct


class _MaskSummary(NamedTuple):
    """What a folder's reading needs of a file, without its pixels."""

    values: frozenset[int]
    edge: Mapping[int, float]
    borders: frozenset[int]
    plain: bool
    indexed: bool


def likely_readings(masks: Iterable[MaskLevels]) -> list[MaskReading]:
    """The plausible readings of masks that were saved alike, the likeliest first."""
    crisp = (mask for mask in masks if mask.crisp and mask.cut_out is None)
    return _readings(
        [_MaskSummary(frozenset(m.areas), m.edge, m.borders, m.plain, m.indexed) for m in crisp]
    )


def _readings(crisp: list[_MaskSummary]) -> list[MaskReading]:
    values = {value for mask in crisp if not mask.plain for value in mask.values}
    masks = [mask for mask in crisp if mask.values <= values]
    if not values:
        return [MaskReading()]

    def reading(background: int, ignored: Iterable[int] = ()) -> MaskReading:
        left_out = tuple(sorted(set(ignored) - {background}))
        return MaskReading((background,), left_out, tuple(sorted(values - {background, *left_out})))

    edge = {v: sum(mask.edge.get(v, 0) for mask in masks) / len(masks) for v in sorted(values)}
    commonest = max(edge, key=edge.__getitem__)
    related = {value for mask in masks if commonest in mask.values for value in mask.values}
    if related != values and len(alike := [m for m in masks if m.values <= related]) < len(masks):
        # The others come from another tool, and each will be read by itself.
        return _readings(alike) if len(alike) > len(masks) / 2 else [MaskReading()]
    marks = values & set(_IGNORE_MARKS)
    if 0 in values and any(mask.indexed for mask in masks):
        return [reading(0, marks)]
    bordering = Counter(value for mask in masks for value in mask.borders)
    borders = {value for value, count in bordering.items() if count >= len(masks) / 3}
    backgrounds = _backgrounds(edge, borders)
    if values == {0, 1, 2} and backgrounds[0] == 0:
        borders = set()  # Two labels, one of which lies round the other.
    numbered = _are_numbers(values) and len(values - marks) > 1
    if numbered and 0 in values and backgrounds[0] in marks:
        backgrounds = [0, *(each for each in backgrounds if each)]  # Padding, or else the ground.
    sure = borders | (marks - {255} if numbered or max(marks, default=0) > _COLOUR else set())
    unsure = marks - sure if numbered else set()
    readings = [reading(each, sure | unsure) for each in backgrounds]
    if len(backgrounds) > 1 and _differ_at_the_edge(masks):
        readings.append(MaskReading(chosen=True))
    return readings + [reading(backgrounds[0], sure)] * bool(unsure - set(backgrounds))


def _backgrounds(edge: Mapping[int, float], borders: set[int]) -> list[int]:
    """By their share of the edge and by custom: one if those settle it, or else the rivals."""
    ranked = sorted(edge.keys() - borders, key=lambda value: (-edge[value], value))
    first, total = ranked[0], sum(edge[value] for value in ranked) or 1
    share, custom = edge[first] / total, 2 if edge.keys() == {1, 2, 3} and borders else 0
    if len(edge) == 1:
        return [0]
    if custom in ranked:
        return [first] if first == custom or share >= _WHOLE_EDGE else [custom, first]
    return [first] if share >= _CLEAR_EDGE else ranked[:2]


def _differ_at_the_edge(masks: list[_MaskSummary]) -> bool:
    """Whether one value lines each file's edge, but not the same in all."""
    lining = [[v for v, share in mask.edge.items() if share >= _CLEAR_EDGE] for mask in masks]
    return all(lining) and len({each[0] for each in lining}) > 1


@dataclass(frozen=True)
class MapClass:
    """A class of a label map: its number there, and its colour if a file gives one."""

    name: str
    number: int
    colour: tuple[int, ...] | None = None


def classes_in(image: Image.Image, classes: Sequence[MapClass]) -> dict[MapClass, Bools]:
    """Where a label map has each of the classes that it has."""
    if len(image.getbands()) == 1 and not (image.mode == "P" and classes[0].colour):
        values, wanted = np.asarray(image), [each.number for each in classes]
    else:
        values = _packed(np.asarray(image.convert("RGB")))
        colours = [each.colour or VOC_COLOURS[each.number % 256] for each in classes]
        wanted = _packed(np.array(colours, np.uint8)).tolist()
    present = _counts(values)
    return {each: values == n for each, n in zip(classes, wanted, strict=True) if n in present}


def _are_numbers(values: Iterable[int]) -> bool:
    return all(value < _LABEL_LIMIT or value in _IGNORE_MARKS for value in values)


def _cut_out(image: Image.Image) -> Bools | None:
    if image.mode.startswith(("I", "F")) or not image.has_transparency_data:
        return None
    if _has_label_palette(image):
        return None
    alpha = np.asarray(image.convert("RGBA").getchannel("A"))
    return np.asarray(alpha > alpha.max() / 2) if alpha.min() < alpha.max() / 2 else None


def _has_label_palette(image: Image.Image) -> bool:
    """Whether indices are labels. Other palettes are in any order, and their colours count."""
    if image.mode != "P":
        return False
    used = np.flatnonzero(image.histogram())
    palette = np.array([*(image.getpalette() or []), *[0] * 768][:768]).reshape(256, 3)
    if (palette[used] == VOC_COLOURS[used]).all():
        return True
    alike = len(np.unique(palette[used], axis=0)) < len(used) <= _MOST_LEVELS
    ignoring = len(used) > 2 and used[-1] == 255 and used[-2] < _LABEL_LIMIT
    return bool(ignoring or (alike and not image.has_transparency_data))


def _values(image: Image.Image, indexed: bool) -> NDArray[Any]:
    if image.mode == "F":
        values = np.nan_to_num(np.asarray(image), posinf=0, neginf=0)
        whole = np.abs(values).max() < 2**31 and not (values % 1).any()
        return values.astype(np.int32) if whole else np.asarray(values)
    if indexed or image.mode.startswith("I"):
        return np.asarray(image)
    if image.mode in ("1", "L", "LA"):
        return np.asarray(image.convert("L"))
    pixels = np.asarray(image.convert("RGBA"))[..., :3]
    red, green, blue = np.moveaxis(pixels, 2, 0)
    high = np.maximum(np.maximum(red, green), blue)
    tint = int((high - np.minimum(np.minimum(red, green), blue)).max())
    # Lossy formats tint white a little.
    return high if not tint or (tint < 32 and high.max() > 224) else _packed(pixels)


def _packed(pixels: NDArray[np.uint8]) -> Ints:
    red, green, blue = np.moveaxis(pixels, -1, 0)
    colour = _COLOUR + (red.astype(np.int64) << 16 | green.astype(np.int32) << 8 | blue)
    return np.asarray(np.where((red == green) & (red == blue), red, colour))


def _bands(values: Ints) -> Floats:
    codes = np.where(values < _COLOUR, values * 0x010101, values)
    return np.stack([(codes >> shift & 255).astype(np.float32) for shift in (16, 8, 0)], axis=-1)


def _distances(values: NDArray[Any], origin: int) -> Floats:
    if origin < _COLOUR and (not values.size or values.max().item() < _COLOUR):
        return np.asarray(np.abs(values.astype(np.float32) - origin))
    return np.asarray(np.abs(_bands(values.astype(np.int64)) - _bands(np.array(origin))).max(-1))


def _counts(values: NDArray[Any]) -> dict[int, int]:
    """In ascending order of value."""
    levels, counts = np.unique(values, return_counts=True)
    return dict(zip(levels.tolist(), counts.tolist(), strict=True))


def _parse_value(word: str) -> int:
    word = {"black": "0", "white": "255"}.get(word, word)
    if re.fullmatch(r"-?[0-9]{1,9}", word):
        return int(word)
    if re.fullmatch(r"#[0-9a-f]{6}", word):
        return int(_packed(np.frombuffer(bytes.fromhex(word[1:]), np.uint8)))
    raise UsageError(
        f"{word!r} is no value of a mask; give those that are not the object, such as 0,255 or "
        f"white or #00c8fa, or {_EACH} for whatever lines each mask's edge"
    )


def _spelt(value: int) -> str:
    return f"#{value - _COLOUR:06x}" if value >= _COLOUR else str(value)


def _listed(values: Iterable[int]) -> str:
    return " or ".join(map(_spelt, values))
