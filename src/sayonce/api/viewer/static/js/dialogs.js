// Ask before a change, and say what came of it.

import { h } from "./dom.js";
import { button, prose } from "./parts.js";

let fading;

export function toast(message, tone = "") {
  const place = document.getElementById("toast");
  place.replaceChildren(h(`p.${tone}`, prose(message)));
  clearTimeout(fading);
  fading = setTimeout(() => place.replaceChildren(), tone ? 10_000 : 4000);
}

export function show(title, ...content) {
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() }, h("h2", title), content);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** A form in a dialog. If `submit` fails, the dialog stays open with the cause, and nothing typed is lost. */
export function ask(title, content, verb, submit, look = "primary") {
  const problem = h("p.problem", { role: "alert" });
  const go = h(`button.${look}`, verb);
  const form = h(
    "form",
    {
      async onsubmit(event) {
        event.preventDefault();
        if (go.disabled) return;
        go.disabled = true;
        try {
          await submit(Object.fromEntries(new FormData(form)));
          dialog.close();
        } catch (failure) {
          problem.replaceChildren(...prose(failure.message));
        }
        go.disabled = false;
      },
      onkeydown(event) {
        if (event.key === "Enter" && (event.metaKey || event.ctrlKey)) form.requestSubmit();
      },
    },
    content,
    problem,
    h(".tools", button("Cancel", () => dialog.close()), go),
  );
  const dialog = show(title, form);
}
