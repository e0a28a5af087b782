"""The layers as users meet them: their shapes, where they lie on the picture, and their words."""

from core.base.geometry import Grid
from core.families.hmax.config import PHASES, NetworkConfig
from core.families.hmax.glyphs import edge_angle
from core.model.network import PIXELS, LayerInfo

_HINTS = {  # Of the map, of the responses, and of one node.
    "c2": ("", "", "A kernel's best match anywhere in the picture; the classifier weighs it."),
    "s2": (
        "S2: the places where learned patterns (kernels) matched best, and what each added.",
        "S2 responses: how well the best kernel matches at each place, for whichever class.",
        "One kernel compared with one patch of pooled edges.",
    ),
    "c1": (
        "C1: the edges, pooled over small areas, that made up those patterns.",
        "C1 responses: the strongest pooled edge at each place, after whitening.",
        "The strongest edge of one size and direction in a small area.",
    ),
    "s1": (
        "S1: the single edges, each of one size and direction, that won those pools.",
        "S1 responses: the strongest edge filter at each place.",
        "One edge filter at one place.",
    ),
    "pixels": (
        "Pixels: how much each one pushed the decision, and which way.",
        "The pixels as S1 reads them, after local contrast enhancement.",
        "One pixel of the network's input. Click a kernel to see its origin.",
    ),
}


def layers_of(config: NetworkConfig, kernels: int) -> tuple[LayerInfo, ...]:
    labels = {
        "scale": [f"{wavelength:.1f} px" for wavelength in config.wavelengths],
        "orientation": [f"{edge_angle(config, k):.0f}°" for k in range(config.orientations)],
    }
    pixels = Grid.of_pixels(config.image_size, config.image_size)
    s1 = pixels.above(config.s1_size, config.s1_stride)
    c1 = s1.above(config.c1_size, config.c1_stride)
    s2 = c1.above(config.s2_size, config.s2_stride)

    def layer(name: str, grid: Grid, **axes: int) -> LayerInfo:
        if name != "c2":
            axes |= {"row": grid.rows.count, "column": grid.columns.count}
        return LayerInfo(
            name,
            name.title(),
            tuple(axes),
            tuple(axes.values()),
            grid,
            *_HINTS[name],
            labels=labels,
            takes_maximum=name in ("c1", "c2"),
            sparse=name == "s2",
        )

    return (
        layer("c2", Grid.whole(config.image_size, config.image_size), kernel=kernels),
        layer("s2", s2, kernel=kernels, scale=config.scales),
        layer("c1", c1, scale=config.scales, orientation=config.orientations),
        layer("s1", s1, scale=config.scales, orientation=config.orientations, phase=PHASES),
        layer(PIXELS, pixels),
    )
