// Runs a component: a module whose default export takes a host and returns {draw, destroy}, and
// whose `styles`, if it has any, are the addresses of its style sheets.
//
//   host.root               the element to fill
//   host.data               what `draw` was last given; its `height` includes the CSS `--spare`
//   host.send(event)        Python hears each event once, in order
//   host.settled()          whether `data` already answers every event sent
//   host.afterRerun(then)   calls `then` once the page has caught up with every earlier request
//   host.colour(name, α)    one of COLOURS in the current theme

import { html } from "./dom.js";
import { follow } from "./feed.js";
import { unpack } from "./packed.js";

const COLOURS = {
  user: "--st-blue-color",
  item: "--st-orange-color",
  tag: "--tag",
  accent: "--st-violet-color",
  good: "--st-green-color",
  bad: "--st-red-color",
  muted: "--st-gray-color",
  ink: "--st-text-color",
  paper: "--st-background-color",
  rule: "--st-border-color",
};
const hosts = new WeakMap();
const sheets = new Map();
// While a download waits for its rerun, no component may start another, which would revoke it.
const waiting = { downloads: [], senders: new Set() };

function stopWaiting() {
  waiting.downloads = [];
  for (const host of waiting.senders) host.flush();
  waiting.senders.clear();
}
addEventListener("popstate", stopWaiting); // page.js also fires this after a lost connection

// Registering --spare makes it read back in pixels, whatever formula a style sheet gives it.
CSS.registerProperty({ name: "--spare", syntax: "<length>", inherits: true, initialValue: "0px" });

class Host {
  #unheard = [];
  #serial = 0;
  #fixed = {};
  #given;
  #fed = {};
  #fitted = {};

  constructor(component, parent) {
    this.component = component;
    this.root = html("div");
    parent.append(this.root);
    window.addEventListener("explorer:restyle", this.#restyle);
    window.addEventListener("resize", this.#resize);
    this.styled = Promise.all((component.styles ?? []).map((href) => addSheet(parent, `${href}`)));
  }

  // Streamlit merges quick changes, so each one carries every event not yet acknowledged.
  send = (event) => {
    if (!this.about.listening && !event.rerun) return;
    this.#serial = Math.max(this.#serial, this.about.heard) + 1;
    this.#unheard.push({ ...event, serial: this.#serial });
    if (waiting.downloads.length) waiting.senders.add(this);
    else this.flush();
  };

  flush = () => this.call?.setStateValue("events", [...this.#unheard]);

  afterRerun(download) {
    if (!waiting.downloads.length) this.send({ rerun: true });
    waiting.downloads.push(download);
    waiting.host = this;
  }

  // Redraws after the size of the type, or the room on the page, has changed.
  #restyle = () => {
    this.#fitted = {};
    this.view?.draw(this.#fit());
  };

  #resize = () => this.#fitted.asked && this.#fitted.spare !== this.#spare() && this.#restyle();

  #spare = () => Number.parseFloat(getComputedStyle(this.root).getPropertyValue("--spare")) || 0;

  // Merges the feed's news into the data, and adds the window's spare room to its height.
  #fit() {
    this.data = { ...this.#given, ...this.#fed };
    const asked = this.data.height;
    if (!asked) return this.data;
    if (asked !== this.#fitted.asked) {
      this.#fitted = { asked, spare: this.#spare() }; // reading a style is slow
      const frame = (this.root.getRootNode().host ?? this.root).closest(".stElementContainer");
      if (frame && (frame.style.height || this.#fitted.spare)) {
        frame.style.height = frame.style.flexBasis = `${Math.round(asked + this.#fitted.spare)}px`;
      }
    }
    this.data.height = Math.round(asked + this.#fitted.spare);
    return this.data;
  }

  settled = () => !this.#unheard.length;

  colour = (name, opacity = 1) => {
    const hex = getComputedStyle(this.root).getPropertyValue(COLOURS[name]).trim();
    const [red, green, blue] = [1, 3, 5].map((at) => Number.parseInt(hex.slice(at, at + 2), 16));
    return `rgba(${red},${green},${blue},${opacity})`;
  };

  async update(call, { component: about, ...data }) {
    if (about.feed !== this.about?.feed) this.#fed = {};
    Object.assign(this, { call, about });
    const [fixed] = await Promise.all([this.#fetchFixed(about.fixed), this.styled]);
    if (this.call !== call || fixed === undefined) return; // newer data came, or is coming
    this.#unheard = this.#unheard.filter((event) => event.serial > about.heard);
    this.#given = fixed ? { ...data, fixed } : data;
    this.#fit();
    this.view ??= this.component.default(this);
    await this.view.draw(this.data);
    if (about.feed) follow(about.feed, this);
    if (waiting.host === this && this.settled()) {
      for (const download of waiting.downloads) download();
      stopWaiting();
    }
  }

  feed(news) {
    if (!news) return;
    this.#fed = news;
    return this.view.draw(this.#fit());
  }

  // The server drops a file that no page shows any more, so a failure only means newer data.
  #fetchFixed(address) {
    if (!address) return null;
    if (this.#fixed.address !== address) {
      const data = fetch(new URL(address, document.baseURI)).then(async (response) => {
        if (response.ok) return unpack(new Uint8Array(await response.arrayBuffer()));
        this.#fixed = {};
      });
      this.#fixed = { address, data };
    }
    return this.#fixed.data;
  }

  destroy() {
    this.call = null;
    window.removeEventListener("explorer:restyle", this.#restyle);
    window.removeEventListener("resize", this.#resize);
    this.view?.destroy?.();
    this.root.remove();
  }
}

// Each sheet is fetched once, however many components use it.
async function addSheet(parent, href) {
  if (!sheets.has(href)) {
    const text = fetch(href).then((response) => response.text());
    sheets.set(
      href,
      text.then((css) => new CSSStyleSheet().replace(css)),
    );
  }
  const sheet = await sheets.get(href);
  const { adoptedStyleSheets } = parent instanceof ShadowRoot ? parent : document;
  if (!adoptedStyleSheets.includes(sheet)) adoptedStyleSheets.push(sheet);
}

export function update(component, call) {
  const { parentElement } = call;
  const data = call.data instanceof Uint8Array ? unpack(call.data) : call.data;
  const { key, changed } = data.component;
  let host = hosts.get(parentElement);
  // Streamlit hands one element to whichever component next stands in its place.
  if (host?.about.key !== key || host.component !== component) {
    host?.destroy();
    host = new Host(component, parentElement);
    hosts.set(parentElement, host);
  } else if (host.about.changed > changed) {
    return; // while a script is first loading, the calls to it arrive in no fixed order
  }
  return host.update(call, data);
}

// Streamlit may ask for this while the component is still on the page.
export function release(parent) {
  const host = hosts.get(parent);
  if (!host || host.root.isConnected) return;
  host.destroy();
  hosts.delete(parent);
}
