// Over the network's canvas: each node's name, placed clear of the others, and a handle that the
// keyboard can reach. Unlike names on the canvas, these keep their size at any zoom.

import { fill, html, overlaps, typeScale } from "../dom.js";

const NAME_HEIGHT = 14;
const NUDGES = { ArrowLeft: [-20, 0], ArrowRight: [20, 0], ArrowUp: [0, -20], ArrowDown: [0, 20] };

function spotsAround(box, size) {
  const [x, y] = [box.x + (box.width - size.width) / 2, box.y + (box.height - size.height) / 2];
  const [left, right] = [box.x - size.width - 2, box.x + box.width + 2];
  const [above, below] = [box.y - size.height - 0.5, box.y + box.height + 0.5];
  return [
    { x, y: below },
    { x, y: above },
    { x: right, y },
    { x: left, y },
  ].map((corner) => ({ ...corner, ...size }));
}

export function makeLabels(diagram, network, { choose, tip, move }) {
  const element = html("div", { class: "labels" });
  const parts = new Map();

  function create(key) {
    const current = () => parts.get(key).node;
    const handle = html("button", {
      class: "handle",
      "data-node": key,
      onclick: () => choose(current()),
      onfocus: () => diagram.showTip(handle, tip(current())),
      onblur: diagram.hideTip,
      onkeydown: (event) => {
        if (!NUDGES[event.key]) return;
        event.preventDefault();
        move(key, ...NUDGES[event.key]);
      },
    });
    const label = html("div", { class: "label", "data-label": key });
    element.append(handle, label);
    parts.set(key, { handle, label });
  }

  function draw(nodes) {
    for (const [key, { handle, label }] of parts) {
      if (!nodes.has(key)) {
        handle.remove();
        label.remove();
        parts.delete(key);
      }
    }
    for (const [key, node] of nodes) {
      if (!parts.has(key)) create(key);
      const part = Object.assign(parts.get(key), { node, size: null });
      part.handle.setAttribute("aria-label", `${node.kind} ${node.name}`);
      part.handle.classList.toggle("moved", node.rippled);
      fill(
        part.label,
        { class: `label ${node.alpha < 0.5 ? "faint" : ""} ${node.ring ? "strong" : ""}` },
        [],
      );
      part.label.replaceChildren(
        html("span", { class: "name" }, node.name),
        html("small", {}, node.remark ?? ""),
      );
    }
    arrange();
  }

  function arrange() {
    const nameHeight = NAME_HEIGHT * typeScale();
    const all = [...parts.values()];
    const [frameWidth, frameHeight] = [element.clientWidth, element.clientHeight];
    for (const part of all) {
      if (!part.size?.width)
        part.size = { width: part.label.offsetWidth, height: part.label.offsetHeight };
    }
    const taken = all.map((part) => {
      const { x, y } = network.canvasToDOM(network.getPosition(part.node.key));
      const r = part.node.radius * network.getScale() + 2;
      part.handle.style.cssText = `left:${x - r}px; top:${y - r}px; width:${2 * r}px; height:${2 * r}px`;
      part.box = { x: x - r, y: y - r, width: 2 * r, height: 2 * r };
      return part.box;
    });
    const isClear = (spot) =>
      spot.x >= 0 &&
      spot.y >= 0 &&
      spot.x + spot.width <= frameWidth &&
      spot.y + spot.height <= frameHeight &&
      !taken.some((other) => overlaps(spot, other));
    const priority = ({ node }) => (node.ring ? 100 : 0) + node.radius * node.alpha;
    for (const { node, label, size, box } of all.sort((a, b) => priority(b) - priority(a))) {
      // Where there is no room for both lines, the name stands alone.
      const spots = [size, { ...size, height: nameHeight }].flatMap((each) =>
        spotsAround(box, each),
      );
      const spot = spots.find(isClear) ?? (node.ring && spots[0]);
      label.style.cssText = spot ? `left:${spot.x}px; top:${spot.y}px` : "visibility:hidden";
      label.classList.toggle("short", spot?.height < size.height);
      parts.get(node.key).spot = spot;
      if (spot) taken.push(spot);
    }
  }

  network.on(
    "afterDrawing",
    () => [...parts.keys()].every((key) => network.body.nodes[key]) && arrange(),
  );
  return {
    element,
    draw,
    // The node whose name is at this point.
    under: (point) =>
      [...parts.values()].find(
        ({ spot }) => spot && overlaps(spot, { ...point, width: 0, height: 0 }),
      )?.node.key,
    handle: (key) => parts.get(key).handle,
    light: (lit) => parts.forEach(({ handle }, key) => handle.classList.toggle("lit", key === lit)),
  };
}
