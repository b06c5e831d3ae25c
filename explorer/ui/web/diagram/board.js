// Columns of boxes, over a canvas for what joins them. The hops, the flows and the wiring use it.

import { html, range, svg } from "../dom.js";
import { sendDots } from "./messages.js";

const LEG_MILLISECONDS = 600;

export function column(title, subtitle, boxes) {
  const header = html("header", {}, html("b", {}, title), html("small", {}, subtitle));
  return html("section", { class: "column" }, header, html("div", { class: "boxes" }, boxes));
}

export function hopColumn(hop, subtitle, boxes) {
  const element = column(hop ? `Hop ${hop}` : "Start", subtitle, boxes);
  element.dataset.hop = hop;
  return element;
}

export function makeBoard(name) {
  const canvas = svg("svg", { class: "wires", "aria-hidden": "true" });
  const columns = html("div", { class: "columns" });
  const element = html("div", { class: name }, html("div", { class: "board" }, canvas, columns));

  // Where a box is on the canvas.
  function place(box) {
    const [frame, { x, y, width, height }] = [canvas, box].map((it) => it.getBoundingClientRect());
    return { x: x - frame.x, y: y - frame.y, width, height };
  }

  // The ends of a wire from the side of one box to the side of the next.
  function ends(left, right) {
    const [from, to] = [place(left), place(right)];
    return [from.x + from.width, from.y + from.height / 2, to.x, to.y + to.height / 2];
  }

  function markHops(layer, reach = layer) {
    for (const [hop, each] of [...columns.children].entries()) {
      each.classList.toggle("beyond", hop > reach);
      each.classList.toggle("current", hop === layer);
    }
  }

  // What arrives at layer k set out k hops away, and has crossed one edge in each layer.
  async function sendToStart(layer, dotsFrom, cancelled) {
    const hops = Math.min(layer, columns.children.length - 1);
    const legs = range(hops).map((leg) => dotsFrom(hops - leg));
    if (await sendDots(canvas, legs, LEG_MILLISECONDS, cancelled)) {
      columns.querySelector(".box").animate({ scale: [1, 1.08, 1] }, LEG_MILLISECONDS);
    }
  }

  return { element, canvas, columns, place, ends, markHops, sendToStart };
}
