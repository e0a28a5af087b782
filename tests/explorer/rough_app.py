"""The real program, set to a piece of work: `python -m tests.explorer.rough_app WORK FOLDER`.

It prints "working" once that is under way, and every message. It takes "close" and "quit" on its
input. FOLDER is the test's own, and holds any `pictures` to train on.
"""

import sys
from dataclasses import replace
from pathlib import Path
from signal import SIGINT, raise_signal

from PyQt6.QtCore import QSocketNotifier, QTimer

from core.scene.edits import rename_object
from explorer.app import launch
from explorer.cli import main
from explorer.state.model_selection import ModelSelection
from explorer.tabs.training.dialog import TrainingDialog
from explorer.widgets import dialogs
from tests.explorer.driving import press, settle

KEPT = "typed a moment ago"


def say(*words):
    sys.stdout.write(" ".join(map(str, words)) + "\n")
    sys.stdout.flush()


def tab(window, name):
    window.tabs.switch_to(name)
    settle(window)
    return window.tabs.current


def training(window, folder):
    launcher = window.model_controls.launcher
    launcher.train(folder / "pictures")
    settle(window)
    window.findChild(TrainingDialog).train_button.click()
    return "Training"


def edits(window, _folder):
    """An unsaved model, scene, tour and note, the last of them too new for any timer."""
    models = window.session.models
    model = models.current.model
    models.choose(ModelSelection(model.with_tasks([replace(model.task(), name=KEPT)]), "unsaved"))
    composition, document = tab(window, "Compose").composition, tab(window, "Tour").document
    note = tab(window, "Explore").browser.panel.note
    composition.edit(rename_object(composition.scene, composition.scene.objects[0].id, KEPT))
    document.rename(KEPT)
    note.setPlainText(KEPT)


def fault(window, folder):
    edits(window, folder)
    QTimer.singleShot(0, lambda: 1 / 0)
    settle(window)
    say("dialog", window.error_dialog.isVisible())


def begin(window, work, folder):
    session = window.session
    for signal in (session.messages.warned, session.messages.told):
        signal.connect(lambda words: say("message:", ascii(words)))
    session.messages.crashed.connect(lambda error: say("crash:", ascii(error)))
    listener = QSocketNotifier(0, QSocketNotifier.Type.Read, window)
    listener.activated.connect(lambda: obey(window, listener))
    settle(window)
    title = work(window, folder)
    assert title is None or title in [job.title for job in session.jobs.running]
    say("working")


def obey(window, listener):
    listener.setEnabled(False)
    dialogs.ask = lambda *words: words[-1]  # "Stop and Quit", or "Discard".
    if sys.stdin.readline().strip() == "quit":
        window.activateWindow()
        QTimer.singleShot(50, lambda: press(window, "Ctrl+Q"))
    else:
        window.close()


if __name__ == "__main__":
    name, folder = sys.argv[1], Path(sys.argv[2])

    class Window(launch.MainWindow):
        def __init__(self, session):
            if name == "interrupted_early":  # Within a call from Qt, before its loop has begun.
                session.open_wanted.connect(interrupt := lambda: raise_signal(SIGINT))
                session.open_wanted.emit(False)
                session.open_wanted.disconnect(interrupt)
            super().__init__(session)

        def show(self):
            super().show()
            QTimer.singleShot(0, lambda: begin(self, globals()[name], folder))

    launch.MainWindow = Window
    sys.argv[1:] = ["open"]
    sys.exit(main())
