// By session id. OpenClaw may register a plugin more than once in a process.
const sessions = new Map();

function send(event, ctx, fields) {
  const cwd = ctx.workspaceDir ?? sessions.get(ctx.sessionId)?.cwd;
  return cwd ? relay(event, { session_id: ctx.sessionId, cwd, ...fields }) : {};
}

// Anyone in a chat can write to OpenClaw. Only its owner's turns may add to the memory or be shown it.
function isOwners(ctx, config) {
  const owners = (config?.commands?.ownerAllowFrom ?? []).map(String);
  return !ctx.senderId || owners.includes(ctx.senderId) || owners.includes(`${ctx.channel}:${ctx.senderId}`);
}

function isTyped(ctx) {
  return (ctx.trigger ?? "user") === "user" && (ctx.inputProvenance?.kind ?? "external_user") === "external_user";
}

function call(event) {
  return { tool_name: event.toolName, tool_use_id: event.toolCallId, tool_input: event.params };
}

function beforePrompt(event, ctx, config) {
  if (!isOwners(ctx, config)) return void sessions.delete(ctx.sessionId);
  const state = sessions.get(ctx.sessionId) ?? { cwd: ctx.workspaceDir, source: "startup" };
  sessions.set(ctx.sessionId, state);
  if (state.source) state.briefing = send("SessionStart", ctx, { source: state.source }).context;
  if (!ctx.runId || state.run !== ctx.runId) { // A retry builds the same prompt again.
    const prompt = event.currentUserMessage ?? event.prompt;
    state.recalled = isTyped(ctx) ? send("UserPromptSubmit", ctx, { prompt }).context : undefined;
  }
  Object.assign(state, { source: undefined, run: ctx.runId });
  return { appendSystemContext: state.briefing, prependContext: state.recalled };
}

export default {
  id: "sayonce",
  name: "sayonce",
  register(api) {
    api.on("before_prompt_build", (event, ctx) => beforePrompt(event, ctx, api.config));

    api.on("before_tool_call", (event, ctx) => {
      const { denial } = send("PreToolUse", ctx, call(event));
      return denial ? { block: true, blockReason: denial } : undefined;
    });

    api.on("after_tool_call", (event, ctx) => {
      const response = { output: textOf(event.result?.content), exit_code: event.result?.details?.exitCode };
      send("PostToolUse", ctx, { ...call(event), error: event.error, tool_response: response });
    });

    api.on("agent_end", (event, ctx) => {
      const last = event.messages.at(-1);
      if (!sessions.has(ctx.sessionId) || !isTyped(ctx) || last?.role !== "assistant") return;
      send("Stop", ctx, { last_assistant_message: textOf(last.content) });
    });

    api.on("after_compaction", (event, ctx) => {
      if (sessions.has(ctx.sessionId)) sessions.get(ctx.sessionId).source = "compact";
    });

    api.on("session_end", (event) => {
      send("SessionEnd", event);
      sessions.delete(event.sessionId);
    });
  },
};
