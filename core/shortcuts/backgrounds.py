"""A class's backgrounds as a shortcut: its objects go on others' backgrounds, and theirs on its."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from PIL import Image

from core.base.arrays import Bytes
from core.base.errors import FileError, MaskError
from core.base.geometry import Region
from core.data.datasets import Sample
from core.imaging.input_spec import REFERENCE_SIDE, InputSpec
from core.imaging.pictures import as_bytes, from_jpeg, open_picture
from core.masks.mask import resized
from core.shortcuts.audit.backgrounds import lift_background, paste
from core.shortcuts.audit.cases import LEAST_BACKGROUND, Case
from core.shortcuts.audit.inspection import with_mask
from core.shortcuts.audit.regions import PackedMask
from core.shortcuts.audit.verdicts import LEAST_DONORS
from core.shortcuts.intervention import Candidate, Intervention, Photo, Twins
from core.shortcuts.study import MaskSources

_SPEC = InputSpec(REFERENCE_SIDE, REFERENCE_SIDE, 3)
_FOREIGN = 0.5
_ROUGH_DOUBT = 0.2


@dataclass(frozen=True, eq=False)
class Outlined:
    """A picture's mask and what lies behind it, both stretched to a square."""

    sample: Sample
    mask: PackedMask | None = field(default=None, repr=False)
    """None if it has no object, or next to no background."""
    background: bytes = field(default=b"", repr=False)
    """A JPEG, with the object filled in."""
    rough: bool = False


def outline(
    sample: Sample, masks: MaskSources, marks: Sequence[Intervention], lift: bool = True
) -> Outlined:
    """The `marks` are findings of their own, so they stay with the object, and leave the donors.

    Raises `FileError` for a bad picture or mask.
    """
    picture, photo = open_picture(sample.path, _SPEC), Photo.open(sample)
    if (case := with_mask(Case(sample), picture, masks, _SPEC)).failed:
        raise MaskError(sample.path, case.reason)
    if case.mask is None or case.background_share < LEAST_BACKGROUND:
        return Outlined(sample)
    kept = case.mask.pixels
    for mark in marks:
        if (region := mark.region(photo)) is not None:
            kept |= resized(region, _SPEC.width, _SPEC.height)
    ground = lift_background(picture, kept, _SPEC).preview if lift else b""
    return Outlined(sample, PackedMask.of(kept), ground, case.rough)


@dataclass(frozen=True, eq=False)
class Backgrounds(Intervention):
    """The control has the object on another background of its own class."""

    kind = "background"

    label: str
    outlined: Mapping[str, Outlined] = field(repr=False)
    """The donors, by name. Any other photo is outlined when its twins are asked for."""
    masks: MaskSources = field(repr=False)
    marks: tuple[Intervention, ...] = field(repr=False)

    @property
    def name(self) -> str:
        return "The backgrounds"

    @property
    def doubt(self) -> float:
        """A rough outline leaves parts of a donor's object in its background."""
        return _ROUGH_DOUBT * any(each.rough for each in self.outlined.values())

    def place(self, photo: Photo) -> Region | None:
        return Region() if photo.sample.label == self.label else None

    def crop(self, photo: Photo) -> Bytes:
        known = self._known(photo)
        return from_jpeg(known.background) if known and known.background else photo.rgb

    def twins(self, photo: Photo, rng: np.random.Generator) -> Twins | None:
        try:
            known = self._known(photo) or outline(photo.sample, self.masks, self.marks, lift=False)
        except FileError:
            return None
        own, added = photo.sample.label, not self.shown_by(photo)
        donors = [each for each in self.outlined.values() if each.mask and each is not known]
        ours = [each for each in donors if each.sample.label == self.label]
        theirs = [each for each in donors if each.sample.label != self.label]
        if known.mask is None or not ours or not theirs:
            return None
        kin = [each for each in theirs if each.sample.label == own] or theirs
        height, width = photo.rgb.shape[:2]
        mask, rgb = resized(known.mask.pixels, width, height), photo.rgb.astype(np.float32)

        def on_one_of(choices: Sequence[Outlined]) -> Bytes:
            ground = Image.fromarray(from_jpeg(choices[int(rng.integers(len(choices)))].background))
            return as_bytes(
                paste(rgb, mask, np.asarray(ground.resize((width, height)), np.float32))
            )

        twin, control = (ours, kin) if added else (theirs, ours)
        return Twins(on_one_of(twin), on_one_of(control), added)

    def _known(self, photo: Photo) -> Outlined | None:
        known = self.outlined.get(photo.sample.name)
        return known if known and known.sample.path == photo.sample.path else None


def find_backgrounds(
    outlined: Sequence[Outlined], masks: MaskSources, marks: tuple[Intervention, ...]
) -> Iterator[Candidate]:
    """One for each class with enough donors. For two classes the two are one experiment, which is
    named after the class whose backgrounds are more alike."""
    colours: dict[str, list[Bytes]] = {}
    for each in outlined:
        if each.mask:
            colours.setdefault(each.sample.label, []).append(from_jpeg(each.background)[::16, ::16])
    variety = {k: np.std(v, axis=0).mean() for k, v in colours.items() if len(v) >= LEAST_DONORS}
    labels, by_name = sorted(variety, key=variety.__getitem__), {x.sample.name: x for x in outlined}
    for label in labels if len(labels) > 2 else labels[:-1]:
        yield Candidate(label, Backgrounds(label, by_name, masks, marks), _FOREIGN)
