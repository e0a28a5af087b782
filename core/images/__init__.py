"""The one loader of pictures: from any ordinary file to what is shown and what the network sees."""

from core.images.formats import PICTURE_SUFFIXES
from core.images.picture import (
    Picture,
    load_image,
    network_input,
    open_picture,
    picture_from_array,
    picture_from_bytes,
    thumbnail,
)

__all__ = [
    "PICTURE_SUFFIXES",
    "Picture",
    "load_image",
    "network_input",
    "open_picture",
    "picture_from_array",
    "picture_from_bytes",
    "thumbnail",
]
