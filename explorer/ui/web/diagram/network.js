// The whole network on vis-network, with physics off: nodes stay where they are put.

import { decimal, edgeTip, html, neighbours } from "../dom.js";
import { makeEditor } from "./editor.js";
import { makeLabels } from "./labels.js";
import { makeMessages } from "./messages.js";
import { networkShapes } from "./network_shapes.js";
import { openNodeMenu } from "./popups.js";

const ZOOM_STEP = 1.4;
const NETWORK_OPTIONS = {
  physics: false,
  layout: { improvedLayout: false },
  // The wheel keeps scrolling the page; buttons zoom.
  interaction: {
    hover: true,
    zoomView: false,
    selectConnectedEdges: false,
    hoverConnectedEdges: false,
  },
  nodes: { chosen: false },
  edges: { smooth: false, hoverWidth: 1.5, selectionWidth: 0, arrowStrikethrough: false },
};

export function networkView(diagram) {
  const surface = html("div", { class: "surface" });
  const nodeRows = new vis.DataSet();
  const edgeRows = new vis.DataSet();
  const element = html("div", { class: "network" }, surface);
  const network = new vis.Network(surface, { nodes: nodeRows, edges: edgeRows }, NETWORK_OPTIONS);
  const labels = makeLabels(diagram, network, { choose, tip: nodeTip, move });
  const messages = makeMessages(diagram, network);
  const editor = makeEditor(diagram, labels);
  surface.shapes = () => networkShapes(network, nodeRows, edgeRows);
  const zoom = (factor) => network.moveTo({ scale: network.getScale() * factor });
  const tool = (label, text, onclick) =>
    html("button", { "aria-label": label, title: label, onclick }, text);
  element.append(
    messages.element,
    labels.element,
    editor.element,
    html(
      "div",
      { class: "zoom", "data-unsaved": "" },
      tool("Zoom in", "+", () => zoom(ZOOM_STEP)),
      tool("Zoom out", "−", () => zoom(1 / ZOOM_STEP)),
      tool("Fit the graph in view", "Fit", fit),
    ),
  );
  let nodes = new Map();
  let edges = new Map();
  let layer = 0;
  let scene = null;

  function fit() {
    const points = Object.values(network.getPositions());
    if (!points.length) return network.moveTo({ position: { x: 0, y: 0 }, scale: 1 });
    const [x, y] = ["x", "y"].map((axis) => {
      const values = points.map((point) => point[axis]);
      return { low: Math.min(...values), high: Math.max(...values) };
    });
    const scale = Math.min(
      1,
      (element.clientWidth - 110) / (x.high - x.low),
      (element.clientHeight - 80) / (y.high - y.low),
    );
    if (scale > 0)
      network.moveTo({ position: { x: (x.low + x.high) / 2, y: (y.low + y.high) / 2 + 6 }, scale });
  }

  function isOutOfSight(node) {
    const { x, y } = network.canvasToDOM(node);
    return x < 10 || y < 30 || x > element.clientWidth - 10 || y > element.clientHeight - 10;
  }

  function draw(data) {
    nodes = new Map(data.nodes.map((node) => [node.id, { ...node, key: node.id }]));
    edges = new Map(data.edges.map((edge) => [edge.id, edge]));
    edgeRows.remove(edgeRows.getIds().filter((id) => !edges.has(id)));
    nodeRows.remove(nodeRows.getIds().filter((id) => !nodes.has(id)));
    const added = data.nodes.filter(({ id }) => !nodeRows.get(id));
    // A drag that the server has yet to hear of must not be undone.
    const placed = data.nodes.filter(({ id }) => diagram.settled() || !nodeRows.get(id));
    nodeRows.update(placed.map(({ id, x, y, shape }) => ({ id, x, y, shape })));
    edgeRows.update(
      data.edges.map((edge) => ({
        id: edge.id,
        from: edge.from,
        to: edge.to,
        width: edge.width,
        dashes: edge.dashed,
        arrows: { to: { enabled: edge.arrow, scaleFactor: 0.6 } },
        selfReference: { size: 12 },
        color: Object.fromEntries(
          ["color", "hover", "highlight"].map((state) => [
            state,
            diagram.colour(state === "hover" ? "accent" : edge.colour, edge.opacity),
          ]),
        ),
      })),
    );
    editor.draw(nodes);
    showLayer(layer);
    if (scene !== data.scene || added.some(isOutOfSight)) fit();
    scene = data.scene;
    messages.repeat(data.walks);
  }

  // With shares, a node's area is its weight in the selected node's vector at this layer.
  function showLayer(to) {
    layer = to;
    const most = Math.max(1e-12, ...[...nodes.values()].map((node) => node.shares?.[layer] ?? 0));
    const crowding = nodes.size > 40 ? 0.7 : 1;
    for (const node of nodes.values()) {
      const share = node.shares?.[layer];
      node.radius =
        crowding * (share === undefined ? 10 * node.scale : 7 + 12 * Math.sqrt(share / most));
      node.alpha = share === 0 && !node.ring ? 0.35 : node.opacity;
      node.rippled = node.moves?.[layer] > 0;
      node.remark = share ? decimal(share) : node.note;
    }
    nodeRows.update(
      [...nodes.values()].map((node) => {
        const background = diagram.colour(node.colour, node.alpha);
        const border = node.ring ? diagram.colour(node.ring) : background;
        const size = node.radius * (node.kind === "item" ? 0.9 : 1);
        return { id: node.id, size, borderWidth: node.ring ? 3 : 0, color: { background, border } };
      }),
    );
    labels.draw(nodes);
  }

  function nodeTip(node) {
    const lines = [node.name, neighbours(node)];
    const share = node.shares?.[layer];
    if (share !== undefined)
      lines.push(`weight ${decimal(share)} in layer ${layer} of ${diagram.data.centre.name}`);
    if (node.rippled) lines.push(`moved by ${decimal(node.moves[layer])}`);
    return node.note ? [...lines, node.note] : lines;
  }

  function choose(node) {
    if (diagram.data.editing) editor.chooseNode(node);
    else if (diagram.data.centre) openNodeMenu(diagram, labels.handle(node.key), node);
  }

  function move(key, dx = 0, dy = 0) {
    const { x, y } = network.getPosition(key);
    network.moveNode(key, x + dx, y + dy);
    diagram.send({ type: "move", node: key, x: x + dx, y: y + dy });
  }

  function caption(at) {
    const { centre, editing, rippled } = diagram.data;
    if (rippled) return `Green: the embeddings that the edit moved, at K = ${at}.`;
    if (editing || !at)
      return at
        ? "Every node sends its vector along each edge."
        : "Each node starts with its own vector.";
    return `Size and number: how much of each starting vector is in ${centre.name}'s layer ${at}.`;
  }

  const inWindow = ({ x, y }) => {
    const frame = surface.getBoundingClientRect();
    return { x: frame.x + x, y: frame.y + y };
  };
  network.on("click", ({ nodes: [key], edges: [id], pointer }) => {
    network.unselectAll();
    key ??= labels.under(pointer.DOM);
    if (key !== undefined) choose(nodes.get(key));
    else if (diagram.data.editing && id !== undefined)
      editor.chooseEdge(edges.get(id), inWindow(pointer.DOM));
    else if (diagram.data.editing) editor.chooseSpot(pointer.canvas, inWindow(pointer.DOM));
  });
  network.on("dragStart", diagram.hideTip);
  network.on("dragEnd", ({ nodes: [key] }) => key !== undefined && move(key));
  network.on("hoverNode", ({ node }) =>
    diagram.showTip(labels.handle(node), nodeTip(nodes.get(node))),
  );
  network.on("hoverEdge", ({ edge: id, pointer }) => {
    const { from, to, weight, note } = edges.get(id);
    const [title, formula] = edgeTip(nodes.get(from), nodes.get(to), weight ?? 0);
    diagram.showTip(inWindow(pointer.DOM), [title, note || (weight ? formula : "")]);
  });
  network.on("blurNode", diagram.hideTip);
  network.on("blurEdge", diagram.hideTip);
  const resizes = new ResizeObserver(() => {
    network.setSize("100%", "100%");
    network.redraw();
    fit();
  });
  resizes.observe(element);

  return {
    element,
    draw,
    showLayer,
    light: labels.light,
    animate: (_, cancelled) =>
      messages.send(
        [...edges.values()].flatMap(({ from, to, width }) => [
          { nodes: [from, to], width },
          { nodes: [to, from], width },
        ]),
        cancelled,
      ),
    caption,
    destroy: () => {
      resizes.disconnect();
      network.destroy();
    },
  };
}
