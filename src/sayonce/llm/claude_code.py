"""The user's own Claude Code, run so that it fires no hook, starts no server and leaves no transcript."""

import json
import os
import shutil
import subprocess
import tempfile

from sayonce.config import CompressSettings
from sayonce.errors import ModelError, ModelRefusedError
from sayonce.model import Completion, one_line

_TIMEOUT = 120.0
_ALONE = ("-p", "--safe-mode", "--no-session-persistence", "--tools", "", "--output-format", "json")
_QUIET = {
    "SAYONCE_DISABLED": "1",  # Should a hook of ours run after all, it does nothing.
    "CLAUDE_CODE_MAX_RETRIES": "0",
    "CLAUDE_CODE_MAX_OUTPUT_TOKENS": "2000",
    "MAX_THINKING_TOKENS": "0",
}
# The daemon may have been started by a hook, and must not pass for a part of that conversation.
_OF_A_CONVERSATION = ("CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_PROJECT_DIR")
_INPUT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


def ask(settings: CompressSettings, instructions: str, material: str) -> Completion:
    program = shutil.which("claude")
    if program is None:
        raise ModelError("`claude` is not on the daemon's PATH. Run `sayonce stop`, then `sayonce start -d`.")
    command = [program, *_ALONE, "--model", settings.model or "haiku", "--system-prompt", instructions]
    environment = {name: value for name, value in os.environ.items() if name not in _OF_A_CONVERSATION}
    try:
        with tempfile.TemporaryDirectory(prefix="sayonce-") as nowhere:
            done = subprocess.run(
                command,
                input=material,
                cwd=nowhere,
                env=environment | _QUIET,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_TIMEOUT,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
    except subprocess.TimeoutExpired as error:
        raise ModelError(f"Claude Code gave no answer in {_TIMEOUT:.0f} seconds.") from error
    except OSError as error:
        raise ModelError(f"{program} cannot be run ({error.strerror}).") from error
    try:
        answer = json.loads(done.stdout)
        answer = answer[-1] if isinstance(answer, list) else answer  # With `verbose` set, every message.
        text, usage = str(answer["result"]), answer["usage"]
        completion = Completion(
            text, sum(int(usage.get(name) or 0) for name in _INPUT_COUNTS), int(usage["output_tokens"])
        )
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        said = one_line(done.stderr or done.stdout, 200)
        raise ModelRefusedError(f"Claude Code failed: {said} It may need an update.") from error
    if answer.get("is_error"):
        raise ModelRefusedError(f"Claude Code failed: {one_line(text, 200)} Check its login and its limits.")
    return completion
