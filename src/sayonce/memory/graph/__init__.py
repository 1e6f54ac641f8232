"""What the memories say about the things that they name."""

from sayonce.memory.core import Core
from sayonce.model import Filter, Json


def neighbourhood(core: Core, entity: str, where: Filter) -> Json:
    return {"found": False, "entity": entity, "message": f"No memory mentions {entity}."}


def entities(core: Core, where: Filter, limit: int) -> list[Json]:
    return []


def describe(neighbourhood: Json) -> str:
    return str(neighbourhood["message"])
