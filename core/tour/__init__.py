"""Tours: scenes in order, with captions whose numbers are computed as they are shown."""

from core.tour.captions import caption_values, fill_caption, placeholders
from core.tour.files import TOUR_SUFFIX, is_tour_file, load_tour, save_tour
from core.tour.values import ModelMark, Tour, TourStep

__all__ = [
    "TOUR_SUFFIX",
    "ModelMark",
    "Tour",
    "TourStep",
    "caption_values",
    "fill_caption",
    "is_tour_file",
    "load_tour",
    "placeholders",
    "save_tour",
]
