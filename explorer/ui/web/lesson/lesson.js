// The top bar's Lesson and Present buttons, the offer on a first visit, and the lesson's card.

import { html } from "../dom.js";
import { button, lessonCard } from "./card.js";
import { makePresenter } from "./presenter.js";

const SEEN = "lightgcn-explorer lesson offered";
const FRAMES_WAITED = 600;

export const styles = ["lesson", "presenter"].map(
  (name) => new URL(`${name}.css`, import.meta.url),
);

// The card arrives before the rest of its page, so this waits for the element to be drawn.
async function find(selector) {
  for (let frame = 0; frame < FRAMES_WAITED; frame++) {
    await new Promise(requestAnimationFrame);
    const inDiagram = document.querySelectorAll(".st-key-diagram *");
    const roots = [...[...inDiagram].flatMap((each) => each.shadowRoot ?? []), document];
    const found = roots.map((root) => root.querySelector(selector)).find(Boolean);
    if (found && document.querySelector("[data-test-script-state=notRunning]")) return found;
  }
}

export default function (host) {
  let wanted = 0; // ahead of the server, when Next is pressed quickly
  let drawnStep = null;
  const close = () => host.send({ key: "step" });
  const move = (by) => go(wanted + by);
  const place = html("div");
  const offer = html(
    "div",
    { class: "lesson-offer", hidden: true },
    "New to LightGCN?",
    button("Take the lesson", () => go(1), { class: "primary" }),
    button("×", dismiss, { "aria-label": "No lesson, thanks", class: "plain" }),
  );
  const presenter = makePresenter(host, move);
  const toggle = button("Lesson", () => (host.data.step ? close() : go(1)), { class: "plain" });
  host.root.className = "teaching";
  host.root.append(toggle, presenter.start, offer, place);

  function dismiss() {
    localStorage.setItem(SEEN, "yes");
    offer.hidden = true;
  }

  function go(step) {
    if (step < 1 || step > host.data.titles.length) return;
    wanted = step;
    host.send({ key: "lesson", value: step });
  }

  // A task without a control is only a question, so it leads to its answer.
  async function tryIt(fold) {
    if (host.data.control) fold();
    const control = await find(host.data.control || ".lesson-card summary");
    control?.focus();
    control?.setSelectionRange?.(control.value.length, control.value.length);
  }

  function drawCard(data) {
    const focused = place.querySelector("[id]:focus:enabled")?.id;
    const card = data.step && lessonCard(data, { go, move, close, tryIt });
    place.replaceChildren(card || presenter.bar);
    if (!card) return;
    dismiss();
    card.append(presenter.bar);
    card.querySelector(focused ? `#${focused}` : ".try").focus({ preventScroll: true });
    const isNarrow = matchMedia("(max-width: 1000px)").matches; // the page's columns are stacked
    find(isNarrow ? data.subject : "h1").then((subject) => subject?.scrollIntoView());
  }

  function draw(data) {
    if (host.settled()) wanted = data.step;
    if (data.step !== drawnStep) drawCard(data);
    drawnStep = data.step;
    offer.hidden = !data.offered || data.presenting || Boolean(localStorage.getItem(SEEN));
    toggle.ariaPressed = data.step > 0;
    presenter.draw();
  }

  return { draw, destroy: presenter.destroy };
}
