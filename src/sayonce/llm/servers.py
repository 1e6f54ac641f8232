"""The Anthropic API, and any server that speaks OpenAI's chat completions, such as Ollama."""

import json
from urllib.parse import urlsplit

from sayonce.errors import ModelError, ModelRefusedError, ModelTimeoutError, UnavailableError
from sayonce.http import client_for, guard_key
from sayonce.llm.base import Model
from sayonce.model import DAY, Completion, Json
from sayonce.strings import one_line

_ODD_SHAPE = (KeyError, IndexError, TypeError, ValueError, AttributeError)
# Every compatible server knows the old name. OpenAI's reasoning models, also on Azure, refuse it.
_OLD_LIMIT, _NEW_LIMIT = "max_tokens", "max_completion_tokens"
_takes_new_limit: set[tuple[str, str]] = set()  # By URL and model.


def ask_anthropic(model: Model, instructions: str, material: str) -> Completion:
    if not (model.api_key or model.url):
        raise ModelRefusedError(f"The Anthropic API needs a key. Set {model.section}.api_key.")
    body = {
        "model": model.name or "claude-haiku-4-5",
        "system": instructions,
        "messages": [{"role": "user", "content": material}],
    }
    headers = {"x-api-key": model.api_key, "anthropic-version": "2023-06-01"}
    response = _post(model, model.url or "https://api.anthropic.com", "/messages", headers, body)
    try:
        answer = json.loads(response)
        text = "".join(block["text"] for block in answer["content"] if block["type"] == "text")
        cut_short = answer.get("stop_reason") == "max_tokens"
        return _completion(text, answer, "input_tokens", "output_tokens", cut_short=cut_short)
    except _ODD_SHAPE as error:
        raise _not_understood(model, "Anthropic's") from error


def ask_openai(model: Model, instructions: str, material: str) -> Completion:
    if not (model.url and model.name):
        raise ModelRefusedError(
            f"Set {model.section}.model and {model.section}.url. For Ollama the URL is http://127.0.0.1:11434/v1."
        )
    messages = [{"role": "system", "content": instructions}, {"role": "user", "content": material}]
    headers = {"Authorization": f"Bearer {model.api_key}"} if model.api_key else {}
    response = _post(
        model, model.url, "/chat/completions", headers, {"model": model.name, "messages": messages}
    )
    try:
        answer = json.loads(response)
        choice = answer["choices"][0]
        text = choice["message"].get("content") or choice["message"].get("refusal") or ""
        cut_short = choice.get("finish_reason") == "length"
        return _completion(str(text), answer, "prompt_tokens", "completion_tokens", cut_short=cut_short)
    except _ODD_SHAPE as error:
        raise _not_understood(model, "OpenAI's") from error


def _post(model: Model, base: str, route: str, headers: dict[str, str], body: Json) -> bytes:
    import httpx2  # Megabytes that most daemons never need.

    try:
        guard_key(base, model.api_key, model.section, allow_http=model.allow_http)
        address = urlsplit(base := base.rstrip("/").removesuffix(route))
        versioned = base if address.path and (route != "/messages" or base.endswith("/v1")) else f"{base}/v1"
        limit = _NEW_LIMIT if (model.url, model.name) in _takes_new_limit else _OLD_LIMIT
        with client_for(base, model.timeout) as client:
            response = client.post(versioned + route, headers=headers, json=body | {limit: model.max_tokens})
    except UnavailableError as error:
        raise ModelRefusedError(str(error)) from error
    except httpx2.ReadTimeout as error:
        raise ModelTimeoutError(
            f"The model's server gave no answer in {model.timeout:.0f} seconds."
        ) from error
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
        cause = type(error).__name__  # Its text may quote a header, and so the key.
        raise ModelError(
            f"The model's server gave no answer ({cause}). Check {model.section}.url."
        ) from error
    if response.is_success:
        return response.content
    if response.status_code == 400 and limit == _OLD_LIMIT and f"Use '{_NEW_LIMIT}'" in response.text:
        _takes_new_limit.add((model.url, model.name))
        return _post(model, base, route, headers, body)
    said = response.text.replace(model.api_key, "…") if model.api_key else response.text
    problem = f"The model's server answered {response.status_code}: {one_line(said, 200)}"
    wait = response.headers.get("Retry-After")  # A rate limit has it, and a spent quota does not.
    if response.status_code == 404:
        raise ModelRefusedError(
            f"{problem} Set {model.section}.model to one that it offers, or check {model.section}.url."
        )
    if response.is_client_error and response.status_code != 408 and wait is None:
        raise ModelRefusedError(
            f"{problem} Check its quota, {model.section}.api_key and {model.section}.model."
        )
    raise ModelError(problem, min(float(wait), DAY) if wait and wait.isdecimal() else 0.0)


def _completion(text: str, answer: Json, read: str, written: str, *, cut_short: bool) -> Completion:
    usage = answer.get("usage") or {}
    return Completion(text, int(usage.get(read) or 0), int(usage.get(written) or 0), cut_short)


def _not_understood(model: Model, api: str) -> ModelError:
    return ModelRefusedError(
        f"The model's server does not answer as {api} API does. Check {model.section}.url."
    )
