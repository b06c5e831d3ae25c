// The map in a file of its own, where no Python listens.

import { html } from "../dom.js";
import { unpack } from "../packed.js";
import { MapView } from "./view.js";

const text = atob(document.getElementById("data").textContent);
const bytes = new Uint8Array(text.length);
for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);

const root = document.body.appendChild(html("main"));
const view = new MapView({ root, send() {}, settled: () => true });
view.draw(unpack(bytes));
matchMedia("(prefers-color-scheme: dark)").onchange = () => view.refresh();
