"""Every size and constant of the network."""

from dataclasses import dataclass

import numpy as np

from core.base.arrays import Ints
from core.base.errors import UsageError

PHASES = 2
"""0 and π. The second filter is the first one negated."""

_WHOLE = {
    "image_size": (16, 512),
    "contrast_window": (3, 63),
    "orientations": (2, 16),
    "s1_size": (3, 21),
    "s1_stride": (1, 8),
    "c1_size": (1, 15),
    "c1_stride": (1, 8),
    "s2_size": (1, 15),
    "s2_stride": (1, 8),
}
_REAL = {
    "gabor_aspect": (0.05, 4.0),
    "s1_beta": (0.01, 20.0),
    "s2_beta": (0.01, 20.0),
    "s2_norm_floor": (1e-6, 100.0),
    "tie_tolerance": (0.0, 0.01),
}
_WINDOWS = ("contrast_window", "s1_size", "c1_size", "s2_size")
_MOST_SCALES = 8
_MOST_PATCH_NUMBERS = 40_000_000


@dataclass(frozen=True)
class NetworkConfig:
    """The defaults are the paper's (section IV). Sizes count nodes of the layer beneath."""

    image_size: int = 256
    contrast_window: int = 15
    wavelengths: tuple[float, ...] = (2.75, 4.8125, 6.875, 8.9375)
    orientations: int = 8
    gabor_aspect: float = 0.6
    s1_size: int = 11
    s1_stride: int = 2
    s1_beta: float = 1.0
    c1_size: int = 5
    c1_stride: int = 2
    whiten: bool = True
    s2_size: int = 7
    s2_stride: int = 2
    s2_beta: float = 5.0
    s2_norm_floor: float = 0.1
    """S2 divides a patch by the root of its squared norm, or of this if that is smaller."""
    tie_tolerance: float = 1e-5
    """A dot product this close to a maximum ties with it. Without it, rounding picks winners."""

    def __post_init__(self) -> None:
        for name, limits in _WHOLE.items():
            _check(name, getattr(self, name), (int,), *limits)
        for name, bounds in _REAL.items():
            _check(name, getattr(self, name), (int, float), *bounds)
        _check("the number of wavelengths", len(self.wavelengths), (int,), 1, _MOST_SCALES)
        for wavelength in self.wavelengths:
            _check("a wavelength", wavelength, (int, float), 2, 64)
        object.__setattr__(self, "wavelengths", tuple(map(float, self.wavelengths)))
        if not isinstance(self.whiten, bool):
            raise UsageError(f"whiten is {self.whiten!r}; it must be true or false")
        self._check_fit()

    def _check_fit(self) -> None:
        for name in _WINDOWS:
            size = getattr(self, name)
            if size % 2 == 0 or size > self.image_size:
                raise UsageError(f"{name} is {size}; it must be odd and at most image_size")
        s1_numbers = self.s1_side**2 * max(self.s1_size**2, PHASES * self.channels)
        if max(s1_numbers, self.places * self.s2_length) > _MOST_PATCH_NUMBERS:
            raise UsageError("this network is too large; use a smaller image or longer strides")

    @property
    def scales(self) -> int:
        return len(self.wavelengths)

    @property
    def channels(self) -> int:
        """C1 maps: one for each scale and orientation."""
        return self.scales * self.orientations

    @property
    def s1_side(self) -> int:
        return -(-self.image_size // self.s1_stride)

    @property
    def s1_shape(self) -> tuple[int, ...]:
        return (self.scales, self.orientations, PHASES, self.s1_side, self.s1_side)

    @property
    def c1_side(self) -> int:
        return -(-self.s1_side // self.c1_stride)

    @property
    def s2_side(self) -> int:
        return -(-self.c1_side // self.s2_stride)

    @property
    def s2_length(self) -> int:
        """Numbers in one S2 kernel."""
        return self.orientations * self.s2_size**2

    @property
    def places(self) -> int:
        """S2 nodes of one kernel. A place is a flat index into (scale, row, column)."""
        return self.scales * self.s2_side**2

    @property
    def place_shape(self) -> tuple[int, int, int]:
        return (self.scales, self.s2_side, self.s2_side)

    def places_of(self, nodes: Ints) -> Ints:
        """For (n, 4) indices of S2 nodes."""
        return np.asarray(np.ravel_multi_index(tuple(nodes.T[1:]), self.place_shape))

    def angle(self, orientation: int) -> float:
        """Direction of a filter's wave in degrees, from the x axis towards y, which points down."""
        return (orientation + 0.5) * 180 / self.orientations


def _check(name: str, value: float, types: tuple[type, ...], low: float, high: float) -> None:
    if isinstance(value, bool) or not isinstance(value, types) or not low <= value <= high:
        kind = "a number" if float in types else "a whole number"
        raise UsageError(f"{name} is {value!r}; it must be {kind} from {low} to {high}")
