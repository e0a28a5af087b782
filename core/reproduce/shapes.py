"""Section V-A: an L against an inverted L, where the right explanation is known beforehand."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image, ImageDraw

from core.base.arrays import Bytes, Floats
from core.base.engine_choice import serving, steady_choice
from core.base.geometry import Box
from core.base.progress import OnProgress, tracked
from core.families.hmax.config import NetworkConfig
from core.families.hmax.imprinting import unit_length
from core.families.hmax.network import HmaxNetwork, KernelOrigin, c1_of
from core.families.hmax.rules import RULES
from core.families.hmax.s2 import raw_patches
from core.imaging.pictures import as_bytes, network_input
from core.model.model import Model
from core.reproduce.experiment import Row, rule_rows
from core.training.classifier import SvmProblem

CLASSES = ("L", "inverted L")

_Stroke = tuple[float, float, float, float]
_STROKES: dict[str, tuple[_Stroke, ...]] = {  # (x0, y0, x1, y1) in a box from -1 to 1.
    "L": ((-1, -1, -1, 1), (-1, 1, 1, 1)),
    "inverted L": ((1, 1, 1, -1), (1, -1, -1, -1)),
    "T": ((-1, -1, 1, -1), (0, -1, 0, 1)),
    "X": ((-1, -1, 1, 1), (-1, 1, 1, -1)),
    "plus": ((-1, 0, 1, 0), (0, -1, 0, 1)),
    "V": ((-1, -1, 0, 1), (0, 1, 1, -1)),
    "level bar": ((-1, 0, 1, 0),),
    "upright bar": ((0, -1, 0, 1),),
    "slanted bar": ((-1, 1, 1, -1),),
}
SHAPE_NAMES = tuple(_STROKES)

_SIZE, _BOX, _WIDTH, _CELL = 256, 40, 4, 80
_TILE = 56  # Room for the box when it is turned.
_MOST_TURN = 5.0
_NOISE = 0.05
_FINE = 8
_KERNEL_SCALE, _KERNEL_NODE, _INSIDE_VERTEX = 2, 16, 6

_PICTURES = 20


@dataclass(frozen=True, eq=False)
class ShapesPicture:
    """A test picture: uint8 grey, with each of the nine shapes in a cell of its own."""

    pixels: Bytes
    cells: dict[str, Box]


def draw_shape(name: str, angle: float = 0.0, zoom: int = 1) -> Bytes:
    """The coverage (alpha) of one shape, centred on a square tile of 56 × `zoom` pixels."""
    side, unit = _TILE * zoom * _FINE, zoom * _FINE
    canvas = Image.new("L", (side, side))
    turn = np.exp(1j * np.radians(angle))
    for x0, y0, x1, y1 in _STROKES[name]:
        start, end = (complex(*end) * (_BOX - _WIDTH) / 2 for end in ((x0, y0), (x1, y1)))
        along = (end - start) / abs(end - start) * _WIDTH / 2
        across = along * 1j
        corners = (start - along + across, end + along + across)
        points = [*corners, corners[1] - 2 * across, corners[0] - 2 * across]
        placed = [point * turn * unit + side / 2 * (1 + 1j) for point in points]
        ImageDraw.Draw(canvas).polygon([(p.real, p.imag) for p in placed], fill=255)
    return np.asarray(canvas.reduce(_FINE))


def one_over_f_noise(rng: np.random.Generator) -> Floats:
    """Mid-grey with noise whose amplitude falls as 1/f."""
    frequency = np.hypot(*np.meshgrid(np.fft.rfftfreq(_SIZE), np.fft.fftfreq(_SIZE)))
    frequency[0, 0] = np.inf
    noise = np.fft.irfft2(np.fft.rfft2(rng.normal(size=(_SIZE, _SIZE))) / frequency)
    grey: Floats = 0.5 + noise * _NOISE / noise.std()
    return grey


def single_shape_picture(name: str, rng: np.random.Generator) -> Bytes:
    """A training picture: one shape, turned a little, anywhere on noise."""
    top, left = rng.integers(0, _SIZE - _TILE + 1, 2)
    canvas = one_over_f_noise(rng)
    _stamp(canvas, name, top, left, rng.uniform(-_MOST_TURN, _MOST_TURN))
    return as_bytes(255 * canvas)


def nine_shapes_picture(rng: np.random.Generator) -> ShapesPicture:
    canvas, cells = one_over_f_noise(rng), {}
    margin, inset = (_SIZE - 3 * _CELL) // 2, (_CELL - _TILE) // 2
    for name, cell in zip(SHAPE_NAMES, rng.permutation(9).tolist(), strict=True):
        top, left = margin + cell // 3 * _CELL, margin + cell % 3 * _CELL
        _stamp(canvas, name, top + inset, left + inset, rng.uniform(-_MOST_TURN, _MOST_TURN))
        cells[name] = Box(top, left, top + _CELL, left + _CELL)
    return ShapesPicture(as_bytes(255 * canvas), cells)


def train_shapes(seed: int = 0) -> Model:
    """Two kernels, each on the vertex of its clean shape, and an SVM from ten pictures of each."""
    rng, config, labels = np.random.default_rng(seed), NetworkConfig(), list(CLASSES) * 10
    images = [network_input(single_shape_picture(name, rng)) for name in labels]
    with serving(steady_choice()):
        kernels, origins = zip(*(_vertex_kernel(name, config) for name in CLASSES), strict=True)
        network = HmaxNetwork(config, np.array(kernels))
        features = np.array([network.features(image) for image in images])
    task = SvmProblem.of(CLASSES, features, labels, seed=seed).task(" against ".join(CLASSES))
    return Model(network, origins, (replace(task, source="20 generated pictures of shapes"),))


def shapes_found(model: Model, count: int = 20, seed: int = 0, rule: str = "paper") -> int:
    """In how many test pictures the reddest cell is the L and the bluest the inverted L."""
    rng, found = np.random.default_rng([seed, 1]), 0
    for picture in (nine_shapes_picture(rng) for _ in range(count)):
        pixels = model.explain(network_input(picture.pixels), rule).pixels
        ranked = sorted((pixels[box.slices].sum(), name) for name, box in picture.cells.items())
        found += (ranked[-1][1], ranked[0][1]) == CLASSES
    return found


def kernel_source_picture(name: str) -> Bytes:
    """The clean shape that a kernel is imprinted from."""
    config = NetworkConfig()
    centre = _KERNEL_NODE * config.s1_stride * config.c1_stride * config.s2_stride
    shift = ((_BOX - _WIDTH) // 2 - _INSIDE_VERTEX) * (1 if name == "L" else -1)
    canvas = np.full((_SIZE, _SIZE), 0.5)
    _stamp(canvas, name, centre - shift - _TILE // 2, centre + shift - _TILE // 2, angle=0.0)
    return as_bytes(255 * canvas)


def _vertex_kernel(name: str, config: NetworkConfig) -> tuple[Floats, KernelOrigin]:
    pixels, node = kernel_source_picture(name), (_KERNEL_SCALE, _KERNEL_NODE, _KERNEL_NODE)
    place = np.array([np.ravel_multi_index(node, config.place_shape)])
    kernel = unit_length(raw_patches(c1_of(config, network_input(pixels)), config, place))
    origin = KernelOrigin(
        f"a clean {name}", hashlib.sha256(pixels.tobytes()).hexdigest(), name, *node
    )
    return kernel.reshape(-1, config.s2_size, config.s2_size), origin


def _stamp(canvas: Floats, name: str, top: int, left: int, angle: float) -> None:
    region = canvas[top : top + _TILE, left : left + _TILE]
    region += draw_shape(name, angle) / 255 * (1 - region)


def rows(progress: OnProgress) -> Iterator[Row]:
    model = train_shapes()
    rules = tracked(RULES, "Explaining the shapes", len(RULES), progress)
    counts = [shapes_found(model, _PICTURES, rule=rule) for rule in rules]
    measure = "The L is reddest and the inverted L bluest"
    return rule_rows("Shapes (section V-A)", measure, counts, _PICTURES)
