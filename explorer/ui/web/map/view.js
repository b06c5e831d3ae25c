// The one map component. maps/view.py and widgets/map.py say what its data holds.
//
// `data.maps` are frames of one graph. They stand side by side, or a slider takes one panel
// through them. New data glides in from whatever is on screen.

import { counted, html } from "../dom.js";
import { download, toPng } from "../save.js";
import { snapshot } from "../snapshot.js";
import { card } from "./cards.js";
import { kindOf, RARE, readLook, rowColours, UNTRAINED } from "./colours.js";
import { bySize } from "./dots.js";
import { hopColours, hopName } from "./hops.js";
import { legend } from "./legend.js";
import { Panel } from "./panel.js";
import { blend, boundsOfAll, sceneOf } from "./scene.js";
import { slider } from "./slider.js";
import { toolbar } from "./toolbar.js";

const GLIDE = { least: 260, usual: 700, most: 1500 }; // milliseconds
const HOP = 1500;
// Where painting would slow a training: the time between paints, that of a glide, and how far apart
// frames must be to glide at all.
const HURRIED = { paint: 80, glide: 500, apart: 2000 };
const FEW_CORES = 4;
const MOST_SCALE = 40_000;

const same = (a = [], b = []) => a.length === b.length && a.every((value, at) => value === b[at]);
const samePlaces = (a, b) =>
  same(a.points, b?.points) && same(a.subject, b.subject) && a.size === b.size;

export class MapView {
  panels = [];
  animations = new Map();
  camera = null; // the viewer's own {x, y, scale}; without one, the map fits its panel
  lassoing = false;
  caught = null;
  glide = 1;
  hopTime = Infinity;

  constructor(host) {
    this.host = host;
    this.parts = [toolbar, legend, card, slider].map((make) => make(this));
    const [bar, key, over, below] = this.parts.map((part) => part.element);
    this.banner = html("div", { class: "map-banner", role: "status", "data-unsaved": "" });
    this.row = html("div", { class: "map-panels" }, over, this.banner);
    this.note = html("p", { class: "map-note" });
    const body = html("div", { class: "map-body" }, this.row, key);
    this.element = html("div", { class: "map", role: "figure" }, bar, body, below, this.note);
    this.element.map = this;
    this.element.onfullscreenchange = () => this.showAll();
    host.root.append(this.element);
    document.fonts.ready.then(() => this.repaint());
  }

  destroy() {
    cancelAnimationFrame(this.request);
    clearTimeout(this.asking);
    clearTimeout(this.resting);
    for (const panel of this.panels) panel.destroy();
  }

  draw(data) {
    const [before, { fixed, maps }] = [this.data, data];
    const busy = data.share < 1;
    this.data = { ...data, hurried: data.hurried && navigator.hardwareConcurrency <= FEW_CORES };
    if (fixed !== before?.fixed) this.index(fixed, before?.fixed);
    if (this.host.settled() || !this.choice || fixed !== before?.fixed) {
      const colour = data.colour ?? Object.keys(fixed.colourings)[0];
      const { layout, user = null, item = null } = data;
      this.choice = { colour, layout, user, item };
    }
    this.position = data.at ?? 0;
    const count = data.arrange === "side" ? maps.length : 1;
    while (this.panels.length > count) this.panels.pop().destroy();
    while (this.panels.length < count) {
      this.panels.push(new Panel(this));
      this.row.append(this.panels.at(-1).element);
    }
    const moved = (frame, at) => frame.points && !samePlaces(frame, before?.maps[at]);
    if (maps.some(moved)) this.beginGlide(data.live || busy);
    if (data.hops && (this.hopsAsked || (before?.hops && before.user !== data.user)))
      this.playHops();

    const { element } = this;
    element.style.setProperty("--height", data.height ? `${data.height}px` : "100%");
    element.classList.toggle("compact", Boolean(data.compact));
    element.classList.toggle("several", count > 1);
    element.ariaLabel = data.description;
    element.ariaBusy = busy;
    const note = busy ? `Laying out the map: ${Math.floor(100 * data.share)}%` : data.meaning;
    if (this.note.title !== note) this.note.textContent = this.note.title = note;
    this.refresh();
    clearTimeout(this.asking);
    // Python lays a map out a little at a time, and goes on when this frame has arrived.
    if (busy && this.host.settled())
      this.asking = setTimeout(() => this.host.send({ type: "more" }));
  }

