// A computation as columns of boxes, with wires from each box to those that read it.

import { html, named, svg, wirePath } from "../dom.js";
import { vectorStrip } from "./arithmetic.js";
import { column, makeBoard } from "./board.js";

export function wiringView(diagram) {
  const board = makeBoard("wiring");
  const boxes = new Map();
  board.element.tabIndex = 0; // It may scroll, and nothing in it takes the focus.

  function box({ key, title, node, note, values, strong }) {
    const name = html("b", { class: "line" }, node ? named(node) : title);
    const parts = [name, values && vectorStrip(values), note && html("small", {}, note)];
    boxes.set(key, html("div", { class: `box ${strong ? "chosen" : ""}` }, parts));
    return boxes.get(key);
  }

  function wire([from, to, strong]) {
    const d = wirePath(...board.ends(boxes.get(from), boxes.get(to)));
    return svg("path", { d, class: `wire ${strong ? "lit" : ""}`, "stroke-width": 2.5 });
  }

  function draw() {
    const { columns, wires } = diagram.data;
    const slot = (each) => (each ? box(each) : html("span"));
    board.columns.replaceChildren(...columns.map((it) => column("", it.title, it.boxes.map(slot))));
    board.columns.style.setProperty("--columns", columns.length);
    board.canvas.replaceChildren(...wires.map(wire));
  }

  return { element: board.element, draw, resize: draw };
}
