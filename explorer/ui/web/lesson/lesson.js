// The top bar's Lesson and Present buttons, the offer on a first visit, and the lesson's card.

import { html } from "../dom.js";
import { lessonCard } from "./card.js";
import { makePresenter } from "./presenter.js";

const SEEN = "lightgcn-explorer lesson offered";

export const styles = ["lesson", "presenter"].map(
  (name) => new URL(`${name}.css`, import.meta.url),
);

export default function (host) {
  let wanted = 0; // ahead of the server, when Next is pressed quickly
  let drawnStep = null;
  const button = (text, onclick, more) => html("button", { onclick, ...more }, text);
  const place = html("div");
  const offer = html(
    "div",
    { class: "lesson-offer", hidden: true },
    "New to LightGCN?",
    button("Take the lesson", () => go(1)),
    button("×", dismiss, { "aria-label": "No lesson, thanks", class: "plain" }),
  );
  const presenter = makePresenter(host, (by) => wanted && (go(wanted + by) ?? true));
  const toggle = button("Lesson", () => (host.data.step ? close() : go(1)), { class: "plain" });
  host.root.className = "teaching";
  host.root.append(toggle, presenter.element, offer, place);

  function dismiss() {
    localStorage.setItem(SEEN, "yes");
    offer.hidden = true;
  }

  function go(step) {
    if (step < 1 || step > host.data.titles.length) return;
    dismiss();
    wanted = step;
    host.send({ type: "step", step });
  }

  const close = () => host.send({ type: "close" });

  function draw(data) {
    if (host.settled()) wanted = data.step;
    if (data.step) dismiss();
    offer.hidden = !data.offered || data.presenting || Boolean(localStorage.getItem(SEEN));
    toggle.ariaPressed = data.step > 0;
    presenter.draw();
    if (data.step === drawnStep) return;
    drawnStep = data.step;
    const focused = place.querySelector(":focus")?.dataset.action;
    const actions = { go, move: (by) => go(wanted + by), close };
    place.replaceChildren(data.step ? lessonCard(data, actions) : "");
    place.querySelector(`[data-action="${focused}"]`)?.focus();
  }

  return { draw, destroy: presenter.destroy };
}