  // Indexes a graph's rows. If they are other nodes than before, nothing glides from the last map.
  index(fixed, before) {
    const { graph, names, users, degrees, sizes } = fixed;
    const key = (row) => (row < users ? 0 : 2 ** 31) + degrees[row];
    this.byPopularity = Uint32Array.from(names.keys()).sort((a, b) => key(b) - key(a));
    this.kinds = { user: 0, item: 0, [RARE]: 0, [UNTRAINED]: 0 }; // how many rows are of each
    for (const row of names.keys()) this.kinds[kindOf(fixed, row)]++;
    this.dotGroups = [bySize(sizes, 0, users), bySize(sizes, users, names.length)];
    if (graph === before?.graph) return;
    Object.assign(this, { camera: null, caught: null });
    this.hidden = new Set([UNTRAINED]);
    const sameRows = users === before?.users && same(names, before.names);
    if (!sameRows) for (const panel of this.panels) panel.scene = null;
  }

  showFrame(position) {
    this.position = position;
    this.beginGlide(true);
    this.refresh();
  }

  // A glide lasts until the next frame is due, so that a live map never stands still.
  beginGlide(live) {
    const since = performance.now() - (this.arrived ?? -Infinity);
    this.arrived = performance.now();
    const most = this.data.hurried ? HURRIED.glide : GLIDE.most;
    const time = live ? Math.max(GLIDE.least, Math.min(since, most)) : GLIDE.usual;
    for (const panel of this.panels) panel.from = panel.scene;
    this.element.dataset.frames = Number(this.element.dataset.frames ?? 0) + 1;
    const still =
      matchMedia("(prefers-reduced-motion: reduce)").matches ||
      (this.data.hurried && since < HURRIED.apart);
    this.glide = 0;
    this.animate("glide", still || !this.panels[0].from ? 0 : time, (share) => {
      this.glide = live ? share : share * share * (3 - 2 * share);
    });
  }

  animate(name, milliseconds, step) {
    this.animations.set(name, { began: performance.now(), milliseconds, step });
    this.repaint();
  }

  // Call this after any change except the camera's, for which `repaint` is enough.
  refresh() {
    this.stale = true;
    this.repaint();
  }

  repaint() {
    this.request ??= requestAnimationFrame(() => {
      this.request = null;
      this.paint();
    });
  }

  paint(ratio = Math.min(2, devicePixelRatio)) {
    const now = performance.now();
    for (const [name, { began, milliseconds, step }] of this.animations) {
      const share = milliseconds ? Math.min(1, (now - began) / milliseconds) : 1;
      if (share === 1) this.animations.delete(name);
      step(share);
    }
    if (!this.element.isConnected) return; // a page that has been left has no colours to read
    const { stale, data } = this;
    this.stale = false;
    if (stale) {
      const { color } = getComputedStyle(this.element);
      if (color !== this.ink) [this.ink, this.look] = [color, readLook(this.element)];
      this.colours = new Map();
    }
    this.panels.forEach((panel, number) => {
      panel.frame = data.maps[data.arrange === "side" ? number : this.position];
      const target = panel.frame.points ? sceneOf(panel.frame) : null;
      panel.scene = target && blend(panel.from ?? target, target, this.glide);
      if (stale) panel.describe(data.arrange === "replay" ? {} : panel.frame, target);
    });
    const shown = this.panels.map(({ scene }) => scene).filter(Boolean);
    for (const panel of this.panels) panel.paint(boundsOfAll(shown), ratio);
    if (stale) for (const part of this.parts) part.update(this.panels[0].frame);
    this.element.classList.toggle("lassoing", this.lassoing);
    const playing = this.hops && this.animations.has("hops");
    const banner = playing ? hopName(this.hops, Math.max(1, Math.ceil(this.hopTime))) : "";
    if (this.banner.textContent !== banner) this.banner.textContent = banner;
    clearTimeout(this.resting);
    if (data.hurried && this.animations.size === 1 && this.animations.has("glide")) {
      this.resting = setTimeout(() => this.repaint(), HURRIED.paint);
    } else if (this.animations.size) this.repaint();
  }

  get hops() {
    return this.choice.colour === "hops" ? this.data.hops : null;
  }

  // Side by side, the signal spreads only on the map of the depth that is being followed.
  hopTimeOf(frame) {
    return frame === this.data.maps[this.position] ? this.hopTime : 0;
  }

  colouring(frame) {
    const own = this.data.fixed.colourings;
    return own[this.choice.colour] ?? frame.colouring ?? Object.values(own)[0];
  }

