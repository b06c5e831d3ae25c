// Mounts one view, with its player, and carries what the visitor does to the server.

import { arithmeticView } from "./arithmetic.js";
import { depthsView } from "./depths.js";
import { html } from "./dom.js";
import { hopsView } from "./hops.js";
import { matrixView } from "./matrix.js";
import { networkView } from "./network.js";
import { makePlayer } from "./player.js";
import { makePopups } from "./popups.js";

const VIEWS = {
  hops: hopsView,
  graph: networkView,
  matrix: matrixView,
  depths: depthsView,
  arithmetic: arithmeticView,
};
const COLOURS = {
  user: "--st-blue-color",
  item: "--st-orange-color",
  accent: "--st-violet-color",
  good: "--st-green-color",
  bad: "--st-red-color",
  muted: "--st-gray-color",
  ink: "--st-text-color",
};
const stages = new WeakMap();

function makeStage(parent) {
  const root = html("div", { class: "stage" });
  const body = html("div", { class: "body" });
  const sheets = ["stage", "hops", "network", "tables"].map((name) =>
    html("link", { rel: "stylesheet", href: new URL(`${name}.css`, import.meta.url) }),
  );
  root.append(body);
  parent.append(...sheets, root);
  let unheard = [];
  let serial = 0;
  const stage = {
    root,
    body,
    styled: Promise.all(
      sheets.map(
        (sheet) =>
          new Promise((loaded) => {
            sheet.onload = loaded;
          }),
      ),
    ),
    ...makePopups(root),
    // Streamlit merges quick changes, so each one carries every event not yet acknowledged.
    send(event) {
      serial = Math.max(serial + 1, stage.data.heard + 1);
      unheard.push({ ...event, serial });
      stage.component.setStateValue("events", unheard);
    },
    settled() {
      unheard = unheard.filter((event) => event.serial > stage.data.heard);
      return !unheard.length;
    },
    colour(name, opacity = 1) {
      const hex = getComputedStyle(root).getPropertyValue(COLOURS[name]).trim();
      const [red, green, blue] = [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
      return `rgba(${red},${green},${blue},${opacity})`;
    },
    // The list beside the stage says which item is under the pointer.
    hover: ({ detail }) => stage.view?.light?.(stage.data.listed?.[detail.item] ?? null),
  };
  stage.player = makePlayer(stage);
  window.addEventListener("explorer:hover", stage.hover);
  return stage;
}

export async function draw(component) {
  const { parentElement } = component;
  if (!stages.has(parentElement)) stages.set(parentElement, makeStage(parentElement));
  const stage = stages.get(parentElement);
  stage.component = component;
  await Promise.all([
    stage.styled,
    component.data.library && import(new URL(component.data.library, document.baseURI)),
  ]);
  if (stage.component !== component) return; // newer data came meanwhile

  const { heard, layer, changed, ...picture } = (stage.data = component.data);
  const drawing = JSON.stringify([picture, stage.colour("ink")]);
  stage.root.style.setProperty("--height", picture.height ? `${picture.height}px` : "auto");
  if (picture.view !== stage.viewName) {
    stage.view?.destroy?.();
    stage.view = VIEWS[(stage.viewName = picture.view)](stage);
    stage.body.replaceChildren(
      stage.view.element,
      ...(picture.player ? [stage.player.element] : []),
    );
    stage.root.dataset.view = picture.view;
    stage.closeMenu();
  }
  // A rerun that changes nothing here must not disturb a moving message or the pointer's place.
  if (drawing !== stage.drawing) {
    stage.drawing = drawing;
    stage.hideTip();
    stage.view.draw(stage.data);
    stage.root.dataset.centre = picture.centre?.key ?? "";
  }
  if (picture.player) stage.player.follow(stage.settled());
}

// Streamlit may ask for this while the stage is still on the page.
export function release(parent) {
  const stage = stages.get(parent);
  if (!stage || stage.root.isConnected) return;
  stage.view?.destroy?.();
  window.removeEventListener("explorer:hover", stage.hover);
}
