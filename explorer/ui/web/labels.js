// Names beside points, placed in pixels so that none overlap. Zooming in makes room for more.

const LINE = 14;
const GAP = 7;
const PIXELS_PER_LABEL = 5500; // a crowded map gets no more than one name in this area
const FEW_LABELS = 40; // up to this many, all that fit are drawn, and they avoid points too
const ruler = document.createElement("canvas").getContext("2d");

const overlap = (a, b) => a.x < b.x + b.w && b.x < a.x + a.w && a.y < b.y + b.h && b.y < a.y + a.h;

function placesAround({ x, y }, w) {
  const middle = y - LINE / 2;
  const [above, below] = [y - LINE - GAP + 2, y + GAP - 2];
  return [
    [x + GAP, middle],
    [x - GAP - w, middle],
    [x - w / 2, above],
    [x - w / 2, below],
    [x + 3, above],
    [x + 3, below],
    [x - 3 - w, above],
    [x - 3 - w, below],
  ].map(([left, top]) => ({ x: left, y: top, w, h: LINE }));
}

function placeLabels(points, area, family) {
  const few = points.length <= FEW_LABELS;
  const most = few ? FEW_LABELS : (area.w * area.h) / PIXELS_PER_LABEL;
  const marks = points
    .filter((point) => few || point.strong)
    .map(({ x, y }) => ({ x: x - 4, y: y - 4, w: 8, h: 8 }));
  const inside = (box) =>
    box.x >= area.x &&
    box.y >= area.y &&
    box.x + box.w <= area.x + area.w &&
    box.y + box.h <= area.y + area.h;
  const placed = [];
  for (const point of points) {
    if (placed.length >= most) break;
    ruler.font = `${point.strong ? 600 : 400} 12px ${family}`;
    const free = placesAround(point, ruler.measureText(point.text).width + 2).filter(
      (box) => inside(box) && !placed.some((other) => overlap(box, other)),
    );
    const clear = free.find((box) => !marks.some((mark) => overlap(box, mark)));
    const box = clear ?? (point.strong ? free[0] : undefined);
    if (box) placed.push({ ...point, ...box });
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
  const points = labels
    .map((label) => ({ ...label, x: area.x + xaxis.l2p(label.x), y: area.y + yaxis.l2p(label.y) }))
    .filter((point) => overlap({ ...point, w: 0, h: 0 }, area));
  const spans = placeLabels(points, area, getComputedStyle(layer).fontFamily).map((label) => {
    const span = Object.assign(document.createElement("span"), { textContent: label.text });
    span.className = label.strong ? "strong" : "";
    Object.assign(span.style, { left: `${label.x}px`, top: `${label.y}px` });
    return span;
  });
  layer.replaceChildren(...spans);
}
