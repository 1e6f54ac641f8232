"""Ask the user's own Claude Code or Codex, with no hook, no MCP server and no saved session."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from sayonce.errors import ModelError, ModelRefusedError, ModelTimeoutError
from sayonce.llm.base import Model
from sayonce.model import Completion, Json
from sayonce.strings import one_line

_CLAUDE_ARGUMENTS = (
    "-p",
    "--safe-mode",
    "--no-session-persistence",
    "--tools",
    "",
    "--output-format",
    "json",
)
_CLAUDE_VARIABLES = {"CLAUDE_CODE_MAX_RETRIES": "0", "MAX_THINKING_TOKENS": "0"}
_INPUT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
_CODEX_ARGUMENTS = ("exec", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only", "--json")
_CODEX_FEATURES_OFF = (
    *("hooks", "plugins", "apps", "memories", "goals", "multi_agent", "tool_suggest", "sleep_tool"),
    *("shell_tool", "unified_exec", "shell_snapshot", "code_mode_host", "browser_use", "computer_use"),
    *("view_image", "image_generation", "daemon_auto_start", "unbounded_connection_retries"),
    "incremental_tools",  # With no tools, it would send the instructions twice.
)
_CODEX_SETTINGS = (
    'web_search="disabled"',
    "notify=[]",
    "agents.enabled=false",
    "tools.experimental_request_user_input.enabled=false",
    "tools.update_plan.enabled=false",
    "skills.include_instructions=false",
    "include_permissions_instructions=false",
    "include_collaboration_mode_instructions=false",
    "include_environment_context=false",
)
# No setting removes the tools that a model's entry in the catalog asks for.
_NO_TOOLS: Json = {
    "tool_mode": None,
    "apply_patch_tool_type": None,
    "experimental_supported_tools": [],
    "supports_search_tool": False,
}
# The daemon may have been started by a hook, and must not pass for a part of that session.
_OF_A_SESSION = (
    *("CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_PROJECT_DIR"),
    "CODEX_THREAD_ID",
)


def ask_claude_code(model: Model, instructions: str, material: str) -> Completion:
    arguments = [*_CLAUDE_ARGUMENTS, "--model", model.name or "haiku", "--system-prompt", instructions]
    env = _CLAUDE_VARIABLES | {"CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(model.max_tokens)}
    done = _run("claude", arguments, model.timeout, material, env)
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


def ask_codex(model: Model, instructions: str, material: str) -> Completion:
    try:
        with tempfile.TemporaryDirectory(prefix="sayonce-") as folder:
            options = _codex_options(model, Path(folder), instructions)
            done = _run("codex", [*_CODEX_ARGUMENTS, *options, "-"], model.timeout, material)
        rows = [json.loads(line) for line in done.stdout.split("\n") if line.startswith("{")]
        if done.returncode:
            said = rows[-1]["error"]["message"] if rows else done.stderr
            raise ModelRefusedError(f"Codex failed: {one_line(said, 200)} Check its login and its limits.")
        texts = [row["item"]["text"] for row in rows if row.get("item", {}).get("type") == "agent_message"]
        usage = rows[-1]["usage"]
        return Completion(texts[-1] if texts else "", int(usage["input_tokens"]), int(usage["output_tokens"]))
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise ModelRefusedError("Codex's output was not understood. Update it, and sayonce.") from error


def _codex_options(model: Model, folder: Path, instructions: str) -> list[str]:
    """Keep the user's login, provider and model, and turn off all else."""
    features = {line.partition(" ")[0] for line in _codex_output(model, "features", "list").splitlines()}
    off = [option for name in _CODEX_FEATURES_OFF if name in features for option in ("--disable", name)]
    servers = json.loads(_codex_output(model, "mcp", "list", "--json", *off))
    disabled = ",".join(f"{_toml(server['name'])}={{enabled=false}}" for server in servers)
    catalog = [entry | _NO_TOOLS for entry in json.loads(_codex_output(model, "debug", "models"))["models"]]
    (folder / "models.json").write_text(json.dumps({"models": catalog}), "utf-8")
    (folder / "instructions.md").write_text(instructions, "utf-8")
    settings = [
        *_CODEX_SETTINGS,
        f"mcp_servers={{{disabled}}}",
        f"model_catalog_json={_toml(folder / 'models.json')}",
        f"model_instructions_file={_toml(folder / 'instructions.md')}",
    ]
    chosen = ["--model", model.name] if model.name else []
    return [*off, *chosen, *(option for setting in settings for option in ("--config", setting))]


def _codex_output(model: Model, *arguments: str) -> str:
    done = _run("codex", arguments, model.timeout)
    if done.returncode:
        raise ModelRefusedError(f"Codex failed: {one_line(done.stderr, 200)} It may need an update.")
    return done.stdout


def _toml(text: object) -> str:
    return json.dumps(str(text), ensure_ascii=False)


def _run(
    name: str, arguments: Sequence[str], timeout: float, stdin: str = "", env: Mapping[str, str] = {}
) -> subprocess.CompletedProcess[str]:
    """Return the finished process. A hook of ours that it fires after all does nothing."""
    program = shutil.which(name)
    if program is None:
        raise ModelError(
            f"`{name}` is not on the daemon's PATH. Run `sayonce stop`, then `sayonce start -d`."
        )
    inherited = {key: value for key, value in os.environ.items() if key not in _OF_A_SESSION}
    try:
        with (
            tempfile.TemporaryDirectory(prefix="sayonce-", ignore_cleanup_errors=True) as nowhere,
            subprocess.Popen(
                [program, *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=nowhere,
                env={**inherited, **env, "SAYONCE_DISABLED": "1"},
                encoding="utf-8",
                errors="replace",
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            ) as process,
        ):
            try:
                stdout, stderr = process.communicate(stdin, timeout)
            except subprocess.TimeoutExpired as error:
                if sys.platform == "win32":
                    process.kill()
                else:  # The whole group: npm's launcher starts the real program as its child.
                    os.killpg(process.pid, signal.SIGKILL)
                raise ModelTimeoutError(f"`{name}` gave no answer in {timeout:.0f} seconds.") from error
    except OSError as error:
        raise ModelError(f"{program} cannot be run ({error.strerror}).") from error
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)
