"""The icon, drawn so that it needs no file. Its shape tells the state too: a menu bar has no colour."""

import sys

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPainterPath, QPen, QPixmap

from sayonce.tray.remote import State

Strokes = list[list[tuple[float, float]]]
_SIZE = 64
_ONE: Strokes = [[(12, 12.8), (17, 9.5), (17, 22.5)]]
_PAUSE: Strokes = [[(12.5, 11), (12.5, 21)], [(19.5, 11), (19.5, 21)]]
_ALERT: Strokes = [[(16, 9), (16, 17)], [(16, 22.5), (16, 22.6)]]
_DASH: Strokes = [[(10.5, 16), (21.5, 16)]]


def icon_of(state: State) -> QIcon:
    strokes, colour = _look(state)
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


def _look(state: State) -> tuple[Strokes, str]:
    if state.trouble:
        return _ALERT, "#b92a32"
    if not state.running:
        return _DASH, "#807b70"
    return (_PAUSE, "#807b70") if state.paused else (_ONE, "#c2481f")
