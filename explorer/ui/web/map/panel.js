// One map's canvases. Side by side, panels share their view's camera and selection.

import { html, svg } from "../dom.js";
import { drawDots, drawGlow } from "./dots.js";
import { listen } from "./gestures.js";
import { drawPaths } from "./hops.js";
import { Labels } from "./labels.js";
import { drawMarks } from "./marks.js";

const SAVED_RATIO = 3; // pixels of a saved picture to one on the page
const MOST_STRETCH = 1.7; // t-SNE's long distances mean little, so a wide panel may stretch them
const REACH = 12; // pixels within which a dot answers the pointer

export class Panel {
  labels = new Labels();
  area = { w: 0, h: 0 };
  scene = null;
  stretch = 1;
  places = new Float32Array();
  pointer = null; // kept, since dots move under a pointer that rests
  loop = null; // the lasso, while it is drawn

  constructor(view) {
    this.view = view;
    this.glow = html("canvas");
    this.canvas = html("canvas", { role: "img", "aria-label": "A map, not drawn yet" });
    this.pen = this.canvas.getContext("2d", { willReadFrequently: true });
    this.tip = html("div", { class: "map-tip", hidden: true });
    this.waiting = html("p", { class: "map-waiting" }, "Finding neighbours…");
    const layers = [this.glow, this.canvas, this.waiting, this.tip];
    this.stage = html("div", { class: "map-stage" }, layers);
    this.stage.shapes = () => this.layers();
    this.heading = html("header", {}, html("b"), html("span"));
    this.element = html("section", { class: "map-panel" }, this.heading, this.stage);
    listen(this, view);
    this.resizing = new ResizeObserver(([{ contentRect }]) => {
      this.area = { w: Math.floor(contentRect.width), h: Math.floor(contentRect.height) };
      view.paint();
    });
    this.resizing.observe(this.stage);
  }

  destroy() {
    this.resizing.disconnect();
    this.element.remove();
  }

  // For `snapshot`: the canvases, painted sharper than on the page.
  layers() {
    this.view.paint(SAVED_RATIO);
    const size = { width: this.area.w, height: this.area.h, preserveAspectRatio: "none" };
    this.view.repaint();
    return [this.glow, this.canvas].map(
      (layer) => !layer.hidden && svg("image", { ...size, href: layer.toDataURL() }),
    );
  }

  describe({ title, note, size }, scene) {
    const regions = scene?.regions.map(({ name }) => name).join(", ");
    this.canvas.ariaLabel = `Regions: ${regions || "none"}`;
    const spread = size === null || size === undefined ? "" : `spread ${size.toFixed(2)}`;
    const text = [note, spread].filter(Boolean).join(" · ");
    this.heading.firstChild.textContent = title;
    Object.assign(this.heading.lastChild, { textContent: text, title: text });
    this.heading.hidden = !title && !text;
  }

  fit([left, bottom, right, top]) {
    const { w, h } = this.area;
    const [across, down] = this.view.data.fixed.small
      ? [0.15 * w, Math.min(44, h / 6)]
      : [Math.min(56, w / 12), Math.min(44, h / 10)];
    const wide = (w - across) / (right - left + 1e-3);
    const scale = Math.min(wide, (h - down) / (top - bottom + 1e-3));
    const isFree = this.frame.named && !this.view.data.fixed.small;
    this.stretch = isFree ? Math.min(MOST_STRETCH, Math.max(1, wide / scale)) : 1;
    return { x: (left + right) / 2, y: (bottom + top) / 2, scale: Math.max(1, Math.min(scale, w)) };
  }

  paint(bounds, ratio) {
    const { view, scene, frame, pen, labels, area } = this;
    this.waiting.toggleAttribute("hidden", Boolean(scene));
    this.canvas.toggleAttribute("hidden", !scene);
    this.glow.toggleAttribute("hidden", !scene || view.data.fixed.small);
    if (!scene || !area.w || !area.h) return;
    const { fixed } = view.data;
    const whole = this.fit(bounds);
    this.camera = view.camera ?? whole;
    const { x, y, scale } = this.camera;
    const zoom = scale / whole.scale;
    const wide = scale * this.stretch;
    const [left, top] = [area.w / 2 - x * wide, area.h / 2 + y * scale];
    const toPixels = (across, up) => [left + across * wide, top - up * scale];
    const { points } = scene;
    if (this.places.length !== points.length) this.places = new Float32Array(points.length);
    const { places } = this;
    for (let at = 0; at < points.length; at += 2) {
      places[at] = left + points[at] * wide;
      places[at + 1] = top - points[at + 1] * scale;
    }
    this.paintDots(whole.scale * Math.sqrt(this.stretch), zoom, ratio);

    if (frame.size !== null && scene.size < 0.9) {
      Object.assign(pen, { strokeStyle: view.look.muted, lineWidth: 1, globalAlpha: 0.5 });
      const radii = [((bounds[2] - bounds[0]) * wide) / 2, ((bounds[3] - bounds[1]) * scale) / 2];
      pen.setLineDash([3, 4]);
      pen.beginPath();
      pen.ellipse(...toPixels(whole.x, whole.y), ...radii, 0, 0, 2 * Math.PI);
      pen.stroke();
      pen.setLineDash([]);
    }
    if (view.hops) drawPaths(pen, view.hops, view.hopTimeOf(frame), places);
    labels.begin(pen, area, view.look);
    const { diameter } = this;
    for (let row = 0; fixed.small && row < fixed.names.length; row++) {
      labels.reserve(places[2 * row], places[2 * row + 1], diameter / 2 - 1);
    }
    const marked = drawMarks(this, view, zoom);
    for (const [row, [text, gap, strong]] of marked) {
      labels.name(text, places[2 * row], places[2 * row + 1], gap, strong);
    }
    const inView = (most) => this.inView(most, marked);
    labels.fill({ scene, places, toPixels, scale, zoom, inView, fixed, diameter });
    if (this.loop) {
      const { accent } = view.look;
      Object.assign(pen, { strokeStyle: accent, fillStyle: `${accent}22`, lineWidth: 1.5 });
      pen.fill(this.lasso());
      pen.stroke(this.lasso());
    }
    this.hover(this.pointer);
  }

