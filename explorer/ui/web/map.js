// Draws a map figure on a canvas. Plotly takes about 200 ms over a frame of 900 points, which
// would come out of the training's processor time.

import { placeLabels } from "./labels.js";
import { countFrame, framePlot, themed } from "./plot.js";

const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

const GLIDE = 200; // milliseconds from one frame's positions to the next's
const PADDING = 22;
const REACH = 12; // pixels within which a mark answers the pointer

const unescaper = document.createElement("textarea");
const asText = (escaped) => Object.assign(unescaper, { innerHTML: escaped }).value;

class MapView {
  zoom = null; // the viewer's own {x, y, scale}; without one, the map fits its frame
  pointer = null; // kept, since marks move under a pointer that rests
  hidden = new Set();
  marks = [];
  labels = [];
  widths = new Map();

  constructor(plot) {
    this.plot = plot;
    this.canvas = element("canvas");
    this.pen = this.canvas.getContext("2d");
    this.legend = element("div", { className: "map-legend" });
    this.tip = element("div", { className: "map-tip", hidden: true });
    this.surface = element("div", { className: "map-surface" });
    this.surface.append(this.canvas, this.tools(), this.tip);
    plot.classList.add("map");
    plot.append(this.surface, this.legend);
    this.listen();
    this.resizing = new ResizeObserver(([{ contentRect }]) => {
      this.area = { w: Math.floor(contentRect.width), h: Math.floor(contentRect.height) };
      this.canvas.style.width = `${this.area.w}px`; // whole pixels keep the names sharp
      this.canvas.width = this.area.w * devicePixelRatio;
      this.canvas.height = this.area.h * devicePixelRatio;
      this.arrange();
    });
    this.resizing.observe(this.surface);
    document.fonts.ready.then(() => {
      this.widths.clear();
      this.arrange();
    });
  }

  update(host) {
    this.host = host;
    const json = themed(host.data, this.plot);
    if (json === this.json) return;
    this.json = json;
    const { data, layout } = JSON.parse(json);
    const sameGraph = layout.uirevision === this.layout?.uirevision;
    if (!sameGraph) [this.zoom, this.hidden, this.widths] = [null, new Set(), new Map()];
    this.plot.data = data;
    this.layout = layout;
    this.showLegend();
    const still = host.data.hurried || matchMedia("(prefers-reduced-motion: reduce)").matches;
    this.arrange(sameGraph && !still);
    countFrame(this.plot);
  }

  showLegend() {
    const named = (trace) => this.layout.showlegend && trace.showlegend && trace.x.length;
    const entries = this.plot.data.filter(named).map(({ name, marker }) => ({ name, ...marker }));
    const state = JSON.stringify([entries, [...this.hidden]]);
    if (state === this.legendState) return;
    this.legendState = state;
    const buttons = entries.map(({ name, symbol, color }) => {
      const button = element("button", { textContent: asText(name), className: symbol });
      button.style.setProperty("--colour", color);
      button.ariaPressed = !this.hidden.has(name);
      button.onclick = () => {
        if (!this.hidden.delete(name)) this.hidden.add(name);
        button.ariaPressed = !this.hidden.has(name);
        this.legendState = JSON.stringify([entries, [...this.hidden]]);
        this.arrange();
      };
      return button;
    });
    this.legend.replaceChildren(...buttons);
  }

  fit() {
    const extent = (axis) => {
      const values = this.plot.data.flatMap((trace) => trace[axis]);
      const [least, most] = [Math.min(...values), Math.max(...values)];
      return [(least + most) / 2, Math.max(most - least, 1e-6)];
    };
    const [[x, width], [y, height]] = [extent("x"), extent("y")];
    const { w, h } = this.area;
    return { x, y, scale: Math.min((w - 4 * PADDING) / width, (h - 2 * PADDING) / height) };
  }

  // Work out where every mark and name goes, and move them there.
  arrange(glide = false) {
    if (!this.layout || !this.area?.w) return;
    const view = this.zoom ?? this.fit();
    this.view = view;
    const pixel = (x, y) => ({
      x: this.area.w / 2 + (x - view.x) * view.scale,
      y: this.area.h / 2 - (y - view.y) * view.scale,
    });
    const before = new Map(this.marks.map((mark) => [mark.id, mark.now]));
    this.marks = this.plot.data
      .filter((trace) => !this.hidden.has(trace.name))
      .flatMap((trace) =>
        trace.x.map((x, row) => {
          const [id, place] = [String(trace.customdata[row]), pixel(x, trace.y[row])];
          const from = (glide && before.get(id)) || place;
          return {
            id,
            x: place.x,
            y: place.y,
            size: trace.marker.size,
            trace,
            row,
            from,
            now: from,
          };
        }),
      );
    const style = getComputedStyle(this.plot);
    this.look = { font: style.fontFamily, ink: style.color };
    this.look.paper = style.getPropertyValue("--st-background-color");
    const byId = new Map(this.marks.map((mark) => [mark.id, mark]));
    const sides = new Map(this.labels.map((label) => [label.mark.id, label.box.side]));
    const wanted = this.layout.meta.labels.flatMap((label) => {
      const mark = byId.get(String(label.of));
      return mark ? { ...label, mark, x: mark.x, y: mark.y, side: sides.get(mark.id) } : [];
    });
    this.labels = placeLabels(wanted, this.marks, this.area, (label) => this.widthOf(label));
    const began = performance.now();
    const advance = () => {
      const share = glide ? Math.min(1, (performance.now() - began) / GLIDE) : 1;
      this.paint(share);
      if (this.pointer) this.hover(this.pointer);
      if (share < 1) this.request = requestAnimationFrame(advance);
    };
    cancelAnimationFrame(this.request);
    advance();
  }

