// R ≈ UVᵀ: the edges, the two tables of vectors, and the scores that fill in R's blanks.

import { decimal, html } from "../dom.js";
import { edgeCells, heatMap } from "./heat_map.js";

export function factorsView(diagram) {
  const element = html("div", { class: "matrices factors" });

  // A score is one row of U times one column of Vᵀ.
  function lightFactors(cell) {
    for (const lit of element.querySelectorAll(".lit")) lit.classList.remove("lit");
    if (!cell) return;
    const row = `[data-matrix="users"] [data-at^="${cell.r},"]`;
    const column = `[data-matrix="items"] [data-at$=",${cell.c}"]`;
    for (const each of element.querySelectorAll(`${row}, ${column}`)) each.classList.add("lit");
  }

  function draw({ users, items, edges, userVectors, itemVectors, scores, marks, width, legend }) {
    const dimensions = itemVectors.map((_, n) => ({
      name: `dimension ${n + 1}`,
      short: `${n + 1}`,
    }));
    const part = dimensions.length < width ? `, ${dimensions.length} of ${width} numbers` : "";
    const pairs = { rows: users, columns: items };
    const vectors = { signed: true, describe: ({ value }) => decimal(value), content: () => null };
    const sign = (text) => html("b", { class: "sign" }, text);
    element.replaceChildren(
      heatMap(diagram, {
        ...pairs,
        ...edgeCells,
        id: "edges",
        title: "R",
        subtitle: "who chose what",
        values: edges,
      }),
      sign("≈"),
      heatMap(diagram, {
        ...vectors,
        id: "users",
        title: "U",
        subtitle: `users${part}`,
        rows: users.map((user) => ({ key: user.key, name: user.name, short: "" })),
        columns: dimensions,
        values: userVectors,
      }),
      sign("×"),
      heatMap(diagram, {
        ...vectors,
        id: "items",
        title: "Vᵀ",
        subtitle: `items${part}`,
        rows: dimensions,
        columns: items,
        values: itemVectors,
      }),
      sign("="),
      heatMap(diagram, {
        ...pairs,
        id: "scores",
        title: "Scores",
        subtitle: legend,
        signed: true,
        values: scores,
        describe: ({ value }) => `row · column = ${decimal(value)}`,
        content: ({ r, c }) => marks[r][c],
        look: ({ r, c }) => (marks[r][c] && !edges[r][c] ? "picked" : ""),
        onPoint: lightFactors,
      }),
    );
  }

  return { element, draw };
}
