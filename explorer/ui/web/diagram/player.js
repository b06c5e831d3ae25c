// Steps through the layers. All of it runs here; the server only hears where it came to rest.

import { html, range, tween } from "../dom.js";

const REST_MILLISECONDS = 350;

// For other views on the page, since the player can be ahead of the server.
export let shownLayer = 0;

export function makePlayer(diagram) {
  const dot = (k) =>
    html("button", { "aria-label": `Layer ${k}`, title: `Layer ${k}`, onclick: () => jump(k) });
  const play = html("button", { class: "play", onclick: () => (playing ? pause() : run()) });
  const steps = html("span", { class: "steps" });
  const where = html("b");
  const caption = html("span", { class: "caption", "aria-live": "polite" });
  const tools = html("span");
  const element = html("div", { class: "player" }, play, steps, where, caption, tools);
  let layer = 0;
  let playing = false;
  let turn = 0; // each new motion ends the one before

  // A view may put words of its own in the caption's place, such as about what is pointed at.
  function remark(text) {
    const usual = () => (diagram.data.layers ? diagram.view.caption(layer) : diagram.data.still);
    caption.textContent = text || usual();
  }

  function show() {
    const deepest = diagram.data.layers;
    if (steps.children.length !== deepest + 1) {
      steps.replaceChildren(...range(deepest + 1).map(dot));
    }
    [...steps.children].forEach((each, k) => each.setAttribute("aria-pressed", k === layer));
    where.textContent = deepest ? `Layer ${layer}` : "";
    steps.hidden = !deepest;
    if (tools.firstChild !== diagram.view.tools) tools.replaceChildren(diagram.view.tools ?? "");
    play.disabled = deepest === 0;
    play.textContent = playing ? "Pause" : "Play";
    play.classList.toggle("playing", playing);
    remark();
    diagram.view.showLayer(layer);
    shownLayer = layer;
    window.dispatchEvent(new Event("explorer:layer"));
  }

  async function sendMessages() {
    const mine = ++turn;
    const cancelled = () => mine !== turn || !element.isConnected;
    if (layer > 0 && diagram.view.animate) await diagram.view.animate(layer, cancelled);
    else await tween(layer ? 3 * REST_MILLISECONDS : 1, () => {}, cancelled);
    return playing && tween(REST_MILLISECONDS, () => {}, cancelled);
  }

  function pause() {
    playing = false;
    turn++;
    show();
    diagram.send({ type: "layer", layer });
  }

  function jump(to) {
    layer = to;
    pause();
    sendMessages();
  }

  async function run() {
    playing = true;
    if (layer === diagram.data.layers) layer = 0;
    else layer++;
    for (show(); await sendMessages(); layer++, show()) {
      if (layer >= diagram.data.layers) return pause();
    }
  }

  // While the server has yet to hear of a step, its layer is the stale one.
  function follow(serverIsCurrent) {
    if (serverIsCurrent && !playing) layer = diagram.data.layer;
    layer = Math.min(layer, diagram.data.layers);
    show();
  }

  const step = (by) => layer + by >= 0 && layer + by <= diagram.data.layers && jump(layer + by);

  return { element, follow, step, remark, caption: () => caption.textContent };
}
