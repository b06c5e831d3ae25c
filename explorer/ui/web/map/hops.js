// A user's signal spreading over the map. `time` runs from 0 to the number of hops.

import { counted } from "../dom.js";
import { packed, paintRows, withOpacity } from "./colours.js";

const LEVELS = 32;
export const HOP_COLOURS = [
  "#8465e0",
  "#e5384f",
  "#25a0e8",
  "#f5a01e",
  "#2fb58a",
  "#d55fa8",
  "#a9714b",
];

export const hopName = ({ counts, layers, linked }, hop) =>
  `Hop ${hop}: ${counted(counts[hop], linked ? "node" : hop % 2 ? "item" : "user")}${hop > layers ? ", beyond K" : ""}`;

// Within a hop, the heaviest nodes light up first and stay brightest.
export function hopColours({ codes }, time, fixed, look, hidden) {
  const { small } = fixed;
  const dim = withOpacity(packed(look.muted), small ? 0.35 : 0.14);
  const table = Uint32Array.from({ length: 256 }, (_, code) => {
    const [hop, weight] = [Math.floor(code / LEVELS), (code % LEVELS) / (LEVELS - 1)];
    const lit = hop ? Math.min(1, 4 * (time - hop + 0.25 + 0.35 * weight)) : 1;
    if (hidden.has(hop)) return 0;
    if (lit <= 0 || hop >= HOP_COLOURS.length) return dim;
    return withOpacity(packed(HOP_COLOURS[hop]), small ? 1 : 0.15 + lit * (0.33 + 0.52 * weight));
  });
  return { colours: paintRows(codes, fixed, hidden, () => table) };
}

export function drawPaths(pen, { paths }, time, places) {
  const done = new Set();
  for (const path of paths) {
    for (let hop = 1; hop < path.length; hop++) {
      const grown = Math.min(1, (time - hop + 1) / 0.6);
      const edge = `${path[hop - 1]} ${path[hop]}`;
      if (grown <= 0 || done.has(edge)) continue;
      done.add(edge);
      const [[x0, y0], [x1, y1]] = [path[hop - 1], path[hop]].map((row) =>
        places.subarray(2 * row, 2 * row + 2),
      );
      // The first part of a gentle arc, cut off where it has grown to.
      const [bendX, bendY] = [(x0 + x1) / 2 + (y1 - y0) / 6, (y0 + y1) / 2 - (x1 - x0) / 6];
      const along = (a, b) => a + (b - a) * grown;
      const [cx, cy] = [along(x0, bendX), along(y0, bendY)];
      const [x, y] = [along(cx, along(bendX, x1)), along(cy, along(bendY, y1))];
      Object.assign(pen, { strokeStyle: HOP_COLOURS[hop], fillStyle: HOP_COLOURS[hop] });
      Object.assign(pen, { lineWidth: 1.3, globalAlpha: grown < 1 ? 0.95 : 0.65 });
      pen.beginPath();
      pen.moveTo(x0, y0);
      pen.quadraticCurveTo(cx, cy, x, y);
      pen.stroke();
      pen.globalAlpha = 1;
      pen.beginPath();
      pen.arc(x, y, 2.5, 0, 2 * Math.PI);
      pen.fill();
    }
  }
}
