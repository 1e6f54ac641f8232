"""The way in from other tools and files, and the way out."""

from sayonce.importers.formats import import_path
from sayonce.importers.report import Report

__all__ = ["Report", "import_path"]
