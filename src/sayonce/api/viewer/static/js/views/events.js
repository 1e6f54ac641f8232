// One captured event, as it was stored.

import { h } from "../dom.js";
import { markdown } from "../markdown.js";
import { badge, meta } from "../parts.js";
import { agentName, clock, cut, exact } from "../words.js";

const FOLDED = 700;
const MOMENTS = {
  start: "The session began",
  end: "The session ended",
  compact: "The context was compacted",
  interrupt: "You interrupted",
};

const at = ({ time }) => h("time", { datetime: time, title: exact(time) }, clock(time));

function diff(text) {
  const tone = { "+": "added", "-": "removed" };
  return h("pre", text.split("\n").map((line) => h(`span.${tone[line[0]] ?? ""}`, `${line}\n`)));
}

/** Its content is built when it is opened: a long session holds megabytes of output. */
function folded(look, summary, content, open) {
  const details = h(`details.${look}`, { open }, h("summary", summary));
  const build = () => details.children.length === 1 && details.append(...content().filter(Boolean));
  if (open) build();
  details.addEventListener("toggle", build);
  return details;
}

function call({ tool, text }, open) {
  const subject = tool.action === "run" ? tool.command : tool.files.join(", ") || tool.command;
  if ((tool.action === "plan" || tool.name === "ExitPlanMode") && (subject || text)) return folded("call", [h("b", "Plan"), h("code", cut(subject || text, 300))], () => [h(".markdown", markdown(subject || text))], open);
  const summary = [
    h("b", tool.name),
    h("code", cut(subject, 300)),
    tool.rejected ? badge("Refused", "warn") : tool.failed && badge("Failed", "bad"),
  ];
  const content = () => [
    subject.length > 60 && h("pre.input", subject),
    tool.diff && diff(tool.diff),
    (text || !tool.diff) && h("pre", text || "No output was kept."),
  ];
  return folded("call", summary, content, open);
}

function speech(event) {
  const typist = event.speaker === "User" ? "You" : event.speaker;
  const speakers = { prompt: typist, commit: "Commit", file: "Files" };
  const speaker = speakers[event.kind] ?? agentName(event.agent ?? "agent");
  const drawn = (text) => (event.kind === "reply" ? markdown(text) : [text]);
  const words = h(event.kind === "reply" ? ".markdown" : ".text", drawn(cut(event.text, FOLDED)));
  const unfold = ({ target }) => {
    words.replaceChildren(...drawn(event.text));
    target.remove();
  };
  const more = event.text.length > FOLDED && h("button.link", { onclick: unfold }, "Show all");
  return h(`.speech.is-${event.kind}`, meta(h("b", speaker), at(event)), words, more);
}

export function eventNode(event, open = false) {
  if (event.tool) return call(event, open);
  return event.kind in MOMENTS ? h(".moment", MOMENTS[event.kind], " · ", at(event)) : speech(event);
}
