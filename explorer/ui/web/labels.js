// Names beside marks, placed in pixels so that none overlap. Zooming in makes room for more.

const LINE = 14;
const FEW_LABELS = 40; // up to this many, all that fit are drawn
const PIXELS_PER_LABEL = 9000; // a crowded map gets no more than one name in this area
const MOST_COVERED = 0.7; // the weight of marks that an ordinary name may hide: two small ones
const CELL = 4;

const overlap = (a, b) => a.x < b.x + b.w && b.x < a.x + a.w && a.y < b.y + b.h && b.y < a.y + a.h;

function placesAround({ x, y, gap }, w, alsoFar) {
  const [middle, above, below] = [y - LINE / 2, y - LINE - gap + 2, y + gap - 2];
  return [
    [x + gap, middle],
    [x - gap - w, middle],
    [x - w / 2, above],
    [x - w / 2, below],
    [x + 3, above],
    [x + 3, below],
    [x - 3 - w, above],
    [x - 3 - w, below],
    ...(alsoFar ? [above - 8, below + 8, above - LINE].map((top) => [x - w / 2, top, true]) : []),
  ].map(([left, top, far], side) => ({ x: left, y: top, w, h: LINE, side, far }));
}

// A function from a box to the weight of the marks under it. Large marks weigh far more.
function coverage(marks, { w, h }) {
  const columns = Math.ceil(w / CELL) + 1;
  const cells = new Float32Array(columns * (Math.ceil(h / CELL) + 1));
  for (const { x, y, size } of marks) {
    if (x < 0 || x > w || y < 0 || y > h) continue;
    cells[Math.round(y / CELL) * columns + Math.round(x / CELL)] += (size / 8) ** 4;
  }
  return (box) => {
    let sum = 0;
    for (let row = Math.floor(box.y / CELL); row <= Math.ceil((box.y + box.h) / CELL); row++) {
      for (let column = Math.floor(box.x / CELL); column * CELL <= box.x + box.w; column++) {
        sum += cells[row * columns + column];
      }
    }
    return sum;
  };
}

// `labels` come most important first. Each keeps its `side` of the last frame if it can.
export function placeLabels(labels, marks, area, widthOf) {
  const few = labels.length <= FEW_LABELS;
  const most = few ? FEW_LABELS : (area.w * area.h) / PIXELS_PER_LABEL;
  const covered = coverage(marks, area);
  const inside = ({ x, y, w, h }) => x >= 0 && y >= 0 && x + w <= area.w && y + h <= area.h;
  const placed = [];
  for (const label of labels) {
    if (placed.length >= most) break;
    if (!inside({ ...label, w: 0, h: 0 })) continue;
    const free = placesAround(label, widthOf(label), few).filter(
      (box) => inside(box) && !placed.some((other) => overlap(box, other.box)),
    );
    const cost = (box) => covered(box) + (box.far ? 0.5 : 0) - (box.side === label.side ? 0.4 : 0);
    const costs = free.map(cost);
    const least = Math.min(...costs);
    if (free.length && (label.strong || least <= MOST_COVERED)) {
      placed.push({ ...label, box: free[costs.indexOf(least)] });
    }
  }
  return placed;
}
