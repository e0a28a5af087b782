"""Tours: scenes in order, with captions whose numbers are computed as they are shown."""

from core.tour.captions import caption_values, fill_caption, placeholders
from core.tour.files import load_tour, save_tour
from core.tour.values import Tour, TourStep

__all__ = [
    "Tour",
    "TourStep",
    "caption_values",
    "fill_caption",
    "load_tour",
    "placeholders",
    "save_tour",
]
