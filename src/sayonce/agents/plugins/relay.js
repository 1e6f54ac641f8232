// Written by `sayonce install`, which also replaces it. `sayonce uninstall` removes it.
import { spawnSync } from "node:child_process";

const [PROGRAM, ...ARGUMENTS] = HOOK_ARGUMENTS;

// Hands one event to sayonce and returns its answer. It waits, so that events keep their order and
// the last one is sent before a one-off run exits. Whatever goes wrong, the answer is just empty.
function relay(event, fields) {
  try {
    const input = JSON.stringify({ hook_event_name: event, ...fields });
    const options = { input, encoding: "utf8", timeout: 5000, windowsHide: true };
    const output = JSON.parse(spawnSync(PROGRAM, ARGUMENTS, options).stdout);
    const { additionalContext, permissionDecisionReason } = output.hookSpecificOutput ?? {};
    return { context: additionalContext, denial: permissionDecisionReason, notice: output.systemMessage };
  } catch {
    return {};
  }
}

function joined(texts) {
  return texts.filter(Boolean).join("\n\n");
}

function textOf(content) {
  if (!Array.isArray(content)) return content;
  return joined(content.map((part) => part.type === "text" && !part.synthetic && part.text));
}
