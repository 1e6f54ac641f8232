"""The few calls of `os` that every hook makes. Importing `os` itself would add a sixth to a hook's time."""

import sys

__all__ = ["SEP", "exists", "getcwd", "urandom", "variable"]

if sys.platform == "win32":
    from os import F_OK, access, environ, getcwd, urandom

    SEP = "\\"

    def variable(name: str) -> str:
        return environ.get(name, "")

else:
    from posix import F_OK, access, environ, getcwd, urandom

    SEP = "/"

    def variable(name: str) -> str:
        return environ.get(name.encode(), b"").decode(sys.getfilesystemencoding(), "surrogateescape")


def exists(path: str) -> bool:
    return access(path, F_OK)
