"""The two small windows: search, and quick save. Qt would read markup in a label, so each is plain."""

from collections.abc import Callable

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QSize, Qt, QTimer
from PySide6.QtGui import QKeySequence, QPainter, QShortcut
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QListWidget,
    QMenuBar,
    QPlainTextEdit,
    QPushButton,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QVBoxLayout,
)

from sayonce.model import Json, Memory
from sayonce.strings import one_line
from sayonce.tray.remote import Remote, Worker

_TYPING_PAUSE = 150  # Milliseconds.


class _TwoLines(QStyledItemDelegate):
    """A hit: its words, and under them its facts, fainter."""

    def sizeHint(self, option: QStyleOptionViewItem, _: QModelIndex | QPersistentModelIndex) -> QSize:
        return QSize(0, 2 * option.fontMetrics.lineSpacing() + 20)

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        palette, box = option.palette, option.rect.adjusted(10, 8, -10, -8)
        chosen = QStyle.StateFlag.State_Selected in option.state
        words, _, facts = index.data().partition("\n")
        painter.save()
        if chosen:
            painter.fillRect(option.rect, palette.highlight())
        painter.setPen((palette.highlightedText() if chosen else palette.text()).color())
        fitting = option.fontMetrics.elidedText(words, Qt.TextElideMode.ElideRight, box.width())
        painter.drawText(box, Qt.AlignmentFlag.AlignTop, fitting)
        painter.setOpacity(0.8 if chosen else 0.55)
        painter.drawText(box, Qt.AlignmentFlag.AlignBottom, facts)
        painter.restore()


class _Window(QDialog):
    def __init__(self, title: str, remote: Remote, worker: Worker) -> None:
        super().__init__()
        self._remote, self._worker = remote, worker
        self.setWindowTitle(title)
        self.note = QLabel()
        self.note.setTextFormat(Qt.TextFormat.PlainText)
        self.note.setWordWrap(True)
        self._column = QVBoxLayout(self)
        self._column.setContentsMargins(14, 14, 14, 12)
        self._column.setSpacing(10)

    def add_menu_bar(self, bar: QMenuBar) -> None:
        self._column.setMenuBar(bar)

    def present(self) -> None:
        self.show()
        self.raise_()
        self.activateWindow()


class SearchWindow(_Window):
    def __init__(self, remote: Remote, worker: Worker, view: Callable[[str, str | None], None]) -> None:
        super().__init__("Search sayonce", remote, worker)
        self._view = view
        self._found: list[Json] = []
        self.box = QLineEdit()
        self.box.setPlaceholderText("Search every project, by words or by meaning")
        self.box.setTextMargins(6, 6, 6, 6)
        self.hits = QListWidget()
        self.hits.setItemDelegate(_TwoLines(self))
        self.hits.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.hits.setFocusProxy(self.box)
        for part in (self.box, self.hits, self.note):
            self._column.addWidget(part)
        self.resize(620, 440)
        typing = QTimer(self, singleShot=True, interval=_TYPING_PAUSE)
        typing.timeout.connect(self._search)
        self.box.textChanged.connect(lambda: typing.start())
        self.box.returnPressed.connect(self._open)
        self.hits.itemDoubleClicked.connect(self._open)
        QShortcut(QKeySequence("Down"), self).activated.connect(lambda: self._move(1))
        QShortcut(QKeySequence("Up"), self).activated.connect(lambda: self._move(-1))

    def present(self) -> None:
        super().present()
        self.box.setFocus()
        self.box.selectAll()
        self._search()

    def _search(self) -> None:
        query = self.box.text()
        self._worker.run(lambda: self._remote.search(query), self._list, self.note.setText)

    def _list(self, found: list[Json]) -> None:
        self._found = found
        self.hits.clear()
        for row in found:
            memory = Memory.from_json(row)
            facts = (f"#{memory.id}", memory.kind.replace("_", " "), memory.project or "every project")
            words = one_line(memory.full_text.partition("\n")[0], 200)
            self.hits.addItem(f"{words}\n{' · '.join(facts)}")
        self.hits.setCurrentRow(0)
        self.note.setText("Enter opens it in the viewer." if found else "Nothing matches.")

    def _move(self, by: int) -> None:
        self.hits.setCurrentRow(max(0, min(self.hits.currentRow() + by, self.hits.count() - 1)))

    def _open(self) -> None:
        if self._found:
            chosen = self._found[self.hits.currentRow()]
            self._view(f"/memory/{chosen['id']}", chosen["project"])


class SaveWindow(_Window):
    def __init__(self, remote: Remote, worker: Worker, saved: Callable[[], None]) -> None:
        super().__init__("Save to sayonce", remote, worker)
        self._saved = saved
        self.text = QPlainTextEdit()
        self.text.setPlaceholderText("What should every agent know?")
        self.text.setTabChangesFocus(True)
        self.place = QComboBox()
        self.button = QPushButton("Save")
        self.button.clicked.connect(self._save)
        QShortcut(QKeySequence("Ctrl+Return"), self).activated.connect(self.button.click)
        foot = QHBoxLayout()
        foot.addWidget(QLabel("Holds in"))
        foot.addWidget(self.place, 1)
        foot.addWidget(self.button)
        self._column.addWidget(self.text)
        self._column.addLayout(foot)
        self._column.addWidget(self.note)
        self.resize(460, 220)

    def present(self) -> None:
        super().present()
        self.text.setFocus()
        self.note.setText("Its wording decides whether it is a rule, a decision or a note.")
        self.button.setEnabled(False)  # Until there is a project to choose, it would go to all of them.
        self._worker.run(self._remote.projects, self._offer, self.note.setText)

    def _offer(self, projects: list[str]) -> None:
        self.place.clear()
        for name in projects:
            self.place.addItem(name, name)
        self.place.addItem("Every project", None)
        self.button.setEnabled(True)

    def _save(self) -> None:
        text, project = self.text.toPlainText(), self.place.currentData()
        self.button.setEnabled(False)
        self._worker.run(lambda: self._remote.save(text, project), self._confirm, self._say)

    def _confirm(self, stored: Json) -> None:
        self.text.clear()
        if stored["outcome"] == "forgotten":
            self._say("Not saved: this was forgotten a moment ago.")
        elif stored["status"] in ("candidate", "quarantined"):
            self._say(f"#{stored['id']} waits for review.")
        else:
            verb = "Already known" if stored["outcome"] in ("repeated", "unchanged") else "Saved"
            self._say(f"{verb} as {stored['kind']} #{stored['id']}.")
        self._saved()

    def _say(self, message: str) -> None:
        self.note.setText(message)
        self.button.setEnabled(True)
