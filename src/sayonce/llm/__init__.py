"""Ask a language model one question, with no tools and no history. Used only if the user turns it on."""

from sayonce.config import CompressSettings
from sayonce.llm import claude_code, servers
from sayonce.model import Completion

_PROVIDERS = {
    "claude-code": claude_code.ask,
    "anthropic": servers.ask_anthropic,
    "openai": servers.ask_openai,
}


def ask(settings: CompressSettings, instructions: str, material: str) -> Completion:
    """Raises ModelError. It never retries: each request counts against the user's cap."""
    return _PROVIDERS[settings.provider](settings, instructions, material)
