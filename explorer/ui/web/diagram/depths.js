// One column for each K: how far it reaches, its map and its list, with lines joining the ranks.

import { counted, decimal, html, named, overlaps, svg } from "../dom.js";
import { openNodeMenu, whenPointed } from "./popups.js";

const MAP_SIZE = [220, 170];

const onMap = (point) =>
  point.map((value, axis) => MAP_SIZE[axis] / 2 + value * (MAP_SIZE[axis] / 2 - 16));

export function depthsView(diagram) {
  const wires = svg("svg", { class: "wires" });
  const columns = html("div", { class: "depth-columns" });
  const element = html("div", { class: "depths" }, wires, columns);

  function point(node, at, rank) {
    const [cx, cy] = onMap(at);
    const isCentre = node.key === diagram.data.centre.key;
    const r = isCentre ? 6 : rank ? 5 : diagram.data.points.length > 60 ? 1.6 : 3;
    const attributes = {
      class: `point ${node.kind} ${isCentre ? "centre" : rank ? "listed" : ""}`,
      "data-key": node.key,
      onpointerenter: (event) => {
        light(node.key);
        diagram.showTip(event.currentTarget, [node.name]);
      },
      onpointerleave: () => {
        light(null);
        diagram.hideTip();
      },
    };
    return node.kind === "user"
      ? svg("circle", { cx, cy, r, ...attributes })
      : svg("rect", { x: cx - r, y: cy - r, width: 2 * r, height: 2 * r, ...attributes });
  }

  // The selected node's name and the listed items' ranks, where they fit.
  function mapLabels(depth, ranks) {
    const { centre, points } = diagram.data;
    const taken = [];
    return [[centre.key, centre.name.slice(0, 14)], ...ranks].map(([key, text]) => {
      const [x, y] = onMap(depth.map[points.findIndex((node) => node.key === key)]);
      const width = 6.5 * `${text}`.length;
      const spot = [
        [x + 8, y - 6],
        [x - 8 - width, y - 6],
        [x - width / 2, y - 19],
        [x - width / 2, y + 7],
      ]
        .map(([left, top]) => ({ x: left, y: top, width, height: 11 }))
        .find(
          (box) =>
            box.x > 0 &&
            box.x + width < MAP_SIZE[0] &&
            !taken.some((other) => overlaps(box, other)),
        );
      taken.push({ x: x - 5, y: y - 5, width: 10, height: 10 }, ...(spot ? [spot] : []));
      return spot && svg("text", { x: spot.x, y: spot.y + 10 }, text);
    });
  }

  function map(depth) {
    const ranks = new Map(depth.list.map((node, place) => [node.key, place + 1]));
    const prominence = ([node]) =>
      node.key === diagram.data.centre.key ? 2 : Number(ranks.has(node.key));
    return svg(
      "svg",
      {
        class: "map",
        viewBox: `0 0 ${MAP_SIZE.join(" ")}`,
        role: "img",
        "aria-label": `Map at K = ${depth.layers}`,
      },
      diagram.data.points
        .map((node, n) => [node, depth.map[n]])
        .sort((a, b) => prominence(a) - prominence(b))
        .map(([node, at]) => point(node, at, ranks.get(node.key))),
      mapLabels(depth, ranks),
    );
  }

  function column(depth) {
    const { totals } = diagram.data;
    const reached = (kind) =>
      html(
        "div",
        { class: `reach ${kind}` },
        html(
          "span",
          {},
          `Reaches ${depth.reach[kind].toLocaleString("en")} of ${counted(totals[kind], kind)}`,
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
      html(
        "button",
        {
          class: "depth",
          "aria-pressed": String(depth.layers === diagram.data.current),
          onclick: () => diagram.send({ type: "depth", layers: depth.layers }),
        },
        `K = ${depth.layers}`,
        html("small", {}, depth.basis),
      ),
      depth.reach && ["user", "item"].map(reached),
      map(depth),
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
            const d = `M${x0},${y0} C${(x0 + x1) / 2},${y0} ${(x0 + x1) / 2},${y1} ${x1},${y1}`;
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