  coloursOf(frame) {
    const { hops, look, hidden, data } = this;
    if (hops) return hopColours(hops, this.hopTimeOf(frame), data.fixed, look, hidden);
    if (!this.colours.has(frame)) this.colours.set(frame, rowColours(this, frame));
    return this.colours.get(frame);
  }

  // The selected item's nearest, as [row, cosine]. The offline page has only the rows.
  nearest(frame) {
    const [{ item }, { fixed, maps }] = [this.choice, this.data];
    if (item === null) return [];
    const all = frame.nearestOfAll ?? maps.at(-1).nearestOfAll;
    if (!all) return item === this.data.item ? (frame.nearest ?? []) : [];
    const each = all.length / (fixed.names.length - fixed.users);
    const first = each * (item - fixed.users);
    return Array.from(all.subarray(first, first + each), (row) => [row]);
  }

  about(row) {
    const { users, degrees, colourings } = this.data.fixed;
    if (row < users) return `User with ${counted(degrees[row], "item")}`;
    const shown = colourings[this.choice.colour];
    const { names, codes } =
      shown?.others === undefined ? (colourings["column:category"] ?? {}) : shown;
    return [names?.[codes[row]], counted(degrees[row], "user")].filter(Boolean).join(" · ");
  }

  choose(name, value) {
    this.choice[name] = value;
    // A number is a code of the colouring that is being left.
    if (name === "colour")
      this.hidden = new Set([...this.hidden].filter((key) => typeof key !== "number"));
    this.host.send({ type: name, value });
    this.refresh();
  }

  // Selects a row. Null clears the selected item.
  select(row) {
    const { users, graph } = this.data.fixed;
    const isUser = row !== null && row < users;
    Object.assign(this.choice, isUser ? { user: row, item: null } : { item: row });
    this.caught = null;
    this.host.send({ type: "select", row, graph });
    this.refresh();
  }

  // The button on an item's card, which `data.action` names.
  act(row) {
    if (document.fullscreenElement) document.exitFullscreen();
    this.host.send({ type: "act", row, graph: this.data.fixed.graph });
  }

  catch(rows, frame) {
    Object.assign(this, { caught: rows.length ? { rows, frame } : null, lassoing: false });
    this.refresh();
  }

  playHops() {
    if (this.choice.colour !== "hops") this.choose("colour", "hops");
    this.hopsAsked = !this.hops;
    if (!this.hops) return;
    const count = this.hops.counts.length - 1;
    this.hopTime = 0;
    this.animate("hops", HOP * count, (share) => {
      this.hopTime = share < 1 ? share * count : Infinity;
    });
  }

  // The view as it is now, with its colours, zoom and marks.
  async savePicture() {
    const text = snapshot(this.element.querySelector(".map-body"), this.look);
    download(await toPng(text), "map.png");
  }

  moveCamera(change) {
    const from = this.camera ?? this.panels.find((panel) => panel.camera)?.camera;
    this.animations.delete("camera");
    this.camera = from && change(from);
    this.repaint();
  }

  zoomBy(wanted, at) {
    const [{ area, stretch }] = this.panels;
    const [across, down] = at ? [(at[0] - area.w / 2) / stretch, at[1] - area.h / 2] : [0, 0];
    this.moveCamera(({ x, y, scale }) => {
      const zoomed = Math.max(30, Math.min(MOST_SCALE, scale * wanted));
      const shift = 1 / scale - 1 / zoomed;
      return { x: x + across * shift, y: y - down * shift, scale: zoomed };
    });
  }

  panBy(right, down) {
    const across = right / this.panels[0].stretch;
    this.moveCamera(({ x, y, scale }) => ({ x: x - across / scale, y: y + down / scale, scale }));
  }

  showAll() {
    this.moveCamera(() => null);
  }

  flyTo(row) {
    const [panel] = this.panels;
    if (!panel.scene || this.data.fixed.small || this.panels.length > 1) return;
    const [from, [x, y]] = [panel.camera, panel.scene.points.subarray(2 * row, 2 * row + 2)];
    const growth = Math.max(1, (3 * panel.fit(panel.scene.bounds).scale) / from.scale);
    this.animate("camera", GLIDE.usual, (share) => {
      const eased = 1 - (1 - share) ** 3;
      const [across, up] = [from.x + (x - from.x) * eased, from.y + (y - from.y) * eased];
      this.camera = { x: across, y: up, scale: from.scale * growth ** share };
    });
  }
}
