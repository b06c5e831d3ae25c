// A column for each hop from the selected node, joined by the edges that messages travel along.

import {
  counted,
  decimal,
  edgeTip,
  fill,
  html,
  linkKind,
  named,
  neighbours,
  overlaps,
  svg,
  tween,
  wirePath,
  wirePoint,
} from "../dom.js";
import { makePopularity } from "./popularity.js";
import { openNodeMenu, whenPointed } from "./popups.js";

const LEG_MILLISECONDS = 520;
const FEW_EDGES = 8; // up to this many, every weight is written out
const MANY_EDGES = 30;
const NUMBERS = "Edges' weights, and under each name its shortest paths and their total weight";
const LINK_WIDTH = 2; // wider dashes would run together

export function hopsView(diagram) {
  const wires = svg("svg", { class: "wires" });
  const columns = html("div", { class: "columns" });
  const board = html("div", { class: "paths" }, wires, columns);
  const popularity = makePopularity(diagram, (key) => light(key));
  const element = html("div", { class: "hops" }, board, popularity.element);
  let nodes = new Map();
  let edges = [];
  let layer = 0;
  let pointed = null;
  let numbersByDefault = null;
  const numbers = html("input", { type: "checkbox", onchange: () => draw(diagram.data) });

  function chip(node) {
    const { centre, target } = diagram.data;
    const figures = node.hop > 0 && `${decimal(node.weight)} · ${counted(node.paths, "path")}`;
    const tip = [node.name, neighbours(node)];
    if (figures) {
      tip.push(`first reaches ${centre.name} at layer ${node.hop}`);
      tip.push(`along ${counted(node.paths, "path")}, of total weight ${decimal(node.weight)}`);
    }
    return html(
      "button",
      {
        class: `chip ${node.kind} ${node.key === target ? "target" : ""} ${node.hop ? "" : "centre"}`,
        "data-node": node.key,
        onclick: (event) => openNodeMenu(diagram, event.currentTarget, node),
        ...whenPointed(
          (anchor) => {
            light(node.key);
            diagram.showTip(anchor, tip);
          },
          () => {
            light(null);
            diagram.hideTip();
          },
        ),
      },
      html(
        "span",
        { class: "line" },
        named(node),
        node.rank && html("span", { class: "rank" }, `#${node.rank}`),
      ),
      figures && numbers.checked && html("small", {}, figures),
    );
  }

  const isMany = () => diagram.data.columns.length > 5;
  const meaning = (hop) =>
    diagram.data.centre.kind === "user" &&
    !diagram.data.linked &&
    !isMany() &&
    [null, "what they chose", "who else chose that", "what else those chose"][hop];

  function column({ nodes: members, count, kind }, hop) {
    const shown = members.length < count ? `${members.length} of ` : "";
    const size = hop ? shown + counted(count, kind) : `this ${kind}`;
    return html(
      "div",
      { class: "column", "data-hop": hop },
      html(
        "header",
        {},
        html("b", {}, hop ? `Hop ${hop}` : "Start"),
        html("span", {}, (!numbers.checked && !shown && meaning(hop)) || size),
      ),
      html(
        "div",
        { class: "chips" },
        members.map((node) => nodes.get(node.key).chip),
      ),
    );
  }

  function draw(data) {
    if (data.numbers !== numbersByDefault) numbers.checked = data.numbers;
    numbersByDefault = data.numbers;
    const focused = element.getRootNode().activeElement?.dataset?.node;
    columns.replaceChildren(); // first, as a chip that loses the focus still lights the old edges
    nodes = new Map(
      data.columns
        .flatMap((each) => each.nodes)
        .map((node) => [node.key, { ...node, chip: chip(node) }]),
    );
    edges = data.edges.map(([near, far, weight]) => ({
      near: nodes.get(near),
      far: nodes.get(far),
      weight,
    }));
    columns.replaceChildren(...data.columns.map(column));
    columns.style.setProperty("--columns", data.columns.length);
    columns.classList.toggle("many", isMany());
    if (!edges.length)
      columns.append(
        html("p", { class: "empty" }, `${data.centre.name} has no edge, so no message arrives.`),
      );
    popularity.draw(numbers.checked ? data.popularity : []);
    pointed = null;
    drawWires();
    nodes.get(focused)?.chip.focus({ preventScroll: true });
  }

  function drawWires() {
    const frame = board.getBoundingClientRect();
    for (const node of nodes.values()) {
      const box = node.chip.getBoundingClientRect();
      node.box = { x: box.x - frame.x, y: box.y - frame.y, width: box.width, height: box.height };
    }
    wires.classList.toggle("crowded", edges.length > MANY_EDGES);
    const plain = edges.filter((edge) => !linkKind(edge.near, edge.far));
    const heaviest = Math.max(...plain.map((edge) => edge.weight));
    wires.replaceChildren(
      ...edges.map((edge) => {
        const [from, to] = [edge.near.box, edge.far.box];
        edge.ends = [from.x + from.width, from.y + from.height / 2, to.x, to.y + to.height / 2];
        const d = wirePath(...edge.ends);
        const width = ((edges.length > MANY_EDGES ? 3.5 : 6) * edge.weight) / heaviest;
        edge.width = plain.includes(edge) ? Math.max(0.75, width) : LINK_WIDTH;
        edge.group = svg(
          "g",
          {
            class: `wire ${linkKind(edge.near, edge.far) || ""}`,
            "data-edge": `${edge.near.key}|${edge.far.key}`,
            onpointermove: ({ x, y }) =>
              diagram.showTip({ x, y }, edgeTip(edge.near, edge.far, edge.weight)),
            onpointerleave: diagram.hideTip,
          },
          svg("path", { d, class: "line", "stroke-width": edge.width }),
          svg("path", { d, class: "grip" }),
        );
        return edge.group;
      }),
    );
    showLayer(layer);
  }

  function writeWeights(chosen) {
    wires.querySelectorAll("text").forEach((text) => text.remove());
    const taken = [...nodes.values()].map((node) => node.box);
    for (const edge of numbers.checked ? chosen : []) {
      const spot = [0.5, 0.3, 0.7, 0.2, 0.8]
        .map((share) => wirePoint(edge.ends, share))
        .map(({ x, y }) => ({ x: x - 22, y: y - 8, width: 44, height: 16 }))
        .find((box) => !taken.some((other) => overlaps(box, other)));
      if (!spot) continue;
      taken.push(spot);
      wires.append(svg("text", { x: spot.x + 22, y: spot.y + 12 }, decimal(edge.weight)));
    }
  }

  // Lights every drawn path from the start to the pointed node, or else to the item in question.
  function light(key) {
    pointed = nodes.has(key) ? key : null;
    const end = nodes.get(pointed ?? diagram.data.target);
    // After the last layer, the paths in question show even where the messages stop short.
    const arrived = end && (end.hop <= layer || (layer > 0 && layer === diagram.data.layers));
    const onPath = new Set(end && (pointed || arrived) ? [end] : []);
    for (const edge of edges.toReversed()) if (onPath.has(edge.far)) onPath.add(edge.near);
    for (const edge of edges) edge.group.classList.toggle("lit", onPath.has(edge.far));
    for (const node of nodes.values()) node.chip.classList.toggle("lit", onPath.has(node));
    const lit = edges.filter((edge) => onPath.has(edge.far));
    wires.append(...lit.map((edge) => edge.group)); // on top of the others
    if (edges.length <= FEW_EDGES) writeWeights(edges);
    else
      writeWeights(lit.length <= FEW_EDGES && (pointed || edges.length <= MANY_EDGES) ? lit : []);
    popularity.light(key ?? diagram.data.target);
  }

  function showLayer(to) {
    layer = to;
    columns.querySelectorAll(".column").forEach((each, hop) => {
      each.classList.toggle("beyond", hop > layer);
      each.classList.toggle("current", hop === layer);
    });
    for (const edge of edges) edge.group.classList.toggle("beyond", edge.far.hop > layer);
    popularity.showLayer(layer);
    light(pointed);
  }

  // What arrives at layer k set out k hops away, and has crossed one edge in each layer.
  async function animate(to, cancelled) {
    for (let hop = Math.min(to, diagram.data.columns.length - 1); hop > 0; hop--) {
      const moving = edges
        .filter((edge) => edge.far.hop === hop)
        .map((edge) => [edge, svg("circle", { class: "message", r: 3 + edge.width * 0.7 })]);
      wires.append(...moving.map(([, dot]) => dot));
      const arrived = await tween(
        LEG_MILLISECONDS,
        (progress) => {
          for (const [edge, dot] of moving) {
            const { x, y } = wirePoint(edge.ends, 1 - progress);
            fill(dot, { cx: x, cy: y }, []);
          }
        },
        cancelled,
      );
      moving.forEach(([, dot]) => dot.remove());
      if (!arrived) return;
    }
    nodes.get(diagram.data.centre.key).chip.animate({ scale: [1, 1.15, 1] }, LEG_MILLISECONDS);
  }

  function caption(at) {
    const { columns: all, centre } = diagram.data;
    if (at === 0) return `${centre.name} starts with its own vector alone.`;
    if (!all[at]) return "No new node is reached: messages now only echo back and forth.";
    const { count, kind, pathsDrawn, paths } = all[at];
    const senders = counted(count, at === 1 ? kind : `more ${kind}`);
    const news = `Messages from ${senders} reach ${centre.name}`;
    if (pathsDrawn === paths) return `${news}, along ${counted(paths, "path")}.`;
    return `${news}. Drawn: ${pathsDrawn.toLocaleString("en")} of ${counted(paths, "path")}.`;
  }

  const resizes = new ResizeObserver(() => diagram.data && drawWires());
  resizes.observe(board);
  resizes.observe(columns);
  const tools = html("label", { title: NUMBERS }, numbers, " Numbers");
  return {
    element,
    tools,
    draw,
    showLayer,
    animate,
    caption,
    light,
    destroy: () => resizes.disconnect(),
  };
}
