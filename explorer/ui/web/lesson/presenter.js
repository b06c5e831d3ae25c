// Presenter mode: large type and a remote's keys. Like the lesson, it hides the side controls.

import { html } from "../dom.js";
import { button } from "./card.js";

const OPEN_POPUP = "[aria-expanded=true], [role=dialog], .menu, .gdg-input";
const TEXT_BOX = "textarea, input:not([type=checkbox])";
const CHOICE = `${TEXT_BOX}, select, [role=radio], [role=slider]`;
const SCROLL_PIXELS = 150;
const PHONE = "(max-width: 760px), (max-height: 560px)"; // the top bar would take too much of it

// Pressing K's own button keeps count of quick presses, without waiting for the server.
// A page without K scrolls instead.
function changeLayers(by) {
  const buttons = [...document.querySelectorAll(".st-key-layers [role=radio]")];
  buttons[buttons.findIndex((each) => each.ariaChecked === "true") + by]?.click();
  if (!buttons.length) document.querySelector(".stMain").scrollBy(0, -by * SCROLL_PIXELS);
}

export function makePresenter(host, moveLesson) {
  let wantsControls = false;
  const plain = { class: "plain" };
  const exit = () => host.send({ key: "present" });
  const start = button("Present", () => host.send({ key: "present", value: 1 }), plain);
  const controls = button("Controls", toggleControls, plain);
  const [keys, leave] = [html("span"), button("Exit", exit, plain)];
  const bar = html("span", { class: "presenter-bar" }, keys, html("span", {}, controls, leave));

  function toggleControls() {
    wantsControls = !wantsControls;
    draw();
  }

  function turn(by) {
    if (!host.data.step) return dispatchEvent(new CustomEvent("explorer:step", { detail: by }));
    document.activeElement.blur(); // the next card then takes the focus
    moveLesson(by);
  }

  // Each key has its action, and a selector for the focused elements that keep the key instead.
  const actions = {
    PageDown: [() => turn(1), OPEN_POPUP],
    PageUp: [() => turn(-1), OPEN_POPUP],
    Escape: [exit, OPEN_POPUP],
    ArrowRight: [() => turn(1), CHOICE],
    ArrowLeft: [() => turn(-1), CHOICE],
    ArrowUp: [() => changeLayers(1), CHOICE],
    ArrowDown: [() => changeLayers(-1), CHOICE],
    a: [() => document.querySelector(".lesson-card summary")?.click(), TEXT_BOX],
  };

  // Arrows are heard last, since a map or a matrix may use them. The other keys are heard first.
  function onKey(event) {
    const { key, altKey, ctrlKey, metaKey } = event;
    if (!host.data.presenting || !(key in actions) || altKey || ctrlKey || metaKey) return;
    const phase = key.startsWith("Arrow") ? Event.BUBBLING_PHASE : Event.CAPTURING_PHASE;
    const [act, keepers] = actions[key];
    if (event.eventPhase !== phase || event.defaultPrevented) return;
    if (event.composedPath().some((each) => each.matches?.(keepers))) return;
    event.preventDefault();
    act();
  }

  // Whoever clicks a choice with the pointer still expects the arrows to turn the page.
  function onClick({ detail, target }) {
    if (host.data.presenting && detail) target.closest("[role=radio]")?.blur();
  }

  function draw() {
    const { presenting, step, titles } = host.data;
    const guided = presenting || step > 0;
    wantsControls &&= guided;
    start.hidden = presenting;
    bar.hidden = !guided;
    keys.hidden = leave.hidden = !presenting;
    keys.textContent = `← → step · ↑ ↓ K ${step ? "· Enter try it · A answer" : ""}`;
    controls.ariaPressed = wantsControls;
    const { classList } = document.documentElement;
    const before = classList.value;
    classList.toggle("presenting", presenting);
    classList.toggle("in-lesson", step > 0);
    classList.toggle("last-step", step === titles.length);
    const isBare = classList.toggle("bare", guided && !wantsControls);
    classList.toggle("barless", isBare && (presenting || matchMedia(PHONE).matches));
    if (classList.value !== before) dispatchEvent(new Event("explorer:restyle"));
  }

  const listening = new AbortController();
  const { signal } = listening;
  addEventListener("keydown", onKey, { signal, capture: true });
  addEventListener("keydown", onKey, { signal });
  addEventListener("click", onClick, { signal, capture: true });
  return { start, bar, draw, destroy: () => listening.abort() };
}
