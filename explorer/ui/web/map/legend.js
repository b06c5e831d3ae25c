// What the colours and marks mean. A click on an entry hides its dots.

import { html } from "../dom.js";
import { NO_VALUE, PLAIN_USER } from "./colours.js";
import { HOP_COLOURS, hopName } from "./hops.js";

// Each is [code, name, colour, shape].
function entries(view, frame) {
  const { data, hops } = view;
  const found = [];
  if (hops) {
    for (let hop = 1; hop < hops.counts.length; hop++) {
      found.push([hop, hopName(hops, hop), HOP_COLOURS[hop], hop % 2 ? "item" : "user"]);
    }
  } else {
    const { names = [], palette, others, ofUsers } = view.colouring(frame);
    const shape = ofUsers ? "user" : "item";
    if (data.fixed.users && !ofUsers) found.push([PLAIN_USER, "Users", "var(--user)", "user"]);
    found.push(...names.map((name, code) => [code, name, palette[code], shape]));
    if (others) found.push([NO_VALUE, others, "var(--muted)", shape]);
  }
  if (data.history?.length) found.push(["history", "History", "var(--ink)", "ring first"]);
  if (data.friends?.length) found.push(["friends", "Friends", "var(--user)", "ring user"]);
  if (data.tagged?.length) found.push(["tagged", `Same ${data.tagKind}`, "var(--tag)", "ring"]);
  if (frame.listed?.length)
    found.push(["listed", `Top ${frame.listed.length}`, "var(--accent)", "ring"]);
  if (frame.heldOut?.length) found.push(["heldOut", "Held out", "var(--good)", "ring turned"]);
  return found;
}

export function legend(view) {
  const element = html("div", { class: "map-legend" });
  let shown;
  const entry = ([code, name, colour, shape]) => {
    const button = html(
      "button",
      { class: shape, title: name, style: `--colour: ${colour}` },
      name,
    );
    button.ariaPressed = !view.hidden.has(code);
    button.onclick = () => {
      button.ariaPressed = view.hidden.delete(code) || !view.hidden.add(code);
      view.refresh();
    };
    return button;
  };
  const ramp = (title, palette, ends) =>
    html(
      "div",
      { class: "map-ramp" },
      html("b", {}, title),
      html("i", { style: `background: linear-gradient(to right, ${palette})` }),
      ends.map((end) => html("span", {}, end)),
    );
  return {
    element,
    update(frame) {
      const { title, palette, ends } = view.hops ? {} : view.colouring(frame);
      const found = entries(view, frame);
      const state = JSON.stringify([title, ends, found]);
      if (state === shown) return;
      shown = state;
      element.replaceChildren(...(ends ? [ramp(title, palette, ends)] : []), ...found.map(entry));
    },
  };
}
