"""The way in from other tools and files, and the way out."""

from sayonce.importers.export import export_lines
from sayonce.importers.formats import import_path
from sayonce.importers.report import Report

__all__ = ["Report", "export_lines", "import_path"]
