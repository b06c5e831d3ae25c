// The graph as matrices: R alone; R, Ã and Ãᵏ; and R ≈ UVᵀ.

import { counted, decimal, html, weightFormula } from "../dom.js";
import { heatMap, leastWidth } from "./heat_map.js";
import { keepingFocus } from "./keyboard.js";
import { openNodeMenu } from "./popups.js";

const EDGES = {
  id: "edges",
  title: "R",
  subtitle: "who chose what",
  describe: ({ value }) => (value ? "an edge" : "no edge"),
  content: ({ value }) => value > 0 && "1",
};

const power = (layer) => `Ã${"⁰¹²³⁴⁵⁶⁷⁸"[layer]}`;

// `parts(data, element)` lists the matrices to draw, and any signs between them.
function matrices(diagram, look, parts) {
  const element = html("div", { class: `matrices ${look}` });
  const state = () => `${diagram.layer} ${element.offsetWidth}`;
  let drawn = null;

  function onClick({ row, column }, anchor) {
    const node = column.key === diagram.data.centre.key ? row : column;
    if (diagram.data.player) openNodeMenu(diagram, anchor, node);
  }

  function draw() {
    const part = (it) => (it.id ? heatMap(diagram, { onClick, ...it }) : html("b", {}, it));
    keepingFocus(element, () => element.replaceChildren(...parts(diagram.data, element).map(part)));
    drawn = state();
  }

  const update = () => drawn !== state() && draw();
  const caption = (layer) =>
    `Layer ${layer} is ${power(layer)} times the starting vectors. ${diagram.data.part}`;
  return { element, draw, resize: update, showLayer: update, caption };
}

function walks({ data, layer }) {
  const edges = counted(layer, "edge");
  return {
    id: "power",
    title: power(layer),
    subtitle: `all walks of ${edges}`,
    values: data.powers[layer],
    describe: ({ value }) => (value ? `total weight ${decimal(value)}` : `no walk of ${edges}`),
  };
}

export const edgesView = (diagram) =>
  matrices(diagram, "", ({ users, items, edges }) => [
    { ...EDGES, subtitle: "a 1 for each edge", rows: users, columns: items, values: edges },
  ]);

export function matrixView(diagram) {
  const toggle = ({ row, column }) =>
    diagram.send({ type: "toggle", node: row.key, other: column.key });

  return matrices(diagram, "", ({ users, items, weights, editing, centre, linked }, element) => {
    const block = { rows: users, columns: items, ...(editing && { onClick: toggle }) };
    const edges = { ...EDGES, ...block, values: weights.map((row) => row.map(Math.ceil)) };
    if (editing) edges.subtitle = "click a cell to edit";
    const weighted = {
      ...block,
      id: "weights",
      title: "Ã",
      subtitle: "each edge's weight",
      values: weights,
      describe: ({ row, column, value }) => (value ? weightFormula(row, column, value) : "no edge"),
    };
    const own = centre.kind === "user" ? users : items;
    const isAcross = diagram.layer % 2 || (diagram.layer && linked);
    const [rows, columns] = isAcross ? [users, items] : [own, own];
    const last = { ...walks(diagram), rows, columns };
    // R and Ã have the same pattern, so where there is no room for both, one of them goes.
    const needed = 2 * leastWidth(items) + Math.max(leastWidth(items), leastWidth(own));
    if (needed > 0.97 * element.clientWidth) return [editing ? edges : weighted, last];
    return [edges, weighted, last];
  });
}

export const factorsView = (diagram) =>
  matrices(diagram, "factors", (data, element) => {
    const { users, items, edges, userVectors, itemVectors, marks, width } = data;
    const dimension = (_, n) => ({ name: `dimension ${n + 1}`, short: `${n + 1}` });
    const dimensions = itemVectors.map(dimension);
    const part = dimensions.length < width ? `, ${dimensions.length} of ${width} numbers` : "";
    const unnamed = users.map(({ key, name }) => ({ key, name, short: "" }));
    const vectors = { signed: true, describe: ({ value }) => decimal(value), content: () => null };
    const u = { id: "users", title: "U", subtitle: `users${part}`, values: userVectors };
    const v = { id: "items", title: "Vᵀ", subtitle: `items${part}`, values: itemVectors };
    const scores = { id: "scores", title: "Scores", subtitle: data.legend, values: data.scores };

    // A score is one row of U times one column of Vᵀ.
    function onPoint({ r, c }, on) {
      const cells = `[data-matrix=users] [data-at^="${r},"], [data-matrix=items] [data-at$=",${c}"]`;
      for (const cell of element.querySelectorAll(cells)) cell.classList.toggle("lit", on);
    }
    const describe = ({ value }) => `row · column = ${decimal(value)}`;
    const content = ({ r, c }) => marks[r][c];
    const look = ({ r, c }) => (marks[r][c] && !edges[r][c] ? "picked" : "");
    return [
      { ...EDGES, rows: users, columns: items, values: edges },
      "≈",
      { ...u, ...vectors, rows: unnamed, columns: dimensions },
      "×",
      { ...v, ...vectors, rows: dimensions, columns: items },
      "=",
      { ...scores, signed: true, rows: users, columns: items, describe, content, look, onPoint },
    ];
  });
