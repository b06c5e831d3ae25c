// Names beside points, placed in pixels so that none overlap. Zooming in makes room for more.

const LINE = 14;
const PIXELS_PER_LABEL = 9000; // a crowded map gets no more than one name in this area
const FEW_LABELS = 40; // up to this many, all that fit are drawn
const MOST_COVERED = 0.7; // the weight of marks that an ordinary name may hide: two small ones
const ruler = document.createElement("canvas").getContext("2d");

const overlap = (a, b) => a.x < b.x + b.w && b.x < a.x + a.w && a.y < b.y + b.h && b.y < a.y + a.h;

function placesAround({ x, y, gap = 7 }, w) {
  const middle = y - LINE / 2;
  const [above, below] = [y - LINE - gap + 2, y + gap - 2];
  return [
    [x + gap, middle],
    [x - gap - w, middle],
    [x - w / 2, above],
    [x - w / 2, below],
    [x + 3, above],
    [x + 3, below],
    [x - 3 - w, above],
    [x - 3 - w, below],
  ].map(([left, top]) => ({ x: left, y: top, w, h: LINE }));
}

function placeLabels(points, marks, area, family) {
  const few = points.length <= FEW_LABELS;
  const most = few ? FEW_LABELS : (area.w * area.h) / PIXELS_PER_LABEL;
  const covered = (box) => marks.reduce((sum, mark) => sum + (overlap(box, mark) && mark.weight), 0);
  const inside = (box) =>
    box.x >= area.x &&
    box.y >= area.y &&
    box.x + box.w <= area.x + area.w &&
    box.y + box.h <= area.y + area.h;
  const placed = [];
  for (const point of points) {
    if (placed.length >= most) break;
    ruler.font = `${point.strong ? 600 : 400} 12.5px ${family}`;
    const free = placesAround(point, ruler.measureText(point.text).width + 2).filter(
      (box) => inside(box) && !placed.some((other) => overlap(box, other)),
    );
    const costs = free.map(covered);
    const least = Math.min(...costs);
    if (free.length && (point.strong || least <= MOST_COVERED)) {
      placed.push({ ...point, ...free[costs.indexOf(least)] });
    }
  }
  return placed;
}

function drawLabels(plot) {
  const labels = plot.layout.meta?.labels;
  let layer = plot.querySelector(".chart-labels");
  if (!labels) return layer?.remove();
  if (!layer) {
    layer = Object.assign(document.createElement("div"), { className: "chart-labels" });
    plot.querySelector(".main-svg").after(layer); // over the points, under the tooltips
  }
  const { xaxis, yaxis } = plot._fullLayout;
  const area = { x: xaxis._offset, y: yaxis._offset, w: xaxis._length, h: yaxis._length };
  const pixel = (x, y) => ({ x: area.x + xaxis.l2p(x), y: area.y + yaxis.l2p(y) });
  // Larger marks matter more, so a name hides them last.
  const marks = plot._fullData.flatMap((trace) => {
    const size = trace.marker?.size;
    if (trace.visible !== true || typeof size !== "number") return [];
    return Array.from(trace.x, (_, row) => {
      const { x, y } = pixel(trace.x[row], trace.y[row]);
      return { x: x - size / 2, y: y - size / 2, w: size, h: size, weight: (size / 8) ** 4 };
    });
  });
  const points = labels
    .map((label) => ({ ...label, ...pixel(label.x, label.y) }))
    .filter((point) => overlap({ ...point, w: 0, h: 0 }, area));
  const spans = placeLabels(points, marks, area, getComputedStyle(plot).fontFamily).map((label) => {
    const span = Object.assign(document.createElement("span"), { textContent: label.text });
    span.className = label.strong ? "strong" : "";
    Object.assign(span.style, { left: `${label.x}px`, top: `${label.y}px` });
    return span;
  });
  layer.replaceChildren(...spans);
}
