"""Choosing whose features a new classifier learns from: HMAX's, or an imported network's."""

from PyQt6.QtWidgets import QComboBox

from core.model.model import Model
from explorer.widgets.controls import described

_TIP = (
    "A pretrained network's features are far more accurate than HMAX's. "
    "Import or open one from the Model menu, and it is listed here."
)


class FeaturesBox(QComboBox):
    def __init__(self) -> None:
        super().__init__()
        self._offered: list[Model | None] = [None]
        self._user_chose = False
        self.addItem("HMAX, learned anew")
        self.setSizeAdjustPolicy(self.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.activated.connect(self._note_choice)
        described(self, "Features", _TIP)

    @property
    def network(self) -> Model | None:
        return self._offered[self.currentIndex()]

    def offer(self, model: Model) -> None:
        """List it if it was imported, and choose it unless the user has chosen."""
        if model.feature_origins:
            return
        known = [each and each.network.backbone for each in self._offered]
        if model.network.backbone not in known:
            self._offered.append(model)
            self.addItem(model.network.describe())
            if not self._user_chose:
                self.setCurrentIndex(self.count() - 1)

    def _note_choice(self) -> None:
        self._user_chose = True
