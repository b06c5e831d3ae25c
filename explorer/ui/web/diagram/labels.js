// Over the network's canvas: each node's name, placed clear of the others, and a handle that the
// keyboard can reach. Unlike names on the canvas, these keep their size at any zoom.

import { html, overlaps, typeScale } from "../dom.js";
import { onArrows } from "./keyboard.js";

const NAME_HEIGHT = 14;
const NUDGE = 20;

function spotsAround(box, size) {
  const [x, y] = [box.x + (box.width - size.width) / 2, box.y + (box.height - size.height) / 2];
  return [
    { x, y: box.y + box.height + 0.5, ...size },
    { x, y: box.y - size.height - 0.5, ...size },
    { x: box.x + box.width + 2, y, ...size },
    { x: box.x - size.width - 2, y, ...size },
  ];
}

export function makeLabels(diagram, network, { choose, showTip, move }) {
  const element = html("div", { class: "labels" });
  const parts = new Map();

  function create(key) {
    const handle = html("button", {
      class: "handle",
      name: key,
      "data-node": key,
      onclick: () => choose(key),
      onfocus: () => showTip(key),
      onblur: diagram.hideTip,
      onkeydown: onArrows((right, down) => move(key, NUDGE * right, NUDGE * down)),
    });
    const label = html("div", { class: "label", "data-label": key });
    element.append(handle, label);
    return { handle, label };
  }

  function draw(nodes) {
    for (const [key, { handle, label }] of parts) {
      if (nodes.has(key)) continue;
      for (const part of [handle, label]) part.remove();
      parts.delete(key);
    }
    for (const [key, node] of nodes) {
      if (!parts.has(key)) parts.set(key, create(key));
      const { handle, label } = Object.assign(parts.get(key), { node });
      handle.ariaLabel = `${node.kind} ${node.name}`;
      handle.classList.toggle("moved", node.rippled);
      label.className = `label ${node.alpha < 0.5 ? "faint" : ""} ${node.ring ? "strong" : ""}`;
      const name = html("span", { class: "name" }, node.name);
      label.replaceChildren(name, html("small", {}, node.remark));
    }
    arrange();
  }

  function arrange() {
    const all = [...parts.values()];
    const { clientWidth: width, clientHeight: height } = element;
    const nameHeight = NAME_HEIGHT * typeScale();
    for (const part of all) {
      const { x, y } = network.canvasToDOM(network.getPosition(part.node.key));
      const r = part.node.radius * network.getScale() + 2;
      part.box = { x: x - r, y: y - r, width: 2 * r, height: 2 * r };
      part.size = { width: part.label.offsetWidth, height: part.label.offsetHeight };
    }
    const taken = all.map((part) => part.box);
    const isClear = (spot) =>
      Math.min(spot.x, spot.y, width - spot.x - spot.width, height - spot.y - spot.height) >= 0 &&
      !taken.some((other) => overlaps(spot, other));
    const priority = ({ node }) => (node.ring ? 100 : 0) + node.radius * node.alpha;
    for (const part of all.sort((a, b) => priority(b) - priority(a))) {
      const { node, handle, label, size, box } = part;
      // Where there is no room for both lines, the name stands alone.
      const spots = [size, { ...size, height: nameHeight }].flatMap((it) => spotsAround(box, it));
      const spot = spots.find(isClear) ?? (node.ring && spots[0]);
      handle.style.cssText = `left: ${box.x}px; top: ${box.y}px; width: ${box.width}px`;
      label.style.cssText = spot ? `left: ${spot.x}px; top: ${spot.y}px` : "visibility: hidden";
      label.classList.toggle("short", spot?.height < size.height);
      part.spot = spot;
      if (spot) taken.push(spot);
    }
  }

  // The key of the node whose name is at this point.
  function under(point) {
    const covers = ({ spot }) => spot && overlaps(spot, { ...point, width: 0, height: 0 });
    return [...parts.values()].find(covers)?.node.key;
  }

  network.on("afterDrawing", () => {
    if ([...parts.keys()].every((key) => network.body.nodes[key])) arrange();
  });
  const light = (lit) =>
    parts.forEach(({ handle }, key) => handle.classList.toggle("lit", key === lit));
  return { element, draw, under, light, handle: (key) => parts.get(key).handle };
}
