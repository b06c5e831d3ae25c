// Dots, written straight into pixels. That takes a few milliseconds for 100,000 with or without a
// graphics card, where a canvas's own shapes would take a hundred.

const SHIFTS = 4; // positions within a pixel, along each axis, so that slow dots do not jitter
const GLOW_CELL = 6; // pixels

const stamps = new Map();

// For each shift, the offsets and coverage of the pixels under one dot.
function stamp(diameter, square, rowLength) {
  const key = `${diameter} ${square} ${rowLength}`;
  if (!stamps.has(key)) {
    if (stamps.size > 200) stamps.clear();
    const [radius, reach] = [diameter / 2, Math.ceil(diameter / 2) + 1];
    const shifted = (_, shift) => {
      const centre = [shift % SHIFTS, Math.floor(shift / SHIFTS)].map((at) => (at + 0.5) / SHIFTS);
      const cells = [];
      for (let y = -reach; y <= reach; y++) {
        for (let x = -reach; x <= reach; x++) {
          const [dx, dy] = [x + 0.5 - centre[0], y + 0.5 - centre[1]];
          const distance = square ? (dx ** 8 + dy ** 8) ** 0.125 / 0.92 : Math.hypot(dx, dy);
          const cover = Math.min(1, radius + 0.5 - distance);
          if (cover > 0.1) cells.push(y * rowLength + x, Math.round(256 * cover));
        }
      }
      return Int32Array.from(cells);
    };
    stamps.set(key, { reach, shifts: Array.from({ length: SHIFTS ** 2 }, shifted) });
  }
  return stamps.get(key);
}

// Rows `first` to `last`, as a list for each size. Large dots come last, and so lie on top.
export function bySize(sizes, first, last) {
  const lists = [];
  for (let row = first; row < last; row++) {
    lists[sizes[row]] ??= [];
    lists[sizes[row]].push(row);
  }
  return lists.filter(Boolean).map((rows) => Uint32Array.from(rows));
}

// These `rows` of `places`, which are in CSS pixels.
export function drawDots(image, ratio, places, colours, { rows, diameter, square }) {
  const { width, height } = image;
  const pixels = new Int32Array(image.data.buffer);
  const { reach, shifts } = stamp(Math.round(4 * diameter * ratio) / 4, square, width);
  for (const row of rows) {
    const x = places[2 * row] * ratio;
    const y = places[2 * row + 1] * ratio;
    const opacity = colours[row] >>> 24;
    if (!(opacity && x >= reach && y >= reach && x < width - reach && y < height - reach)) continue;
    const centre = (y | 0) * width + (x | 0);
    const cells = shifts[((y * SHIFTS) & (SHIFTS - 1)) * SHIFTS + ((x * SHIFTS) & (SHIFTS - 1))];
    const [redBlue, green] = [colours[row] & 0xff00ff, colours[row] & 0xff00];
    for (let cell = 0; cell < cells.length; cell += 2) {
      const under = pixels[centre + cells[cell]];
      const alpha = (opacity * cells[cell + 1]) >> 8;
      const total = alpha + (((under >>> 24) * (256 - alpha)) >> 8);
      const share = ((alpha << 8) / (total || 1)) | 0;
      const mixed = (Math.imul(redBlue, share) + Math.imul(under & 0xff00ff, 256 - share)) >>> 8;
      const middle = (green * share + (under & 0xff00) * (256 - share)) >>> 8;
      pixels[centre + cells[cell]] = (total << 24) | (mixed & 0xff00ff) | (middle & 0xff00);
    }
  }
}

// Density as a haze of the dots' own colours, on a small canvas that the page stretches.
// `usual` is the number of dots to a pixel at which it is fairly strong.
export function drawGlow(canvas, { w, h }, places, colours, { first, last, usual, strength }) {
  const [columns, lines] = [Math.ceil(w / GLOW_CELL), Math.ceil(h / GLOW_CELL)];
  if (canvas.width !== columns || canvas.height !== lines) {
    Object.assign(canvas, { width: columns, height: lines });
  }
  let [sums, spare] = [0, 1].map(() => new Float32Array(4 * columns * (lines + 2)));
  const [across, down] = [columns / w, lines / h];
  for (let row = first; row < last; row++) {
    const x = places[2 * row] * across;
    const y = places[2 * row + 1] * down;
    if (!(x >= 1 && y >= 0 && x < columns - 1 && y < lines)) continue;
    const at = 4 * (((y | 0) + 1) * columns + (x | 0));
    const weight = (colours[row] >>> 24) ** 2 / 65025;
    for (let channel = 0; channel < 3; channel++) {
      sums[at + channel] += weight * ((colours[row] >> (8 * channel)) & 255);
    }
    sums[at + 3] += weight;
  }
  for (let pass = 0; pass < 6; pass++) {
    const step = pass % 2 ? 4 : 4 * columns;
    for (let at = 4 * columns; at < sums.length - 4 * columns; at++) {
      spare[at] = (sums[at - step] + sums[at] + sums[at + step]) / 3;
    }
    [sums, spare] = [spare, sums];
    // The first column stays empty, or haze would wrap round from one side to the other.
    for (let at = 0; at < sums.length; at += 4 * columns) sums.fill(0, at, at + 4);
  }
  const image = new ImageData(columns, lines);
  for (let at = 0; at < image.data.length; at += 4) {
    const from = at + 4 * columns;
    const weight = sums[from + 3];
    if (!weight) continue;
    for (let channel = 0; channel < 3; channel++) {
      image.data[at + channel] = sums[from + channel] / weight;
    }
    image.data[at + 3] = (255 * strength * weight) / (weight + usual * GLOW_CELL ** 2);
  }
  canvas.getContext("2d").putImageData(image, 0, 0);
}
