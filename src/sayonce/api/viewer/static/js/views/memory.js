// One memory: its text, where it came from, its history, and its neighbours in time.

import { actionsOn } from "../actions.js";
import { get, newestOnly } from "../api.js";
import { fill, h } from "../dom.js";
import { button, facts, kind, marks, memoryList, memoryRow, meta, section, voice } from "../parts.js";
import { link, project } from "../router.js";
import { STANDING, agentName, capital, cut, exact, times, titled, whose } from "../words.js";
import { eventNode } from "./events.js";

// Each keeps the focus that the other had.
const OPPOSITES = { unpin: "pin", relax: "enforce", local: "global", unshare: "share" };

function top(memory) {
  const [first, ...rest] = titled(memory).split("\n");
  const isTitle = first.length <= 300;
  const body = (isTitle ? rest : [first, ...rest]).join("\n").trim();
  const actions = Object.entries(actionsOn(memory));
  return h(
    ".stack.tight",
    meta(kind(memory.kind), `#${memory.id}`, marks(memory)),
    h(`h1.statement.${voice(memory)}`, isTitle ? first : memory.details?.curated ? cut(first, 100) : memory.title),
    body && h(".text", body),
    memory.stale && h(".notice", h("p", capital(memory.stale))),
    h(".actions", actions.map(([name, { label, hint, run }]) => button(label, run, name, { title: hint, "data-key": OPPOSITES[name] ?? name }))),
  );
}

function about(memory) {
  const { details, files } = memory;
  const file = (path) => h("a", { href: link("graph", { entity: path }) }, h("code", path));
  const effect = (cue) => (memory.enforced && cue.forbids ? (cue.asks ? "asks" : "refuses") : "reminds");
  const cues = (wanted) => memory.cues.flatMap((cue) => (effect(cue) === wanted ? [cue.text] : [])).join("; ");
  return facts([
    ["Source", whose(memory)],
    ["Also in", memory.also_in?.join(", ")],
    ["When", exact(memory.time)],
    ["Said", STANDING.includes(memory.kind) && memory.origin === "user" && times(memory.repeats + 1)],
    ["Last said", memory.repeated_at && exact(memory.repeated_at)],
    ["Delivered", memory.delivered ? times(memory.delivered) : !details.file && "not yet"],
    ["Held until", memory.valid_until && exact(memory.valid_until)],
    ["Ended", details.retired && String(details.retired)],
    ["Held back", details.suspicion && String(details.suspicion)],
    ["After", details.tried && `the agent ${details.tried}`],
    ["Read as", details.reading && String(details.reading)],
    ["Only for", memory.details.paths?.join(", ")],
    ["Refuses", cues("refuses")],
    ["Asks you before", cues("asks")],
    ["Checks for", memory.steps.join("; ")],
    ["Comes up at", cues("reminds")],
    ["Project", memory.project],
    ["Agent", memory.agent && agentName(memory.agent)],
    [memory.kind === "commit" ? "Commit" : "Reference", memory.ref && h("code", memory.ref.slice(0, 40))],
    ["Tags", memory.tags.join(", ")],
    ["Files", files.length > 0 && [files.slice(0, 12).map(file), files.length > 12 && `and ${files.length - 12} more`]],
  ]);
}

function source({ id, events, session }) {
  const way = session && h("a", { href: link("session", { session, at: id }) }, "Open the session");
  const nodes = events.map((event) => eventNode(event, events.length <= 2));
  return events.length > 0 && section("Where it came from", way, h(".events", nodes));
}

function history({ history, reviews }) {
  const ruling = (review) =>
    h(
      ".row",
      h(".gist", capital(review.evidence || review.kind)),
      meta(capital(review.kind), review.action ? `settled: ${review.action}` : "waits for review", review.reason),
    );
  return [
    history.length > 0 && section("Other versions", null, memoryList(history)),
    reviews.length > 0 && section("Reviews", null, h(".card.rows", reviews.map(ruling))),
  ];
}

function draw([memory, { results }]) {
  const around = results.map((other) => memoryRow(other, other.id === memory.id ? "here" : ""));
  return h(
    ".columns.aside",
    h(".stack", top(memory), source(memory), history(memory), around.length > 1 && section("Before and after", null, h(".card.rows.feed", around))),
    h("aside.card.padded", about(memory)),
  );
}

export default function memory({ argument }) {
  const node = h("div");
  const id = encodeURIComponent(argument || "0");
  return {
    title: `#${argument}`,
    node,
    refresh: newestOnly(
      () => Promise.all([get(`/memories/${id}`), get("/timeline", { id, project: project(), before: 3, after: 3 })]),
      (data) => fill(node, data, draw),
    ),
  };
}
