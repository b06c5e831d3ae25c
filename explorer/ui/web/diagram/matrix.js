// The graph as matrices: R, Ã and Ãᵏ by their one telling block, or A and Ãᵏ whole.

import { counted, decimal, html, weightFormula } from "../dom.js";
import { edgeCells, heatMap, raised } from "./heat_map.js";
import { openNodeMenu } from "./popups.js";

function walksMap(diagram, layer, more) {
  const edges = counted(layer, "edge");
  return heatMap(diagram, {
    id: "power",
    title: `Ã${raised(layer)}`,
    subtitle: `all walks of ${edges}`,
    values: diagram.data.powers[layer],
    describe: ({ value }) => (value ? `total weight ${decimal(value)}` : `no walk of ${edges}`),
    onClick: menuOf(diagram),
    ...more,
  });
}

function menuOf(diagram) {
  return ({ row, column }, anchor) =>
    openNodeMenu(diagram, anchor, column.key === diagram.data.centre.key ? row : column);
}

// `still` draws the matrices that no layer changes, and `power` the last one.
function matrices(diagram, still, power) {
  const element = html("div", { class: "matrices" });
  let drawnLayer = null;

  function draw(data) {
    const focused = element.getRootNode().activeElement?.dataset?.cell;
    drawnLayer = null;
    element.replaceChildren(...still(data), html("figure"));
    if (focused)
      element.querySelector(`[data-cell="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
  }

  function showLayer(layer) {
    if (layer !== drawnLayer) element.lastChild.replaceWith(power(diagram.data, layer));
    drawnLayer = layer;
  }

  const caption = (layer) =>
    `Layer ${layer} is Ã${raised(layer)} times the starting vectors. ${diagram.data.part}`;
  return { element, draw, showLayer, caption };
}

export function matrixView(diagram) {
  const toggle = ({ row, column }) =>
    diagram.send({ type: "toggle", node: row.key, other: column.key });

  function still({ users, items, weights, editing }) {
    const block = { rows: users, columns: items, onClick: editing ? toggle : menuOf(diagram) };
    return [
      heatMap(diagram, {
        ...block,
        ...edgeCells,
        id: "edges",
        title: "R",
        subtitle: editing ? "click a cell to edit" : "who chose what",
        values: weights.map((row) => row.map(Math.ceil)),
      }),
      heatMap(diagram, {
        ...block,
        id: "weights",
        title: "Ã",
        subtitle: "each edge's weight",
        values: weights,
        describe: ({ row, column, value }) =>
          value ? weightFormula(row, column, value) : "no edge",
      }),
    ];
  }

  return matrices(diagram, still, ({ users, items, centre, linked }, layer) => {
    const own = centre.kind === "user" ? users : items;
    const [rows, columns] = layer % 2 || (layer && linked) ? [users, items] : [own, own];
    return walksMap(diagram, layer, { rows, columns });
  });
}

export function edgesView(diagram) {
  const element = html("div", { class: "matrices" });
  const draw = ({ users: rows, items: columns, edges: values }) => {
    const titles = { id: "edges", title: "R", subtitle: "a 1 for each edge" };
    element.replaceChildren(heatMap(diagram, { ...titles, ...edgeCells, rows, columns, values }));
  };
  return { element, draw };
}

export function blocksView(diagram) {
  const whole = ({ users, items, tags }) => ({
    rows: [...users, ...items, ...tags],
    columns: [...users, ...items, ...tags],
    marksOnly: true,
    look: ({ row, column }) => (row.kind === column.kind ? "alike" : ""),
  });
  const still = (data) => [
    heatMap(diagram, {
      ...whole(data),
      ...edgeCells,
      id: "edges",
      title: "A",
      subtitle: data.linked
        ? "friendships at the top left, R beside them, and tags last"
        : "R at the top right, Rᵀ at the bottom left, and zeros between nodes of one kind",
      values: data.powers[1].map((row) => row.map(Math.sign)),
      onClick: menuOf(diagram),
    }),
  ];
  const view = matrices(diagram, still, (data, layer) => walksMap(diagram, layer, whole(data)));
  view.element.classList.add("blocks");
  return view;
}
