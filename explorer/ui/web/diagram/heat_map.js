// A matrix as a grid of cells that the pointer and the arrow keys can visit.

import { html, named } from "../dom.js";
import { onArrows } from "./keyboard.js";

const NARROWEST_COLUMN = 13; // In pixels. Any narrower, and the columns' names would overlap.

export const leastWidth = (columns) => Math.max(150, NARROWEST_COLUMN * columns.length + 70);

// CSS shows whichever form the cell has room for.
function written({ value }) {
  const size = Math.abs(value);
  const brief = size < 0.995 ? size.toFixed(2).slice(1) : size.toFixed(size < 10 ? 1 : 0);
  const form = (look, digits) => html("span", { class: look }, value < 0 && "−", digits);
  return value !== 0 && [form("long", size.toFixed(4)), form("short", brief)];
}

// `rows` and `columns` are nodes, or else have only a name and a `short` one. The callbacks get a
// cell: {row, column, value, r, c}. `signed` values are green or red, whoever is selected.
export function heatMap(diagram, matrix) {
  const { id, title, subtitle, rows, columns, values, describe, signed } = matrix;
  const { content = written, look, onClick, onPoint } = matrix;
  const most = Math.max(1e-12, ...values.flat().map(Math.abs));
  const isChosen = (node) => node.key === diagram.data.centre.key;

  function draw(cell) {
    const { row, column, value, r, c } = cell;
    const tip = [`${row.name} – ${column.name}`, describe(cell)];
    const name = `${id}|${row.key}|${column.key}`;
    const sign = value < 0 ? "negative" : "positive";
    const tone = signed ? sign : [row, column].some(isChosen) ? "chosen" : "";
    const move = (right, down) =>
      grid.querySelector(`[data-at="${r + down},${c + right}"]`)?.focus();
    const attributes = {
      class: `cell ${tone} ${look?.(cell) ?? ""}`,
      style: `--strength: ${value && 8 + (54 * Math.abs(value)) / most}%`,
      tabindex: r || c ? -1 : 0,
      name,
      "data-cell": name,
      "data-at": `${r},${c}`,
      "aria-label": tip.join(": "),
      onclick: (event) => onClick?.(cell, event.currentTarget),
      onkeydown: onArrows(move),
      ...diagram.pointing(tip, (on) => onPoint?.(cell, on)),
    };
    return html("button", attributes, content(cell));
  }

  function heading(node, side) {
    const label = node.kind ? named(node).slice(0, 2) : node.short;
    const look = `line ${side} ${isChosen(node) ? "strong" : "faint"}`;
    return html("span", { class: look, title: node.name }, label);
  }

  const longest = (nodes) => Math.max(...nodes.map((node) => (node.short ?? node.name).length));
  const isUpright = longest(columns) <= 3 && columns.length <= 8;
  const side = Math.min(13, longest(rows)) + (rows[0].kind ? 4 : 1);
  const style = `--rows: ${rows.length}; --columns: ${columns.length}; --side: ${side}ch`;
  const grid = html(
    "div",
    { class: `grid ${isUpright ? "upright" : ""}`, style },
    html("span"),
    columns.map((column) => heading(column, "top")),
    rows.map((row, r) => [
      heading(row, "side"),
      columns.map((column, c) => draw({ row, column, value: values[r][c], r, c })),
    ]),
  );
  const caption = html("figcaption", {}, html("b", {}, title), subtitle);
  const least = rows[0].kind ? leastWidth(columns) : NARROWEST_COLUMN * columns.length + 8;
  return html("figure", { "data-matrix": id, style: `min-width: ${least}px` }, caption, grid);
}
