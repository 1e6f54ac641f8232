// The standing memories, in the user's words, and what can be done with each.

import { BULK, add, editKey } from "../actions.js";
import { get, newestOnly } from "../api.js";
import { h } from "../dom.js";
import { icon } from "../icons.js";
import { selectableList } from "../list.js";
import { button, chooser, empty, heading, kind, marks, meta, searchBox, when } from "../parts.js";
import { amend, link, project, route } from "../router.js";
import { managed } from "../rows.js";
import { cut, times, titled, whose } from "../words.js";

const STATES = { "": "In force", unconfirmed: "Not confirmed", ended: "Ended" };
const KINDS = {
  "": "All",
  rule: "Rules",
  feedback: "Corrections",
  decision: "Decisions",
  security: "Security",
  skill: "Skills",
};

const about = (rule, ...more) =>
  meta(
    `#${rule.id}`,
    kind(rule.kind),
    rule.origin === "user" ? `said ${times(rule.repeats + 1)}` : whose(rule),
    rule.delivered ? `delivered ${times(rule.delivered)}` : !rule.details.file && "not delivered yet", // An agent reads a file itself.
    rule.details.caught_by === "curator" && "found by the curator",
    more,
    marks(rule),
  );

const target = (rule) => ({ href: link(`memory/${rule.id}`), "data-key": `rule-${rule.id}`, "data-stop": "" });
const words = (rule) => cut(titled(rule), 900);

export const ruleRow = (rule, look) => h(`a.row.${look}`, target(rule), h(".gist.said", words(rule)), about(rule));

function cues({ cues, enforced }) {
  const named = (cue) => h(`code.${enforced && cue.forbids && !cue.asks ? "refused" : ""}`, cue.text);
  return cues.length > 0 && h(".cues", "Comes up when", cues.slice(0, 5).map(named));
}

const content = (rule) => managed(rule, words(rule), about(rule, when(rule.repeated_at ?? rule.time)), cues(rule));

function nothing() {
  const { q, kind, state } = route().query;
  if (q || kind || state) return empty("Nothing matches", "Try other words, or fewer filters.");
  return empty("None yet", "Tell an agent “from now on, …” or correct it, and your words appear here. Or add one yourself.");
}

export default function rules({ query }) {
  const list = selectableList({ content, nothing, reload: () => refresh(), actions: BULK, keysOf: editKey, page: 200 });
  const refresh = newestOnly(() => {
    const { q, kind, state } = route().query;
    const filters = { q, kind, status: state === "ended" ? "superseded" : "", unconfirmed: state === "unconfirmed" };
    return list.load(get("/internal/rules", { project: project(), ...filters, limit: list.limit }));
  }, list.draw);
  const narrow = (name) => (value) => {
    amend({ [name]: value });
    list.rewind();
    return refresh();
  };
  return {
    title: "Rules",
    node: h(
      ".stack",
      heading(
        "Rules",
        "These last until you replace or forget them. " +
          "A pinned one is in every briefing; an enforced one refuses the calls that break it.",
        button([icon("plus"), "Add a rule"], add, "primary"),
      ),
      h(
        "div",
        searchBox("Filter by words or by #id", query.q, narrow("q")),
        h(".filters", chooser("Kind", KINDS, query.kind ?? "", narrow("kind")), chooser("State", STATES, query.state ?? "", narrow("state"))),
      ),
      list.node,
    ),
    refresh,
    keys: () => ({ ...list.keys(), a: add }),
    onScroll: list.follow,
  };
}
