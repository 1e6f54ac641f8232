"""Wire agents to sayonce and unwire them, leaving all else in their settings as it was."""

from sayonce.install.status import wiring_status

__all__ = ["wiring_status"]
