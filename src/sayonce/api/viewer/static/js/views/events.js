// One captured event, as it was stored.

import { h } from "../dom.js";
import { badge, meta } from "../parts.js";
import { agentName, clock, exact } from "../words.js";

const FOLDED = 700;
const MOMENTS = {
  start: "The conversation began",
  end: "The conversation ended",
  compact: "The context was compacted",
  interrupt: "You interrupted",
};

const at = ({ time }) => h("time", { datetime: time, title: exact(time) }, clock(time));

function diff(text) {
  const tone = { "+": "added", "-": "removed" };
  return h("pre", text.split("\n").map((line) => h(`span.${tone[line[0]] ?? ""}`, `${line}\n`)));
}

/** Its content is built when it is opened: a long conversation holds megabytes of output. */
function folded(look, summary, content, open) {
  const details = h(`details.${look}`, { open }, h("summary", summary));
  const build = () => details.children.length === 1 && details.append(...content().filter(Boolean));
  if (open) build();
  details.addEventListener("toggle", build);
  return details;
}

function call({ tool, text }, open) {
  const subject = tool.action === "run" ? tool.command : tool.files.join(", ") || tool.command;
  const summary = [
    h("b", tool.name),
    h("code", subject.slice(0, 300)),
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
  const speakers = { prompt: "You", commit: "Commit", file: "Files" };
  const speaker = speakers[event.kind] ?? agentName(event.agent ?? "agent");
  const words = h(".text", event.text.slice(0, FOLDED));
  const unfold = ({ target }) => {
    words.textContent = event.text;
    target.remove();
  };
  const more = event.text.length > FOLDED && h("button.link", { onclick: unfold }, "Show all");
  return h(`.speech.is-${event.kind}`, meta(h("b", speaker), at(event)), words, more);
}

export function eventNode(event, open = false) {
  if (event.tool) return call(event, open);
  return event.kind in MOMENTS ? h(".moment", MOMENTS[event.kind], " · ", at(event)) : speech(event);
}
