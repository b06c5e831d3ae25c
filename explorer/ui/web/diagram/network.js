// The whole network on vis-network, with physics off: nodes stay where they are put.

import { decimal, edgeTip, html, neighbours, range, svg } from "../dom.js";
import { makeEditor } from "./editor.js";
import { makeLabels } from "./labels.js";
import { sendDots } from "./messages.js";
import { networkShapes } from "./network_shapes.js";
import { openNodeMenu } from "./popups.js";

const ZOOM_STEP = 1.4;
const CROSSING_MILLISECONDS = 1100;
const OPTIONS = {
  physics: false,
  layout: { improvedLayout: false },
  // The wheel and a finger keep scrolling the page; buttons zoom.
  interaction: {
    hover: true,
    zoomView: false,
    dragView: !matchMedia("(pointer: coarse)").matches,
    selectConnectedEdges: false,
    hoverConnectedEdges: false,
  },
  nodes: { chosen: false },
  edges: { smooth: false, hoverWidth: 1.5, selectionWidth: 0, arrowStrikethrough: false },
};

export function networkView(diagram) {
  const surface = html("div", { class: "surface" });
  const [nodeRows, edgeRows] = [new vis.DataSet(), new vis.DataSet()];
  const network = new vis.Network(surface, { nodes: nodeRows, edges: edgeRows }, OPTIONS);
  const labels = makeLabels(diagram, network, { choose, showTip, move });
  const editor = makeEditor(diagram, labels);
  const canvas = svg("svg", { class: "wires", "aria-hidden": "true" });
  const zoom = (factor) => network.moveTo({ scale: network.getScale() * factor });
  const tool = (title, text, onclick) =>
    html("button", { "aria-label": title, title, onclick }, text);
  const tools = html(
    "div",
    { class: "zoom line", "data-unsaved": "" },
    tool("Zoom in", "+", () => zoom(ZOOM_STEP)),
    tool("Zoom out", "−", () => zoom(1 / ZOOM_STEP)),
    tool("Fit the graph in view", "Fit", fit),
    tool("Tidy: lay the graph out afresh", "Tidy", () => diagram.send({ type: "tidy" })),
  );
  const layers = [surface, canvas, labels.element, editor.element, tools];
  const element = html("div", { class: "network" }, layers);
  surface.shapes = () => networkShapes(network, nodeRows, edgeRows);
  surface.firstChild.tabIndex = -1; // The keyboard uses the labels' handles instead.
  let [nodes, edges] = [new Map(), new Map()];
  let scene = null;

  function fit() {
    const points = Object.values(network.getPositions());
    if (!points.length) return network.moveTo({ position: { x: 0, y: 0 }, scale: 1 });
    const [x, y] = ["x", "y"].map((axis) => {
      const values = points.map((point) => point[axis]);
      const [low, high] = [Math.min(...values), Math.max(...values)];
      return { middle: (low + high) / 2, span: high - low };
    });
    const [width, height] = [element.clientWidth - 110, element.clientHeight - 80];
    const scale = Math.min(1, width / x.span, height / y.span);
    if (scale > 0) network.moveTo({ position: { x: x.middle, y: y.middle + 6 }, scale });
  }

  function isOutOfSight(node) {
    const { x, y } = network.canvasToDOM(node);
    return x < 10 || y < 30 || x > element.clientWidth - 10 || y > element.clientHeight - 10;
  }

  function edgeRow({ id, from, to, width, dashed, arrow, colour, opacity }) {
    const [own, hover] = [colour, "accent"].map((name) => diagram.colour(name, opacity));
    const arrows = { to: { enabled: arrow, scaleFactor: 0.6 } };
    const color = { color: own, highlight: own, hover };
    return { id, from, to, width, dashes: dashed, arrows, color, selfReference: { size: 12 } };
  }

  function draw(data) {
    nodes = new Map(data.nodes.map((node) => [node.id, { ...node }]));
    edges = new Map(data.edges.map((edge) => [edge.id, edge]));
    edgeRows.remove(edgeRows.getIds().filter((id) => !edges.has(id)));
    nodeRows.remove(nodeRows.getIds().filter((id) => !nodes.has(id)));
    const added = data.nodes.filter(({ id }) => !nodeRows.get(id));
    // A drag that the server has yet to hear of must not be undone.
    const placed = diagram.settled() || scene !== data.scene ? data.nodes : added;
    nodeRows.update(placed.map(({ id, x, y, shape }) => ({ id, x, y, shape })));
    edgeRows.update(data.edges.map(edgeRow));
    showLayer();
    editor.draw(nodes);
    if (scene !== data.scene || added.some(isOutOfSight)) fit();
    scene = data.scene;
    if (data.walks?.length && !matchMedia("(prefers-reduced-motion)").matches) repeat(data.walks);
  }

  // With shares, a node's area is its weight in the selected node's vector at this layer.
  function showLayer() {
    const { layer } = diagram;
    const most = Math.max(1e-12, ...[...nodes.values()].map((node) => node.shares?.[layer] ?? 0));
    const crowding = nodes.size > 40 ? 0.7 : 1;
    function nodeRow(node) {
      const share = node.shares?.[layer];
      const radius = share === undefined ? 10 * node.scale : 7 + 12 * Math.sqrt(share / most);
      node.radius = crowding * radius;
      node.alpha = share === 0 && !node.ring ? 0.35 : node.opacity;
      node.rippled = node.moves?.[layer] > 0;
      node.remark = share ? decimal(share) : node.note;
      const background = diagram.colour(node.colour, node.alpha);
      const border = node.ring ? diagram.colour(node.ring) : background;
      const size = node.radius * (node.kind === "item" ? 0.9 : 1);
      return { id: node.id, size, borderWidth: node.ring ? 3 : 0, color: { background, border } };
    }
    nodeRows.update([...nodes.values()].map(nodeRow));
    labels.draw(nodes);
  }

  function dot(start, end, width) {
    const [from, to] = [network.getPosition(start), network.getPosition(end)];
    const between = (t) => ({ x: from.x + (to.x - from.x) * t, y: from.y + (to.y - from.y) * t });
    return { radius: 2.5 + 0.7 * width, at: (t) => network.canvasToDOM(between(t)) };
  }

  function animate(cancelled) {
    const bothWays = ({ from, to, width }) => [dot(from, to, width), dot(to, from, width)];
    const dots = [...edges.values()].flatMap(bothWays);
    return sendDots(canvas, [dots], CROSSING_MILLISECONDS, cancelled);
  }

  // A dot keeps travelling along each walk until the picture changes.
  async function repeat(walks) {
    const drawn = nodes;
    const cancelled = () => nodes !== drawn || !element.isConnected;
    const leg = (n) =>
      walks.filter((walk) => walk[n + 1]).map((walk) => dot(walk[n], walk[n + 1], 4));
    const steps = range(Math.max(2, ...walks.map((walk) => walk.length)) - 1);
    while (!cancelled()) await sendDots(canvas, steps.map(leg), CROSSING_MILLISECONDS, cancelled);
  }

  function showTip(key) {
    const { layer, data } = diagram;
    const node = nodes.get(key);
    const lines = [
      node.name,
      neighbours(node),
      node.shares &&
        `weight ${decimal(node.shares[layer])} in layer ${layer} of ${data.centre.name}`,
      node.rippled && `moved by ${decimal(node.moves[layer])}`,
      node.note,
    ];
    diagram.showTip(labels.handle(key), lines.filter(Boolean));
  }

  function choose(key) {
    if (diagram.data.editing) editor.chooseNode(nodes.get(key));
    else openNodeMenu(diagram, labels.handle(key), nodes.get(key));
  }

  function move(key, dx = 0, dy = 0) {
    const { x, y } = network.getPosition(key);
    network.moveNode(key, x + dx, y + dy);
    diagram.send({ type: "move", node: key, x: x + dx, y: y + dy });
  }

  function caption(layer) {
    const { centre, editing, rippled } = diagram.data;
    if (rippled) return `Green: the embeddings that the edit moved, at K = ${layer}.`;
    if (layer === 0) return "Each node starts with its own vector.";
    if (editing) return "Every node sends its vector along each edge.";
    return `Size and number: how much of each starting vector is in ${centre.name}'s layer ${layer}.`;
  }

  function inWindow({ DOM: { x, y } }) {
    const frame = surface.getBoundingClientRect();
    return { x: frame.x + x, y: frame.y + y };
  }
  network.on("click", ({ nodes: [key], edges: [id], pointer }) => {
    network.unselectAll();
    key ??= labels.under(pointer.DOM);
    if (key) choose(key);
    else if (diagram.data.editing && id) editor.chooseEdge(edges.get(id), inWindow(pointer));
    else if (diagram.data.editing) editor.chooseSpot(pointer.canvas, inWindow(pointer));
  });
  network.on("dragEnd", ({ nodes: [key] }) => key && move(key));
  network.on("hoverNode", ({ node }) => showTip(node));
  network.on("hoverEdge", ({ edge: id, pointer }) => {
    const { from, to, weight, note } = edges.get(id);
    const [title, formula] = edgeTip(nodes.get(from), nodes.get(to), weight);
    diagram.showTip(inWindow(pointer), [title, note || (weight ? formula : "")]);
  });
  for (const event of ["dragStart", "blurNode", "blurEdge"]) network.on(event, diagram.hideTip);

  function resize() {
    network.setSize("100%", "100%");
    network.redraw();
    fit();
  }

  const destroy = () => network.destroy();
  return { element, draw, resize, light: labels.light, showLayer, caption, animate, destroy };
}
