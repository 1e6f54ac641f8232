"""Push a little, at the right moment. When nothing fits, say nothing."""

from sayonce.memory.deliver.briefing import Briefing, brief
from sayonce.memory.deliver.responder import Responder

__all__ = ["Briefing", "Responder", "brief"]
