"""A network's features as a step of a scikit-learn pipeline."""

import copy
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin

from core.base.arrays import Floats
from core.base.errors import UsageError
from core.imaging.pictures import ImageLike, as_image
from core.model.features import feature_matrix
from core.model.model import Model


class NetworkFeatures(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turns pictures, in any form that `Model.predict` takes, into (picture, feature) values.

    Files are read in worker processes and cached, so each fold after the first is nearly free.
    Nothing is learned in `fit`: keep the pictures that HMAX was imprinted from out of a test.
    """

    def __init__(self, model: Model) -> None:
        self.model = model

    def fit(self, X: Iterable[ImageLike], y: object = None) -> Self:
        return self

    def transform(self, X: Iterable[ImageLike]) -> Floats:
        """Raises `PictureError` for a file that cannot be read."""
        network, pictures = self.model.network.backbone, _pictures(X)
        if all(isinstance(each, str | os.PathLike) for each in pictures):
            return feature_matrix(network, [Path(each) for each in pictures])
        return np.array([network.features(as_image(each, network.input)) for each in pictures])

    def get_feature_names_out(self, input_features: object = None) -> NDArray[Any]:
        network = self.model.network.backbone
        names = [f"{network.feature_noun}{index}" for index in range(network.feature_count)]
        return np.array(names, object)

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_clone__(self) -> Self:
        """A model is frozen, and too large to copy for each fold."""
        return copy.copy(self)


def _pictures(given: Any) -> list[Any]:
    if isinstance(given, str | os.PathLike):
        raise UsageError(f"give a list of pictures, not the single path {os.fspath(given)!r}")
    if getattr(given, "shape", ())[1:] == (1,):  # A table's one column.
        return list(np.asarray(given)[:, 0])
    return list(given)
