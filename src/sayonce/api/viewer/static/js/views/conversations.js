// The conversations of a project, the latest first.

import { get, newestOnly } from "../api.js";
import { h } from "../dom.js";
import { badge, empty, heading, meta, pagedList, when } from "../parts.js";
import { link, project } from "../router.js";
import { agentName, counted } from "../words.js";

export const titleOf = (conversation) => conversation.title || "A conversation without a prompt";

export function about({ agent, last_at: time, branch, kinds, standing, project: place }) {
  return meta(
    h("b", agentName(agent)),
    when(time),
    place !== project() && place,
    branch && h("code", branch),
    kinds.prompt && counted(kinds.prompt, "prompt"),
    kinds.observation && counted(kinds.observation, "observation"),
    kinds.fix && badge(counted(kinds.fix, "fix", "fixes"), "good"),
    standing && badge(counted(standing, "rule"), "accent"),
  );
}

const row = (one) =>
  h(
    "a.row",
    { href: link("conversation", { session: one.session }), "data-key": one.session, "data-stop": "" },
    h(".gist", titleOf(one)),
    about(one),
  );

export default function conversations() {
  const advice = "They appear as you work with a wired agent. `sayonce backfill` reads the earlier ones.";
  const list = pagedList(row, empty("No conversations yet", advice), () => refresh());
  const refresh = newestOnly(() => get("/internal/conversations", { project: project(), limit: list.limit }), list.draw);
  const top = heading("Conversations", "What happened in each, and what was remembered from it.");
  return { title: "Conversations", node: h(".stack", top, list.node), refresh };
}
