"""Copying and pasting a scene's objects."""

import secrets

from PyQt6.QtCore import QMimeData
from PyQt6.QtGui import QGuiApplication

from core.scene import SceneObject
from core.scene.edits import paste_object
from explorer.session.composition import Composition
from explorer.widgets.images import to_qimage

_FORMAT = "application/x-hmax-object"


class ObjectClipboard:
    """This window gets the object back with its size, turn and strokes; others get its picture."""

    def __init__(self, composition: Composition) -> None:
        self._composition, self._messages = composition, composition.session.messages
        self._copied: tuple[bytes, SceneObject] | None = None

    def copy(self) -> bool:
        """False if no object is selected."""
        item, clipboard = self._composition.selected_object, QGuiApplication.clipboard()
        if item is None or clipboard is None:
            return False
        self._copied, mime = (secrets.token_bytes(8), item), QMimeData()
        mime.setImageData(to_qimage(item.sprite.rgba))
        mime.setData(_FORMAT, self._copied[0])
        clipboard.setMimeData(mime)
        self._messages.tell(f"Copied {item.name}.")
        return True

    def paste(self, mime: QMimeData) -> bool:
        """False if `mime` is not what was last copied here."""
        if self._copied is None or mime.data(_FORMAT).data() != self._copied[0]:
            return False
        with self._messages.refusal(f"{self._copied[1].name} was not pasted"):
            self._composition.edit(paste_object(self._composition.scene, self._copied[1]))
        return True
