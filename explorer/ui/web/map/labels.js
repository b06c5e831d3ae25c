// Names, placed in pixels so that none overlap. Zooming in makes room for more.

const PIXELS_PER_REGION = 10_500;
const PIXELS_PER_NAME = 9000;
const PLACES_FROM = 2.2; // the zoom at which smaller regions take over
const FEW_IN_VIEW = 900; // items, from which on their own names show
const NARROW = 330;
const MOST_LETTERS = 28;

// A long name first loses what it has in brackets.
function shorten(whole) {
  const text = whole.length > MOST_LETTERS ? whole.split(" (")[0] : whole;
  return text.length > MOST_LETTERS ? `${text.slice(0, MOST_LETTERS - 1).trimEnd()}…` : text;
}

export class Labels {
  sides = new Map(); // a name keeps its side while it can, so that none flickers

  begin(pen, area, look) {
    Object.assign(this, { pen, area, look, taken: [], shown: [] });
    if (this.sides.size > 5000) this.sides.clear();
  }

  reserve(x, y, radius) {
    this.taken.push({ x: x - radius, y: y - radius, w: 2 * radius, h: 2 * radius });
  }

  // Beside a point. Returns whether there was room.
  name(text, x, y, gap, strong = false) {
    const line = { text: shorten(text), size: 12.5, weight: strong ? 650 : 400 };
    const [w, h] = [this.width(line), 13];
    const [left, right, above, below] = [x - gap - w, x + gap, y - gap - h + 1, y + gap - 1];
    const corners = [
      [right, y - h / 2],
      [left, y - h / 2],
      [x - w / 2, above],
      [x - w / 2, below],
      ...[above, below].flatMap((top) => [x + 2, x - 2 - w].map((start) => [start, top])),
      [x - w / 2, above - h],
      [x - w / 2, below + h],
    ];
    const box = this.place(`${text} ${strong}`, corners.slice(0, gap > 6 ? 10 : 4), w, h);
    if (box) this.write([line], box, strong ? 1 : 0.85);
    return Boolean(box);
  }

  // Over a large region, and just above a small one, which it would hide. Returns the room taken.
  region({ name, opacity }, x, y, height, size) {
    const lines = name.split(" · ", 2).map((text, number) => {
      return { text: shorten(text), size: number ? size - 2 : size, weight: number ? 400 : 650 };
    });
    const w = Math.max(...lines.map((line) => this.width(line))) + 4;
    const h = lines.reduce((sum, line) => sum + line.size, 2);
    const left = Math.max(0, Math.min(x - w / 2, this.area.w - w));
    const [over, above, below] = [y - h / 2, y - 1.5 * height - h - 2, y + 1.5 * height + 2];
    const tops = height > 0.55 * h ? [over, over - h, over + h] : [above, below];
    const box = this.place(
      name,
      tops.map((top) => [left, top]),
      w,
      h,
    );
    if (!box) return 0;
    this.write(lines, box, opacity);
    return lines.length > 1 ? 1.3 : 1;
  }

  // As many regions and names as suit the zoom. `inView` lists rows, the best connected first.
  fill({ scene, places, toPixels, scale, zoom, inView, fixed, diameter }) {
    const { w, h } = this.area;
    const near = zoom >= PLACES_FROM && scene.places.length;
    const regions = near ? scene.places : scene.regions;
    const smallest = w < NARROW ? 11 : 12;
    let room = Math.max(
      scene.size * zoom < 0.5 ? 0 : 3,
      (w * h * Math.min(1, scene.size * zoom) ** 2) / PIXELS_PER_REGION,
    );
    for (const region of regions) {
      const [x, y] = toPixels(region.x, region.y);
      if (room < 1 || x < 0 || y < 0 || x > w || y > h) continue;
      const size = smallest + Math.min(5, w / 220) * Math.sqrt(region.weight / regions[0].weight);
      room -= this.region(region, x, y, region.height * scale, Math.round(2 * size) / 2);
    }
    if (zoom < 1.5 && (!fixed.small || w < NARROW)) return;
    const rows = inView(fixed.small ? Infinity : FEW_IN_VIEW);
    room = fixed.small ? Infinity : (w * h) / PIXELS_PER_NAME / (rows.length < FEW_IN_VIEW ? 1 : 3);
    for (const row of rows.slice(0, 200)) {
      if (room < 1) break;
      const name = fixed.names[row];
      if (this.shown.includes(shorten(name)) && !fixed.small) continue;
      room -= this.name(name, places[2 * row], places[2 * row + 1], diameter / 2 + 3);
    }
  }

  font({ size, weight }) {
    return `${weight} ${size}px ${this.look.font}`;
  }

  width(line) {
    this.pen.font = this.font(line);
    return this.pen.measureText(line.text).width + 2;
  }

  place(key, corners, w, h) {
    const free = ([x, y]) =>
      x >= 0 &&
      y >= 0 &&
      x + w <= this.area.w &&
      y + h <= this.area.h &&
      !this.taken.some((b) => x < b.x + b.w && b.x < x + w && y < b.y + b.h && b.y < y + h);
    const last = this.sides.get(key);
    const side = corners[last] && free(corners[last]) ? last : corners.findIndex(free);
    if (side < 0) return null;
    this.sides.set(key, side);
    this.taken.push({ x: corners[side][0], y: corners[side][1], w, h });
    return this.taken.at(-1);
  }

  write(lines, box, opacity) {
    const { pen } = this;
    Object.assign(pen, { strokeStyle: this.look.paper, fillStyle: this.look.ink, lineWidth: 3 });
    Object.assign(pen, { lineJoin: "round", textAlign: "center" });
    let y = box.y - 2;
    for (const line of lines) {
      y += line.size;
      pen.font = this.font(line);
      pen.globalAlpha = 0.8 * opacity;
      pen.strokeText(line.text, box.x + box.w / 2, y);
      pen.globalAlpha = opacity;
      pen.fillText(line.text, box.x + box.w / 2, y);
    }
    pen.globalAlpha = 1;
    this.shown.push(lines[0].text);
  }
}
