// Runs the app's components with no server. ../host.js says what a component expects.

import { html } from "../dom.js";
import { unpack } from "../packed.js";

const text = atob(document.getElementById("data").textContent);
const bytes = new Uint8Array(text.length);
for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);

// What page/story.py packed.
export const page = unpack(bytes);

const COLOURS = { ink: "--st-text-color", paper: "--st-background-color" };

// Returns the host, with a `draw` method. `parent` may be a shadow root.
export function mount(component, parent, { send = () => {}, settled = true } = {}) {
  const root = html("div");
  for (const { pathname } of component.styles ?? []) {
    parent.append(html("style", {}, page.sheets[pathname.slice(1)]));
  }
  parent.append(root);
  const host = {
    root,
    send,
    settled: () => settled,
    colour: (name) => getComputedStyle(root).getPropertyValue(COLOURS[name]),
    draw(data) {
      host.data = data;
      host.view ??= component.default(host);
      return host.view.draw(data);
    },
  };
  const darkness = matchMedia("screen and (prefers-color-scheme: dark)");
  darkness.addEventListener("change", () => {
    host.view?.draw(host.data);
    host.view?.paint?.(); // Printing does not wait for the map's next animation frame.
  });
  return host;
}
