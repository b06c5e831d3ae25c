// One column for each K: how far it reaches and its list, with lines joining the ranks.

import { counted, decimal, html, named, svg, wirePath } from "../dom.js";
import { openNodeMenu, whenPointed } from "./popups.js";

export function depthsView(diagram) {
  const wires = svg("svg", { class: "wires" });
  const columns = html("div", { class: "even-columns" });
  const element = html("div", { class: "depths" }, wires, columns);

  function column(depth) {
    const { totals } = diagram.data;
    const reached = (kind) =>
      html(
        "div",
        { class: `reach ${kind}` },
        html(
          "span",
          {},
          `${kind === "user" ? `K=${depth.layers} reaches` : "and"} ${depth.reach[kind].toLocaleString("en")} of ${counted(totals[kind], kind)}`,
        ),
        html(
          "span",
          { class: "track" },
          html("span", { style: `width: ${(100 * depth.reach[kind]) / (totals[kind] || 1)}%` }),
        ),
      );
    return html(
      "section",
      { "data-depth": depth.layers },
      depth.reach && ["user", "item"].map(reached),
      html(
        "ol",
        {},
        depth.list.map((node, place) =>
          html(
            "li",
            {},
            html(
              "button",
              {
                class: "chip",
                "data-key": node.key,
                onclick: (event) => openNodeMenu(diagram, event.currentTarget, node),
                ...whenPointed(
                  (anchor) => {
                    light(node.key);
                    diagram.showTip(anchor, [
                      node.name,
                      `${diagram.data.measure} ${decimal(node.score)}`,
                    ]);
                  },
                  () => {
                    light(null);
                    diagram.hideTip();
                  },
                ),
              },
              html("span", { class: "line" }, html("b", {}, place + 1), named(node)),
            ),
          ),
        ),
      ),
    );
  }

  function drawWires() {
    const frame = element.getBoundingClientRect();
    const lists = [...columns.children].map(
      (section) =>
        new Map(
          [...section.querySelectorAll(".chip")].map((chip) => [
            chip.dataset.key,
            chip.getBoundingClientRect(),
          ]),
        ),
    );
    wires.replaceChildren(
      ...lists.slice(1).flatMap((list, n) =>
        [...list]
          .filter(([key]) => lists[n].has(key))
          .map(([key, to]) => {
            const from = lists[n].get(key);
            const [x0, x1] = [from.right - frame.x, to.x - frame.x];
            const [y0, y1] = [from, to].map((box) => box.y + box.height / 2 - frame.y);
            const d = wirePath(x0, y0, x1, y1);
            return svg(
              "g",
              { class: "wire", "data-key": key },
              svg("path", { d, class: "line", "stroke-width": 2.5 }),
            );
          }),
      ),
    );
    light(null);
  }

  function light(key) {
    const lit = key ?? diagram.data.target;
    element
      .querySelectorAll("[data-key]")
      .forEach((each) => each.classList.toggle("lit", each.dataset.key === lit));
  }

  const resizes = new ResizeObserver(() => diagram.data && drawWires());
  resizes.observe(columns);
  return {
    element,
    light,
    draw: (data) => {
      columns.replaceChildren(...data.depths.map(column));
      drawWires();
    },
    destroy: () => resizes.disconnect(),
  };
}
