// A column for each hop from the selected node, joined by the edges that messages travel along.

import {
  counted,
  decimal,
  edgeTip,
  html,
  linkKind,
  named,
  neighbours,
  overlaps,
  svg,
  wirePath,
  wirePoint,
} from "../dom.js";
import { hopColumn, makeBoard } from "./board.js";
import { keepingFocus } from "./keyboard.js";
import { openNodeMenu } from "./popups.js";

const FEW_EDGES = 8; // Up to this many, every weight is written out.
const MANY_EDGES = 30;
const MANY = 6; // From this many columns, or nodes in a column, the type is small.
const LINK_WIDTH = 2; // Wider dashes would run together.
const NUMBERS = "Edges' weights, and under each name its shortest paths and their total weight";
const MEANINGS = [null, "what they chose", "who else chose that", "what else those chose"];

export function hopsView(diagram) {
  const board = makeBoard("hops");
  const { element, canvas, columns } = board;
  const numbers = html("input", { type: "checkbox", onchange: () => draw(diagram.data) });
  let [nodes, edges] = [new Map(), []];
  let pointed = null;
  let numbersByDefault = null;

  function chip(node) {
    const { centre, target } = diagram.data;
    const [paths, weight] = [counted(node.paths, "path"), decimal(node.weight)];
    const tip = [node.name, neighbours(node)];
    if (node.hop) {
      tip.push(`first reaches ${centre.name} at layer ${node.hop}`);
      tip.push(`along ${paths}, of total weight ${weight}`);
    }
    const look = `box chip ${node.key === target || !node.hop ? "chosen" : ""}`;
    const rank = node.rank && html("span", { class: "rank" }, `#${node.rank}`);
    const title = html("span", { class: "line" }, named(node), rank);
    const figures = node.hop > 0 && numbers.checked && html("small", {}, `${weight} · ${paths}`);
    const attributes = {
      class: look,
      name: node.key,
      "data-node": node.key,
      onclick: (event) => openNodeMenu(diagram, event.currentTarget, node),
      ...diagram.pointing(tip, (on) => light(on ? node.key : null)),
    };
    return html("button", attributes, title, figures);
  }

  function column({ nodes: members, count, kind }, hop, all) {
    const { centre, linked } = diagram.data;
    const shown = members.length < count ? `${members.length} of ` : "";
    const size = hop ? shown + counted(count, kind) : `this ${kind}`;
    const isPlain = centre.kind === "user" && !linked && all.length < MANY;
    const meaning = isPlain && !numbers.checked && !shown && MEANINGS[hop];
    const chips = members.map((node) => nodes.get(node.key).chip);
    const drawn = hopColumn(hop, meaning || size, chips);
    drawn.classList.toggle("dense", Math.max(members.length, all.length) >= MANY);
    return drawn;
  }

  function build(data) {
    const all = data.columns.flatMap((each) => each.nodes);
    nodes = new Map(all.map((node) => [node.key, { ...node, chip: chip(node) }]));
    edges = data.edges.map(([a, b, weight]) => ({ near: nodes.get(a), far: nodes.get(b), weight }));
    columns.replaceChildren(...data.columns.map(column));
    columns.style.setProperty("--columns", data.columns.length);
    element.classList.toggle("many", data.columns.length >= MANY);
    element.classList.toggle("crowded", edges.length > MANY_EDGES);
    pointed = null;
    drawWires();
  }

  function draw(data) {
    if (data.numbers !== numbersByDefault) numbers.checked = data.numbers;
    numbersByDefault = data.numbers;
    keepingFocus(element, () => build(data));
  }

  function drawWires() {
    const plain = edges.filter((edge) => !linkKind(edge.near, edge.far));
    const scale = (edges.length > MANY_EDGES ? 3.5 : 6) / Math.max(...plain.map((e) => e.weight));
    for (const edge of edges) {
      const { near, far, weight } = edge;
      const link = linkKind(near, far) || "";
      edge.ends = board.ends(near.chip, far.chip);
      edge.width = link ? LINK_WIDTH : Math.max(0.75, scale * weight);
      const d = wirePath(...edge.ends);
      const attributes = {
        class: `wire ${link}`,
        "data-edge": `${near.key}|${far.key}`,
        "stroke-width": edge.width,
        onpointermove: ({ x, y }) => diagram.showTip({ x, y }, edgeTip(near, far, weight)),
        onpointerleave: diagram.hideTip,
      };
      edge.wire = svg("g", attributes, svg("path", { d }), svg("path", { d, class: "grip" }));
    }
    canvas.replaceChildren(...edges.map((edge) => edge.wire));
    showLayer();
  }

  function writeWeights(chosen) {
    for (const text of canvas.querySelectorAll("text")) text.remove();
    if (!numbers.checked) return;
    const taken = [...nodes.values()].map((node) => board.place(node.chip));
    for (const edge of chosen) {
      const spot = [0.5, 0.3, 0.7, 0.2, 0.8]
        .map((share) => wirePoint(edge.ends, share))
        .map(({ x, y }) => ({ x: x - 22, y: y - 8, width: 44, height: 16 }))
        .find((box) => !taken.some((other) => overlaps(box, other)));
      if (!spot) continue;
      taken.push(spot);
      canvas.append(svg("text", { x: spot.x + 22, y: spot.y + 12 }, decimal(edge.weight)));
    }
  }

  // Lights every drawn path from the start to the pointed node, or else to the item in question.
  function light(key) {
    const { layer, data } = diagram;
    pointed = nodes.has(key) ? key : null;
    const end = nodes.get(pointed ?? data.target);
    // After the last layer, the paths in question show even where the messages stop short.
    const shows = end && (pointed || end.hop <= layer || (layer > 0 && layer === data.layers));
    const onPath = new Set(shows ? [end] : []);
    for (const edge of edges.toReversed()) if (onPath.has(edge.far)) onPath.add(edge.near);
    for (const edge of edges) edge.wire.classList.toggle("lit", onPath.has(edge.far));
    for (const node of nodes.values()) node.chip.classList.toggle("lit", onPath.has(node));
    const lit = edges.filter((edge) => onPath.has(edge.far));
    canvas.append(...lit.map((edge) => edge.wire)); // This puts them on top of the others.
    const hasRoom = lit.length <= FEW_EDGES && (pointed || edges.length <= MANY_EDGES);
    if (edges.length <= FEW_EDGES) writeWeights(edges);
    else writeWeights(hasRoom ? lit : []);
  }

  function showLayer() {
    const isBeyond = ({ hop }) => hop > diagram.layer;
    board.markHops(diagram.layer);
    for (const node of nodes.values()) node.chip.classList.toggle("beyond", isBeyond(node));
    for (const edge of edges) edge.wire.classList.toggle("beyond", isBeyond(edge.far));
    light(pointed);
  }

  const dotsFrom = (hop) =>
    edges
      .filter((edge) => edge.far.hop === hop)
      .map((edge) => ({ radius: 3 + 0.7 * edge.width, at: (t) => wirePoint(edge.ends, 1 - t) }));

  function caption(layer) {
    const { columns: all, centre } = diagram.data;
    if (!edges.length) return `${centre.name} has no edge, so no message arrives.`;
    if (layer === 0) return `${centre.name} starts with its own vector alone.`;
    if (!all[layer]) return "No new node is reached: messages now only echo back and forth.";
    const { count, kind, pathsDrawn, paths } = all[layer];
    const senders = counted(count, layer === 1 ? kind : `more ${kind}`);
    const news = `Messages from ${senders} reach ${centre.name}`;
    if (pathsDrawn === paths) return `${news}, along ${counted(paths, "path")}.`;
    return `${news}. Drawn: ${pathsDrawn.toLocaleString("en")} of ${counted(paths, "path")}.`;
  }

  const tools = html("label", { title: NUMBERS }, numbers, " Numbers");
  const animate = (cancelled) => board.sendToStart(diagram.layer, dotsFrom, cancelled);
  return { element, tools, draw, resize: drawWires, light, showLayer, caption, animate };
}
