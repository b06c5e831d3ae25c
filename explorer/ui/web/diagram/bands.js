// The geometry of a flow diagram: boxes in columns, joined by bands as wide as their weight.
//
// A box is {column, least, attached}: its least height, and whether it touches the box above.
// A band is {from, to, weight}. Both get their place on the page here.

const GAP = 9;
const WIDEST_GAP = 34;
const FILLED = 0.66; // of the height, by all of a column's bands together

const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);

export function arrange(boxes, bands, { top, height, columns }) {
  for (const box of boxes) {
    box.into = bands.filter((band) => band.to === box);
    box.outOf = bands.filter((band) => band.from === box);
    box.weight = Math.max(...[box.into, box.outOf].map((side) => sum(side.map((b) => b.weight))));
  }
  const stacks = columns.map((_, column) => boxes.filter((box) => box.column === column));
  const gaps = (stack) => stack.slice(1).filter((box) => !box.attached).length;
  const tall = (box, scale) => Math.max(box.least, box.weight * scale);
  const needed = (stack, scale) => sum(stack.map((box) => tall(box, scale)));

  let scale = (FILLED * height) / (stacks[0][0].weight || 1);
  const overflows = (stack) => needed(stack, scale) + GAP * gaps(stack) > height;
  for (let tries = 0; tries < 40 && stacks.some(overflows); tries++) scale *= 0.96;

  for (const [column, stack] of stacks.entries()) {
    const room = height - needed(stack, scale);
    const gap = Math.max(2, Math.min(WIDEST_GAP, room / (gaps(stack) || 1)));
    let y = top + Math.max(0, room - gap * gaps(stack)) / 2;
    for (const [row, box] of stack.entries()) {
      if (row && !box.attached) y += gap;
      Object.assign(box, columns[column], { y, height: tall(box, scale) });
      y += box.height;
    }
  }
  for (const box of boxes) {
    for (const [side, other, end] of [
      [box.outOf, "to", "y0"],
      [box.into, "from", "y1"],
    ]) {
      let y = box.y + (box.height - box.weight * scale) / 2;
      for (const band of side.sort((a, b) => a[other].y - b[other].y)) {
        band.width = band.weight * scale;
        band[end] = y + band.width / 2;
        y += band.width;
      }
    }
  }
  for (const band of bands)
    band.ends = [band.from.x + band.from.width, band.y0, band.to.x, band.y1];
}

// The outline of the middle `share` of a band. Nothing that carries weight is too thin to see.
export function outline({ ends: [x0, y0, x1, y1], width }, share = 1) {
  const half = share ? Math.max(0.3, (width * share) / 2) : 0;
  const middle = (x0 + x1) / 2;
  const curve = (from, to, x) => `C${middle},${from} ${middle},${to} ${x},${to}`;
  const upper = `M${x0},${y0 - half} ${curve(y0 - half, y1 - half, x1)}`;
  return `${upper} L${x1},${y1 + half} ${curve(y1 + half, y0 + half, x0)} Z`;
}
