// A matrix as a grid of cells that the pointer and the arrow keys can visit.

import { html, named } from "../dom.js";
import { whenPointed } from "./popups.js";

const ARROWS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

export const raised = (power) => "⁰¹²³⁴⁵⁶⁷⁸"[power];

const written = (value) =>
  value !== 0 && [
    html("span", { class: "long" }, value.toFixed(4).replace("-", "−")),
    html("span", { class: "short" }, brief(value)),
  ];

const brief = (value) =>
  Math.abs(value) < 0.995
    ? value.toFixed(2).replace(/^-?0/, value < 0 ? "−" : "")
    : value.toFixed(Math.abs(value) < 10 ? 1 : 0).replace("-", "−");

// `rows` and `columns` are nodes, or else have only a name. The callbacks get a cell:
// {row, column, value, r, c}. `signed` values are green or red, whoever is selected.
export function heatMap(diagram, matrix) {
  const { id, title, subtitle, rows, columns, values, describe, signed, marksOnly } = matrix;
  const { content = ({ value }) => written(value), look, onClick, onPoint } = matrix;
  const most = Math.max(1e-12, ...values.flat().map(Math.abs));
  const chosen = (node) => node.key === diagram.data.centre.key;

  function draw(cell) {
    const { row, column, value, r, c } = cell;
    const strength = Math.abs(value) / most;
    const tip = [`${row.name} – ${column.name}`, describe(cell)].flat();
    const tone = signed
      ? `signed ${value < 0 ? "negative" : ""}`
      : `${chosen(row) || chosen(column) ? "chosen" : ""} ${strength > 0.6 ? "deep" : ""}`;
    return html(
      "button",
      {
        class: `cell ${tone} ${look?.(cell) ?? ""}`,
        style: `--strength: ${signed ? 65 * strength : value ? 12 + 88 * strength : 0}%`,
        tabindex: r || c ? -1 : 0,
        "data-cell": `${id}|${row.key}|${column.key}`,
        "data-at": `${r},${c}`,
        "aria-label": tip.join(": "),
        onclick: (event) => onClick?.(cell, event.currentTarget),
        onkeydown: (event) => {
          if (!ARROWS[event.key]) return;
          event.preventDefault();
          const [down, right] = ARROWS[event.key];
          grid.querySelector(`[data-at="${r + down},${c + right}"]`)?.focus();
        },
        ...whenPointed(
          (anchor) => {
            diagram.showTip(anchor, tip);
            onPoint?.(cell);
          },
          () => {
            diagram.hideTip();
            onPoint?.(null);
          },
        ),
      },
      content(cell),
    );
  }

  const heading = (side) => (node) =>
    html(
      "span",
      { class: `${side} ${chosen(node) ? "chosen" : ""}`, title: node.name },
      node.kind ? named(node).slice(0, marksOnly && side === "top" ? 1 : 2) : node.short,
    );
  const longest = (nodes) =>
    Math.min(13, Math.max(...nodes.map((node) => (node.short ?? node.name).length)));
  const grid = html(
    "div",
    {
      class: `grid ${marksOnly || (longest(columns) <= 3 && columns.length <= 8) ? "upright" : ""}`,
      style: `--rows: ${rows.length}; --columns: ${columns.length}; --side: ${longest(rows) + 4}ch`,
    },
    html("span"),
    columns.map(heading("top")),
    rows.map((row, r) => [
      heading("side")(row),
      columns.map((column, c) => draw({ row, column, value: values[r][c], r, c })),
    ]),
  );
  return html(
    "figure",
    { "data-matrix": id },
    html("figcaption", {}, html("b", {}, title), html("span", {}, subtitle)),
    grid,
  );
}

export const edgeCells = {
  describe: ({ value }) => (value ? "an edge" : "no edge"),
  content: ({ value }) => value > 0 && html("span", { class: "digit" }, "1"),
};
