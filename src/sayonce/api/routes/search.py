"""Similar memories, and the evaluation of search."""

from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import JSONResponse
from pydantic import Field

from sayonce.api.routes.reading import results
from sayonce.api.routes.writing import Body
from sayonce.api.scope import AnyProject, TheCaller, TheContext, Where
from sayonce.edge.trim import TEXT_LIMIT
from sayonce.memory.queries import search
from sayonce.memory.queries.evaluation import Question, evaluate
from sayonce.model import Json

router = APIRouter(tags=["read"])


class Evaluation(Body, str_max_length=TEXT_LIMIT):
    questions: list[Question] = Field(max_length=200)


@router.get("/similar")
def similar(
    ctx: TheContext,
    where: Where,
    q: Annotated[str, Query(max_length=search.MAX_QUERY)] = "",
    limit: Annotated[int, Query(ge=1, le=200)] = 5,
) -> JSONResponse:
    """The memories nearest in meaning to a text, nearest first."""
    with ctx.scheduler.foreground():
        return results(search.similar(ctx, q, where, limit))


@router.post("/internal/eval", include_in_schema=False)
def score_search(ctx: TheContext, caller: TheCaller, project: AnyProject, body: Evaluation) -> Json:
    """Recall@5, recall@20 and reciprocal rank for each question, fused and by each retriever alone."""
    return {"per_query": [evaluate(ctx, question, project, caller) for question in body.questions]}
