"""The Anthropic API, and any server that speaks OpenAI's chat completions, such as Ollama."""

from urllib.parse import urlsplit

import httpx2

from sayonce.config import CompressSettings
from sayonce.errors import ModelError, ModelRefusedError
from sayonce.model import Completion, Json, one_line

_TIMEOUT = 120.0
_MAX_OUTPUT_TOKENS = 1_000
_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_ODD_SHAPE = (KeyError, IndexError, TypeError, ValueError, AttributeError)


def ask_anthropic(settings: CompressSettings, instructions: str, material: str) -> Completion:
    if not (settings.api_key or settings.url):
        raise ModelRefusedError("The Anthropic API needs a key. Set compress.api_key.")
    body = {
        "model": settings.model or "claude-haiku-4-5",
        "system": instructions,
        "messages": [{"role": "user", "content": material}],
    }
    headers = {"x-api-key": settings.api_key, "anthropic-version": "2023-06-01"}
    response = _post(settings.url or "https://api.anthropic.com", "/messages", headers, body)
    try:
        answer = response.json()
        text = "".join(block["text"] for block in answer["content"] if block["type"] == "text")
        return _completion(text, answer, "input_tokens", "output_tokens")
    except _ODD_SHAPE as error:
        raise _not_understood("Anthropic's") from error


def ask_openai(settings: CompressSettings, instructions: str, material: str) -> Completion:
    if not (settings.url and settings.model):
        raise ModelRefusedError(
            "Set compress.model and compress.url. For Ollama the URL is http://127.0.0.1:11434/v1."
        )
    messages = [{"role": "system", "content": instructions}, {"role": "user", "content": material}]
    headers = {"Authorization": f"Bearer {settings.api_key}"} if settings.api_key else {}
    response = _post(
        settings.url, "/chat/completions", headers, {"model": settings.model, "messages": messages}
    )
    try:
        answer = response.json()
        text = answer["choices"][0]["message"]["content"] or ""
        return _completion(str(text), answer, "prompt_tokens", "completion_tokens")
    except _ODD_SHAPE as error:
        raise _not_understood("OpenAI's") from error


def _post(base: str, route: str, headers: dict[str, str], body: Json) -> httpx2.Response:
    try:
        address = urlsplit(base := base.rstrip("/").removesuffix(route))
        versioned = base if address.path and (route != "/messages" or base.endswith("/v1")) else f"{base}/v1"
        # OpenAI's own newer models refuse the name that every compatible server knows.
        limit = "max_completion_tokens" if address.hostname == "api.openai.com" else "max_tokens"
        response = httpx2.post(
            versioned + route,
            headers=headers,
            json=body | {limit: _MAX_OUTPUT_TOKENS},
            timeout=_TIMEOUT,
            trust_env=address.hostname not in _LOOPBACK,  # A local model's input goes through no proxy.
        )
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
        cause = type(error).__name__  # Its text may quote a header, and so the key.
        raise ModelError(f"The model's server gave no answer ({cause}). Check compress.url.") from error
    if response.is_success:
        return response
    said = response.text
    for secret in filter(
        None, (headers.get("x-api-key"), headers.get("Authorization", "")[len("Bearer ") :])
    ):
        said = said.replace(secret, "…")
    problem = f"The model's server answered {response.status_code}: {one_line(said, 200)}"
    if response.is_client_error:
        raise ModelRefusedError(f"{problem} Check its quota, compress.api_key and compress.model.")
    raise ModelError(problem)


def _completion(text: str, answer: Json, read: str, written: str) -> Completion:
    usage = answer.get("usage") or {}
    return Completion(text, int(usage.get(read) or 0), int(usage.get(written) or 0))


def _not_understood(api: str) -> ModelError:
    return ModelRefusedError(f"The model's server does not answer as {api} API does. Check compress.url.")
