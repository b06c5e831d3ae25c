// A computation as columns of boxes, with wires from each box to those that read it.

import { html, named, svg, wirePath } from "../dom.js";

export function wiringView(diagram) {
  const wires = svg("svg", { class: "wires" });
  const columns = html("div", { class: "even-columns" });
  const element = html("div", { class: "flow" }, wires, columns);
  const boxes = new Map();

  function strip(values) {
    const most = Math.max(1e-12, ...values.map(Math.abs));
    const shade = (value) =>
      `--tone: var(--${value < 0 ? "negative" : "positive"}); --strength: ${Math.abs(value) / most}`;
    return html(
      "span",
      { class: "vector" },
      values.map((value) => html("span", { style: shade(value), title: value.toFixed(4) })),
    );
  }

  function box({ key, title, node, note, values, strong }) {
    const drawn = html(
      "div",
      { class: `box ${strong ? "strong" : ""}` },
      html("b", { class: "line" }, node ? named(node) : title),
      values && strip(values),
      note && html("small", {}, note),
    );
    boxes.set(key, drawn);
    return drawn;
  }

  function drawWires() {
    const frame = element.getBoundingClientRect();
    const wire = ([start, end, strong]) => {
      const [from, to] = [start, end].map((key) => boxes.get(key).getBoundingClientRect());
      const [x0, x1] = [from.right - frame.x, to.x - frame.x];
      const [y0, y1] = [from, to].map((each) => each.y + each.height / 2 - frame.y);
      const d = wirePath(x0, y0, x1, y1);
      const line = svg("path", { d, class: "line", "stroke-width": 2.5 });
      return svg("g", { class: `wire ${strong ? "lit" : ""}` }, line);
    };
    wires.replaceChildren(...diagram.data.wires.map(wire));
  }

  function draw(data) {
    const column = ({ title, boxes: members }) =>
      html(
        "section",
        {},
        html("header", {}, title),
        html(
          "div",
          {},
          members.map((member) => (member ? box(member) : html("span"))),
        ),
      );
    columns.replaceChildren(...data.columns.map(column));
    drawWires();
  }

  const resizes = new ResizeObserver(() => boxes.size && drawWires());
  resizes.observe(columns);
  return { element, draw, destroy: () => resizes.disconnect() };
}
