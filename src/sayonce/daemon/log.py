"""The daemon's log: three files of a megabyte, redacted like everything else."""

import logging
import logging.handlers
from pathlib import Path

from sayonce.edge import paths, web
from sayonce.edge.redact import redact

FILE_BYTES = 1 << 20


class _Redacting(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record)[:20_000])


def start(home: Path, *, echo: bool) -> None:
    paths.private_folder(str(home), paths.LOGS)
    handlers: list[logging.Handler] = [
        logging.handlers.RotatingFileHandler(
            web.log_of(str(home)), maxBytes=FILE_BYTES, backupCount=2, encoding="utf-8", delay=True
        )
    ]
    if echo:
        handlers.append(logging.StreamHandler())
    for handler in handlers:
        handler.setFormatter(_Redacting("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    logging.raiseExceptions = False  # A full disk is reported elsewhere.
    # Libraries log their requests at INFO, and a request holds the user's words.
    logging.basicConfig(handlers=handlers, level=logging.WARNING, force=True)
    logging.getLogger("sayonce").setLevel(logging.INFO)
    logging.captureWarnings(True)
