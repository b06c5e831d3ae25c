// R, Ã and Ãᵏ as heat maps. Ã is zero but for its user-item block and that block's transpose,
// so only the block is drawn; likewise for each power.

import { counted, decimal, html, named, weightFormula } from "../dom.js";
import { openNodeMenu, whenPointed } from "./popups.js";

const SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸";
const ARROWS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

export function matrixView(diagram) {
  const element = html("div", { class: "matrices" });
  let drawnLayer = null;

  function heatMap(id, title, subtitle, rows, columns, values, describe) {
    const most = Math.max(1e-12, ...values.flat());
    const chosen = (node) => node.key === diagram.data.centre.key;
    const cell = (row, r) => (column, c) => {
      const value = values[r][c];
      const strength = value / most;
      const tip = [`${row.name} – ${column.name}`, describe(row, column, value)];
      return html(
        "button",
        {
          class: `cell ${chosen(row) || chosen(column) ? "chosen" : ""} ${strength > 0.6 ? "deep" : ""}`,
          style: `--strength: ${value ? 12 + 88 * strength : 0}%`,
          tabindex: r || c ? -1 : 0,
          "data-cell": `${id}|${row.key}|${column.key}`,
          "data-at": `${r},${c}`,
          "aria-label": tip.join(": "),
          onclick: (event) =>
            diagram.data.editing && id !== "power"
              ? diagram.send({ type: "toggle", node: row.key, other: column.key })
              : openNodeMenu(diagram, event.currentTarget, chosen(column) ? row : column),
          onkeydown: (event) => {
            if (!ARROWS[event.key]) return;
            event.preventDefault();
            grid
              .querySelector(`[data-at="${r + ARROWS[event.key][0]},${c + ARROWS[event.key][1]}"]`)
              ?.focus();
          },
          ...whenPointed((anchor) => diagram.showTip(anchor, tip), diagram.hideTip),
        },
        value > 0 &&
          (id === "edges"
            ? html("span", { class: "digit" }, "1")
            : [
                html("span", { class: "long" }, value.toFixed(4)),
                html("span", { class: "short" }, value.toFixed(2).replace(/^0/, "")),
              ]),
      );
    };
    const heading = (side) => (node) =>
      html(
        "span",
        { class: `${side} ${chosen(node) ? "chosen" : ""}`, title: node.name },
        named(node),
      );
    const longest = (nodes) => Math.min(13, Math.max(...nodes.map((node) => node.name.length)));
    const grid = html(
      "div",
      {
        class: `grid ${longest(columns) <= 3 && columns.length <= 8 ? "upright" : ""}`,
        style: `--rows: ${rows.length}; --columns: ${columns.length}; --side: ${longest(rows) + 3}ch`,
      },
      html("span"),
      columns.map(heading("top")),
      rows.map((row, r) => [heading("side")(row), columns.map(cell(row, r))]),
    );
    return html(
      "figure",
      { "data-matrix": id },
      html("figcaption", {}, html("b", {}, title), html("span", {}, subtitle)),
      grid,
    );
  }

  function power(layer) {
    const { users, items, powers, centre } = diagram.data;
    const own = centre.kind === "user" ? users : items;
    const [rows, columns] = layer % 2 ? [users, items] : [own, own];
    return heatMap(
      "power",
      `Ã${SUPERSCRIPTS[layer]}`,
      `all walks of ${counted(layer, "edge")}`,
      rows,
      columns,
      powers[layer],
      (_, __, value) =>
        value ? `total weight ${decimal(value)}` : `no walk of ${counted(layer, "edge")}`,
    );
  }

  function draw({ users, items, weights, editing }) {
    const focused = element.getRootNode().activeElement?.dataset?.cell;
    drawnLayer = null;
    if (!users.length || !items.length) {
      return element.replaceChildren(
        html("p", { class: "empty" }, "A matrix needs at least one user and one item."),
      );
    }
    element.replaceChildren(
      heatMap(
        "edges",
        "R",
        editing ? "click a cell to edit" : "who chose what",
        users,
        items,
        weights.map((row) => row.map(Math.ceil)),
        (_, __, value) => (value ? "an edge" : "no edge"),
      ),
      heatMap("weights", "Ã", "each edge's weight", users, items, weights, (user, item, value) =>
        value ? weightFormula(user, item, value) : "no edge",
      ),
      html("figure"),
    );
    if (focused)
      element.querySelector(`[data-cell="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
  }

  function showLayer(layer) {
    if (layer !== drawnLayer) element.children[2]?.replaceWith(power(layer));
    drawnLayer = layer;
  }

  const caption = (layer) =>
    `Layer ${layer} is Ã${SUPERSCRIPTS[layer]} times the starting vectors. ${diagram.data.part}`;
  return { element, draw, showLayer, caption };
}
