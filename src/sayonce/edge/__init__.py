"""What an agent starts and waits for: the hook and the MCP bridge. Standard library only."""

VERSION = "0.2.0"


def version_order(version: str) -> list[int]:
    return [int(part) if part.isdecimal() else -1 for part in version.split(".")]
