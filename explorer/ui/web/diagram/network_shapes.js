// The network's canvas again, as SVG shapes, for a saved picture.

import { svg } from "../dom.js";
import { paint } from "../snapshot.js";

export function networkShapes(network, nodeRows, edgeRows) {
  const scale = network.getScale();
  const at = (id) => ({
    ...network.canvasToDOM(network.getPosition(id)),
    r: nodeRows.get(id).size * scale,
  });

  function edge({ from, to, width, dashes, arrows, color }) {
    const [a, b] = [at(from), at(to)];
    const stroke = { ...paint("stroke", color.color), "stroke-width": width * scale };
    if (from === to)
      return svg("circle", { cx: a.x + a.r, cy: a.y - a.r, r: 12, fill: "none", ...stroke });
    const [length, head] = [Math.hypot(b.x - a.x, b.y - a.y), 9 + 2 * width];
    const end = arrows.to.enabled ? length - b.r - head : length;
    const angle = (Math.atan2(b.y - a.y, b.x - a.x) * 180) / Math.PI;
    const points = `${end},${-head / 2.5} ${end + head},0 ${end},${head / 2.5}`;
    return svg(
      "g",
      { transform: `translate(${a.x},${a.y}) rotate(${angle})` },
      svg("line", { x2: end, "stroke-dasharray": dashes && "5 5", ...stroke }),
      arrows.to.enabled && svg("polygon", { points, ...paint("fill", color.color) }),
    );
  }

  function node({ id, shape, borderWidth, color }) {
    const { x, y, r } = at(id);
    const box = { x: x - r, y: y - r, width: 2 * r, height: 2 * r, rx: shape === "dot" && r };
    const ring = borderWidth && { "stroke-width": borderWidth, ...paint("stroke", color.border) };
    const transform = shape === "diamond" && `rotate(45 ${x} ${y})`;
    return svg("rect", { ...box, transform, ...paint("fill", color.background), ...ring });
  }

  return [edgeRows.map(edge), nodeRows.map(node)];
}
