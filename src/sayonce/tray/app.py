"""The icon and its menu. The icon is drawn, and its shape tells the state: a menu bar has no colour."""

import signal
import sys
import webbrowser
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QLockFile, QPointF, QRectF, Qt, QTimer
from PySide6.QtGui import QAction, QColor, QIcon, QPainter, QPainterPath, QPen, QPixmap
from PySide6.QtWidgets import QApplication, QMenu, QMenuBar, QSystemTrayIcon

from sayonce.edge import paths
from sayonce.errors import SayonceError
from sayonce.strings import one_line
from sayonce.tray.remote import Remote, TrayState, Worker
from sayonce.tray.windows import SaveWindow, SearchWindow

_REFRESH_EVERY = 15_000  # Milliseconds.
_NO_TRAY = "This desktop has no system tray, so the menu is in a window. GNOME gets one with AppIndicator."
Strokes = list[list[tuple[float, float]]]
_SIZE = 64
_ONE: Strokes = [[(12, 12.8), (17, 9.5), (17, 22.5)]]
_PAUSE: Strokes = [[(12.5, 11), (12.5, 21)], [(19.5, 11), (19.5, 21)]]
_ALERT: Strokes = [[(16, 9), (16, 17)], [(16, 22.5), (16, 22.6)]]
_DASH: Strokes = [[(10.5, 16), (21.5, 16)]]


class Tray(QSystemTrayIcon):
    def __init__(self, browse: Callable[[str], object] = webbrowser.open) -> None:
        super().__init__()
        self._browse = browse
        self._remote, self.worker = Remote(), Worker()
        self.search = SearchWindow(self._remote, self.worker, self._view)
        self.save = SaveWindow(self._remote, self.worker, self.refresh)
        self.menu = QMenu()
        self._health = self._item("", lambda: self._view("/health"))
        self._trouble = self._item("", lambda: self._view("/health"))
        self._today = self._item("", lambda: self._view("/"))
        self._reviews = self._item("", lambda: self._view("/review"))
        self.menu.addSeparator()
        self._item("Search…", self.search.present)
        self._item("Save a memory…", self.save.present)
        self._item("Open the viewer", lambda: self._view("/"))
        self.menu.addSeparator()
        self._pause = self._item("", self._switch_capture)
        self._power = self._item("", self._switch_daemon)
        self.menu.addSeparator()
        self._item("Quit", QApplication.quit)
        self.menu.aboutToShow.connect(self.refresh)
        self.setContextMenu(self.menu)
        self._draw(TrayState())
        timer = QTimer(self, interval=_REFRESH_EVERY)
        timer.timeout.connect(self._refresh_if_idle)
        timer.start()
        self.refresh()

    def refresh(self) -> None:
        self.worker.run(self._remote.state, self._draw, self._show_error)

    def _refresh_if_idle(self) -> None:
        if not self.worker.waiting:
            self.refresh()

    def show_as_window(self) -> None:
        """Show the search window with the menu on top, for a desktop without a tray."""
        bar = QMenuBar(self.search)
        self.menu.setTitle("sayonce")
        bar.addMenu(self.menu)
        self.search.add_menu_bar(bar)
        self.search.finished.connect(QApplication.quit)
        self.search.present()

    def _item(self, label: str, chosen: Callable[[], object]) -> QAction:
        action = self.menu.addAction(label)
        action.triggered.connect(lambda: chosen())
        return action

    def _draw(self, state: TrayState) -> None:
        self._state = state
        self.setIcon(icon_of(state))
        self.setToolTip(_health(state))
        self._health.setText(_health(state))
        self._trouble.setText(one_line(state.trouble, 90).replace("&", "&&"))
        self._trouble.setVisible(bool(state.trouble))
        memories = "memory" if state.memories_today == 1 else "memories"
        rules = "rule" if state.rules_today == 1 else "rules"
        self._today.setText(f"Today: {state.memories_today:,} {memories}, {state.rules_today:,} {rules}")
        self._today.setVisible(state.running)
        self._reviews.setText(f"{state.reviews:,} to review…")
        self._reviews.setVisible(bool(state.reviews))
        self._pause.setText("Resume capture" if state.paused else "Pause capture")
        self._power.setText("Stop the daemon" if state.running else "Start the daemon")

    def _switch_capture(self) -> None:
        paused = not self._state.paused
        self._do(lambda: self._remote.set_paused(paused))

    def _switch_daemon(self) -> None:
        self._do(self._remote.stop if self._state.running else self._remote.start)

    def _view(self, page: str, project: str | None = None) -> None:
        self._do(lambda: self._browse(self._remote.link(page, project)))

    def _do(self, call: Callable[[], object]) -> None:
        self.worker.run(call, lambda _: self.refresh(), self._show_error)

    def _show_error(self, reason: str) -> None:
        self.showMessage("sayonce", reason, QSystemTrayIcon.MessageIcon.Warning)


def _health(state: TrayState) -> str:
    if not state.running:
        return "sayonce is stopped"
    if state.trouble:
        return "sayonce needs a look"
    return "sayonce is paused" if state.paused else "sayonce is listening"


def run() -> None:
    only_one = QLockFile(str(Path(paths.private_folder(paths.home()), "tray.lock")))
    only_one.setStaleLockTime(0)  # It is stale once its process has ended, and not by age.
    if not only_one.tryLock(0):
        raise SayonceError("The widget is already running. Look for its icon in the menu bar or tray.")
    application = QApplication(["sayonce"])
    application.setQuitOnLastWindowClosed(False)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python's own handler never runs inside Qt's loop.
    tray = Tray()
    application.setWindowIcon(icon_of(TrayState(running=True)))
    tray.show()
    if not QSystemTrayIcon.isSystemTrayAvailable():
        print(_NO_TRAY, file=sys.stderr)
        tray.show_as_window()
    application.exec()


def icon_of(state: TrayState) -> QIcon:
    strokes, colour = _style(state)
    pixmap = QPixmap(_SIZE, _SIZE)
    pixmap.fill(Qt.GlobalColor.transparent)
    bubble, corner = QPainterPath(), QPainterPath()
    bubble.addEllipse(QRectF(2, 2, 28, 28))
    corner.addRoundedRect(QRectF(2, 15, 15, 15), 2, 2)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.scale(_SIZE / 32, _SIZE / 32)
        painter.fillPath(bubble.united(corner), QColor(colour))
        if state.reviews:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor("#e3b554"))
            painter.drawEllipse(QPointF(26.5, 5.5), 5.5, 5.5)
        if sys.platform == "darwin":  # There it is a mask, which the system colours.
            painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Clear)
        pen = QPen(QColor("white"), 3.2)
        pen.setCapStyle(Qt.PenCapStyle.RoundCap)
        pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
        painter.setPen(pen)
        for stroke in strokes:
            painter.drawPolyline([QPointF(x, y) for x, y in stroke])
    icon = QIcon(pixmap)
    icon.setIsMask(sys.platform == "darwin")
    return icon


def _style(state: TrayState) -> tuple[Strokes, str]:
    if state.trouble:
        return _ALERT, "#b92a32"
    if not state.running:
        return _DASH, "#807b70"
    return (_PAUSE, "#807b70") if state.paused else (_ONE, "#c2481f")
