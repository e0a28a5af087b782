"""The left side of Explore: the gallery, and the notes on the current picture."""

from PyQt6.QtWidgets import QWidget

from explorer import bundled
from explorer.session.session import Session
from explorer.state.requests import ExplorePicture, OpenPictures
from explorer.views.common.tab import Menus


class Browser(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session

    def show_welcome(self) -> None:
        self._session.explored.show(bundled.welcome_picture_path())

    def serve(self, request: OpenPictures | ExplorePicture) -> None:
        first = request.paths[0] if isinstance(request, OpenPictures) else request.picture
        self._session.explored.show(first)

    def menus(self) -> Menus:
        return {}

    def may_close(self) -> bool:
        return True

    def wind_up(self) -> None:
        pass