  fontOf({ strong }) {
    return `${strong ? 600 : 400} 12.5px ${this.look.font}`;
  }

  widthOf(label) {
    const key = label.strong + label.text;
    if (!this.widths.has(key)) {
      this.pen.font = this.fontOf(label);
      this.widths.set(key, this.pen.measureText(label.text).width + 2);
    }
    return this.widths.get(key);
  }

  paint(share) {
    const { pen } = this;
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, this.area.w, this.area.h);
    let marker;
    for (const mark of this.marks) {
      const { from, size } = mark;
      const [x, y] = [from.x + (mark.x - from.x) * share, from.y + (mark.y - from.y) * share];
      mark.now = { x, y };
      if (marker !== mark.trace.marker) {
        marker = mark.trace.marker;
        pen.fillStyle = pen.strokeStyle = marker.color;
        pen.globalAlpha = marker.opacity ?? 1;
        pen.lineWidth = marker.line?.width ?? 1;
      }
      const paint = marker.symbol.endsWith("open") ? "stroke" : "fill";
      if (marker.symbol.startsWith("square")) {
        pen[`${paint}Rect`](x - size / 2, y - size / 2, size, size);
      } else {
        pen.beginPath();
        pen.arc(x, y, size / 2, 0, 2 * Math.PI);
        pen[paint]();
      }
    }
    Object.assign(pen, { strokeStyle: this.look.paper, fillStyle: this.look.ink, lineWidth: 3 });
    pen.lineJoin = "round";
    for (const { text, strong, box, mark } of this.labels) {
      const place = [box.x + mark.now.x - mark.x + 1, box.y + mark.now.y - mark.y + 11].map(
        Math.round,
      );
      pen.font = this.fontOf({ strong });
      pen.globalAlpha = strong ? 1 : 0.8;
      pen.strokeText(text, ...place);
      pen.fillText(text, ...place);
    }
  }

  zoomBy(factor, { x = this.area.w / 2, y = this.area.h / 2 } = {}) {
    const { view } = this;
    const shift = (1 - 1 / factor) / view.scale;
    this.zoom = {
      x: view.x + (x - this.area.w / 2) * shift,
      y: view.y - (y - this.area.h / 2) * shift,
      scale: view.scale * factor,
    };
    this.arrange();
  }

  panBy(right, down) {
    const { x, y, scale } = this.view;
    this.zoom = { x: x - right / scale, y: y + down / scale, scale };
    this.arrange();
  }

  showAll() {
    this.zoom = null;
    this.arrange(true);
  }

  tools() {
    const tool = (textContent, title, onclick) =>
      element("button", { textContent, title, ariaLabel: title, onclick });
    const tools = element("div", { className: "map-tools" });
    tools.append(
      tool("+", "Zoom in", () => this.zoomBy(1.6)),
      tool("−", "Zoom out", () => this.zoomBy(1 / 1.6)),
      tool("All", "Show the whole map", () => this.showAll()),
    );
    tools.onkeydown = (event) => {
      const way = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
      if (!way[event.key]) return;
      event.preventDefault();
      this.panBy(...way[event.key].map((sign) => 40 * sign));
    };
    return tools;
  }

  nearest({ offsetX, offsetY }) {
    const distance = ({ now }) => Math.hypot(now.x - offsetX, now.y - offsetY);
    const near = this.marks.filter((mark) => distance(mark) <= REACH);
    return near.sort((a, b) => distance(a) - distance(b))[0];
  }

  hover(pointer) {
    this.pointer = pointer;
    const mark = pointer && this.nearest(pointer);
    this.tip.hidden = !mark;
    this.canvas.style.cursor = mark && this.host.data.clickable ? "pointer" : "";
    if (!mark) return;
    this.tip.textContent = asText(mark.trace.text[mark.row]);
    const left = Math.max(0, Math.min(mark.now.x + 10, this.area.w - this.tip.offsetWidth));
    this.tip.style.translate = `${left}px ${Math.min(mark.now.y + 10, this.area.h - 26)}px`;
  }

  listen() {
    const { canvas } = this;
    let press;
    canvas.onpointerdown = (event) => {
      press = { x: event.offsetX, y: event.offsetY, mark: this.nearest(event) };
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = (event) => {
      if (!press) return this.hover({ offsetX: event.offsetX, offsetY: event.offsetY });
      const [right, down] = [event.offsetX - press.x, event.offsetY - press.y];
      if (!press.dragged && Math.hypot(right, down) < 4) return;
      press = { x: event.offsetX, y: event.offsetY, dragged: true };
      this.hover(null);
      this.panBy(right, down);
    };
    canvas.onpointerup = () => {
      const mark = press?.mark;
      if (mark) this.host.send({ on: mark.trace.customdata[mark.row] });
    };
    canvas.onlostpointercapture = () => {
      press = null;
    };
    canvas.onpointerleave = () => this.hover(null);
    canvas.ondblclick = () => this.showAll();
    canvas.onwheel = (event) => {
      if (!event.ctrlKey && !event.metaKey) return; // a plain wheel scrolls the page
      event.preventDefault();
      this.zoomBy(Math.exp(-event.deltaY / 300), { x: event.offsetX, y: event.offsetY });
    };
  }
}

export default function (host) {
  const map = new MapView(host.root);
  host.root.map = map;
  return {
    draw() {
      framePlot(host);
      map.update(host);
    },
    destroy: () => map.resizing.disconnect(),
  };
}
