// What the colours and marks mean. A click on an entry hides its dots.

import { html, svg } from "../dom.js";
import { NO_VALUE, PLAIN_USER, RARE, UNTRAINED } from "./colours.js";
import { HOP_COLOURS, hopName } from "./hops.js";

const SHAPES = {
  user: "M1 5a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
  item: "M1.5 1.5h7v7h-7z",
  diamond: "M5 .5L9.5 5L5 9.5L.5 5z",
};

// Each is [code, name, colour, shape, whether it is an outline].
function entries(view, frame) {
  const { data, hops, kinds } = view;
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
  if (kinds[RARE])
    found.push([RARE, `Under ${data.fixed.leastDegree} users`, "var(--rule)", "item"]);
  if (kinds[UNTRAINED]) found.push([UNTRAINED, "No training edge", "var(--rule)", "item"]);
  const marks = [
    ["history", "History", "var(--ink)", "item"],
    ["takenOut", "Taken out", "var(--bad)", "item"],
    ["putIn", "Put in", "var(--user)", "item"],
    ["friends", "Friends", "var(--user)", "user"],
    ["tagged", `Same ${data.tagKind}`, "var(--tag)", "item"],
    ["listed", `Top ${frame.listed?.length}`, "var(--accent)", "item"],
    ["heldOut", "Held out", "var(--good)", "diamond"],
  ];
  const used = marks.filter(([key]) => (data[key] ?? frame[key])?.length);
  return [...used.map((mark) => [...mark, true]), ...found];
}

export function legend(view) {
  const element = html("div", { class: "map-legend" });
  let shown;
  const entry = ([code, name, colour, shape, isOutline]) => {
    const style = isOutline ? `fill: none; stroke: ${colour}` : `fill: ${colour}`;
    const swatch = svg("svg", { viewBox: "0 0 10 10" }, svg("path", { d: SHAPES[shape], style }));
    const button = html("button", { title: name }, swatch, name);
    button.ariaPressed = !view.hidden.has(code);
    button.onclick = () => {
      if (view.hidden.has(code)) view.hidden.delete(code);
      else view.hidden.add(code);
      button.ariaPressed = !view.hidden.has(code);
      view.refresh();
    };
    return button;
  };
  const ramp = (title, palette, [least, most]) => {
    const steps = palette.map((fill, x) => svg("rect", { x, width: 2, height: 1, fill }));
    const bar = svg(
      "svg",
      { viewBox: `0 0 ${palette.length} 1`, preserveAspectRatio: "none" },
      steps,
    );
    return [html("b", {}, title), html("span", {}, least, bar, most)];
  };
  return {
    element,
    update(frame) {
      const { title, palette, ends } = view.hops ? {} : view.colouring(frame);
      const found = entries(view, frame);
      const state = JSON.stringify([view.data.fixed.graph, title, ends, found]);
      if (state === shown) return;
      shown = state;
      element.replaceChildren(...(ends ? ramp(title, palette, ends) : []), ...found.map(entry));
    },
  };
}