  paintDots(radius, zoom, ratio) {
    const { view, canvas, area, places, pen } = this;
    const { users, names, small } = view.data.fixed;
    const [width, height] = [area.w, area.h].map((side) => Math.round(side * ratio));
    if (this.image?.width !== width || this.image.height !== height) {
      this.image = new ImageData(width, height);
      Object.assign(canvas, { width, height });
      canvas.style.width = `${area.w}px`; // whole pixels keep the names sharp
      canvas.style.height = `${area.h}px`;
    }
    const { colours, usersOnTop } = view.coloursOf(this.frame);
    this.colours = colours;
    const spacing = radius / Math.sqrt(view.kinds.item);
    const usual = Math.min(Math.max(0.55 * spacing, 1.35), 2.5 + radius / 140);
    this.diameter = small ? Math.min(11, area.w / 30) : Math.min(8, usual * Math.sqrt(zoom));
    const [userDots, itemDots] = view.dotGroups;
    this.image.data.fill(0);
    for (const group of usersOnTop ? [itemDots, userDots] : [userDots, itemDots]) {
      const growth = group === userDots && !small && (usersOnTop || view.hops) ? 1.6 : 1;
      const square = group === itemDots && this.diameter >= 4.5;
      for (const rows of group) {
        const diameter = Math.max(1.1, 2 * growth * this.radiusOf(rows[0]));
        drawDots(this.image, ratio, places, colours, { rows, diameter, square });
      }
    }
    pen.putImageData(this.image, 0, 0);
    pen.setTransform(ratio, 0, 0, ratio, 0, 0);
    if (small) return;
    const [first, last] = usersOnTop ? [0, users] : [users, names.length];
    const strength = (view.look.dark ? 0.62 : 0.5) / Math.max(1, zoom / 2);
    const density = (1.1 * (usersOnTop ? users : view.kinds.item)) / (radius * zoom) ** 2;
    drawGlow(this.glow, area, places, colours, { first, last, usual: density, strength });
  }

  radiusOf(row) {
    return (this.diameter * this.view.data.fixed.sizes[row]) / 20;
  }

  isShown(row) {
    const [x, y] = [this.places[2 * row], this.places[2 * row + 1]];
    return this.colours[row] && x >= 0 && y >= 0 && x <= this.area.w && y <= this.area.h;
  }

  // Up to `most` rows: items by popularity, and then users.
  inView(most, apartFrom) {
    const rows = [];
    for (const row of this.view.byPopularity) {
      if (this.isShown(row) && !apartFrom.has(row) && rows.push(row) >= most) break;
    }
    return rows;
  }

  nearest({ offsetX, offsetY }) {
    const { places, colours } = this;
    const { users, small } = this.view.data.fixed;
    let [best, least] = [null, REACH];
    for (let row = 0; this.scene && row < places.length / 2; row++) {
      const across = places[2 * row] - offsetX;
      if (across > REACH || across < -REACH || !colours[row]) continue;
      // Items are drawn over the users, and so answer first.
      const distance =
        Math.hypot(across, places[2 * row + 1] - offsetY) + (row < users && !small ? 3 : 0);
      if (distance <= least) [best, least] = [row, distance];
    }
    return best;
  }

  hover(pointer) {
    this.pointer = pointer;
    const row = pointer && this.nearest(pointer);
    this.tip.toggleAttribute("hidden", row === null);
    this.canvas.classList.toggle("pointing", row !== null);
    if (row === null) return;
    const { names } = this.view.data.fixed;
    this.tip.replaceChildren(html("b", {}, names[row]), html("span", {}, this.view.about(row)));
    const [x, y] = this.places.subarray(2 * row, 2 * row + 2);
    const left = Math.max(0, Math.min(x + 10, this.area.w - this.tip.offsetWidth));
    const top = y + 56 > this.area.h ? y - 50 : y + 10;
    this.tip.style.translate = `${left}px ${top}px`;
  }

  lasso() {
    return new Path2D(`M${this.loop.join(" ")}Z`);
  }

  // The shown rows inside the lasso.
  caught() {
    const [{ places }, lasso] = [this, this.lasso()];
    const unscaled = new OffscreenCanvas(1, 1).getContext("2d");
    return [...this.view.byPopularity].filter(
      (row) =>
        this.isShown(row) && unscaled.isPointInPath(lasso, places[2 * row], places[2 * row + 1]),
    );
  }
}
