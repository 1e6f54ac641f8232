// Work the page by keyboard.

import { show } from "./dialogs.js";
import { h } from "./dom.js";
import { PLACES } from "./frame.js";
import { button, facts } from "./parts.js";
import { link } from "./router.js";

export function showKeys() {
  const pairs = [
    [["/"], "Search"],
    [["j", "k"], "Next and previous in a list"],
    [["1", "…", String(PLACES.length)], PLACES.map((place) => place.label).join(", ")],
    [["a"], "Add a rule, under Rules"],
    [["y", "n"], "Settle a review"],
    [["Ctrl", "Enter"], "Save what you typed"],
  ];
  const rows = pairs.map(([keys, job]) => [keys.map((key) => (key === "…" ? key : h("kbd", key))), job]);
  const dialog = show("Keys", facts(rows), h(".tools", button("Close", () => dialog.close())));
}

function step(by) {
  const stops = [...document.querySelectorAll("main [data-stop]")];
  const at = stops.findIndex((stop) => stop.contains(document.activeElement));
  stops[Math.max(0, at + by)]?.focus();
}

function search() {
  const box = document.querySelector("#search");
  if (box) box.focus();
  else location.hash = link("", { focus: "search" });
}

/** `ownKeys` gives those of the current view, which come first. */
export function listen(ownKeys) {
  const everywhere = { "/": search, "?": showKeys, j: () => step(1), k: () => step(-1) };
  PLACES.forEach(({ path }, place) => (everywhere[place + 1] = () => (location.hash = link(path))));
  addEventListener("keydown", (event) => {
    if (event.metaKey || event.ctrlKey || event.altKey || document.querySelector("dialog")) return;
    const typing = event.target.matches("input, textarea, select");
    const inSearch = { ArrowDown: () => step(1), Escape: () => event.target.blur() };
    const keys = !typing ? { ...everywhere, ...ownKeys() } : event.target.id === "search" ? inSearch : {};
    if (!Object.hasOwn(keys, event.key)) return;
    event.preventDefault();
    keys[event.key](event);
  });
}
