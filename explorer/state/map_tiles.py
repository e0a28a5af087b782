"""Small pictures under their maps. They are made in worker processes, so there is no Qt here."""

from pathlib import Path

from core.base.errors import FileError
from core.base.geometry import Region
from core.gallery.scoring import PictureData, identity_of, picture_of
from core.imaging.identity import Identity
from core.imaging.pictures import Picture
from core.model.maps import closeup, fitting_scale, layer_maps
from core.model.model import Model
from core.model.network import PIXELS
from explorer.state.scales import as_painted
from explorer.state.view import Look, View

_LONGEST = 288


def map_tile(
    subject: tuple[Path | Picture, tuple[str, str] | None], shared: tuple[Model, str, str]
) -> PictureData:
    """For a picture and its pair, by a model, task and palette. A measured map is too slow."""
    (source, pair), (model, task, palette), look = subject, shared, Look()
    try:
        picture = picture_of(source, model.network.input)
    except FileError as error:
        return PictureData(identity_of(source), failure=error.cause)
    if model.network.layers:
        why = model.explain(picture.image, View().fitted(model.network).rule, task, pair)
        (found,) = layer_maps(why, PIXELS)
        scale = as_painted(fitting_scale([found], palette), look)
        pixels = found.over(picture.rgba, scale, look.opacity, Region(), _LONGEST)
    else:
        pixels = closeup(picture.rgba, Region(), _LONGEST)
    return PictureData(Identity.of(picture), thumbnail=pixels)
