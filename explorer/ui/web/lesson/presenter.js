// Presenter mode: large type and a remote's keys. Like the lesson, it hides the side controls.

import { html } from "../dom.js";

const SIDEWAYS = { ArrowLeft: -1, PageUp: -1, ArrowRight: 1, PageDown: 1 };
const UPWARDS = { ArrowUp: 1, ArrowDown: -1 };
const TYPING = "textarea, select, [role=slider], input:not([type=checkbox], [type=radio])";
const KEYS = "← → step · ↑ ↓ K";

// `turnPage` moves through the lesson, and returns nothing true if that is closed.
export function makePresenter(host, turnPage) {
  const { classList } = document.documentElement;
  let wantsControls = false;
  const present = (on) => host.send({ type: "present", on });
  const button = (text, onclick) => html("button", { class: "plain", onclick }, text);
  const start = button("Present", () => present(true));
  const controls = button("Controls", () => {
    wantsControls = !wantsControls;
    draw();
  });
  const leave = button("Exit", () => present(false));
  const bar = html("span", { class: "presenter-bar" }, html("span", {}, KEYS), controls, leave);

  function onKey(event) {
    const { key, altKey, ctrlKey, metaKey } = event;
    if (!host.data.presenting || altKey || ctrlKey || metaKey) return;
    if (event.composedPath()[0].matches?.(TYPING)) return;
    if (key === "Escape") present(false);
    else if (key in UPWARDS) host.send({ type: "layers", by: UPWARDS[key] });
    else if (!(key in SIDEWAYS)) return;
    else if (!turnPage(SIDEWAYS[key]))
      dispatchEvent(new CustomEvent("explorer:step", { detail: SIDEWAYS[key] }));
    event.preventDefault();
    event.stopPropagation();
  }

  function draw() {
    const { presenting, step, titles } = host.data;
    const guided = presenting || (step > 0 && step < titles.length); // the last step needs controls
    wantsControls &&= guided;
    start.hidden = presenting;
    bar.hidden = !guided;
    bar.firstChild.hidden = leave.hidden = !presenting;
    controls.ariaPressed = wantsControls;
    const classes = { presenting, "in-lesson": step > 0, bare: guided && !wantsControls };
    const before = classList.value;
    for (const [name, on] of Object.entries(classes)) classList.toggle(name, on);
    if (classList.value !== before) dispatchEvent(new Event("explorer:restyle"));
  }

  addEventListener("keydown", onKey, true);
  const destroy = () => removeEventListener("keydown", onKey, true);
  return { element: html("span", {}, start, bar), draw, destroy };
}
