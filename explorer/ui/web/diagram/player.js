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
  const element = html("div", { class: "player line" }, play, steps, where, caption, tools);
  let playing = false;
  let turn = 0; // Each new motion ends the one before.

  // A view may put words of its own in the caption's place, such as about what is pointed at.
  function remark(text) {
    const usual = diagram.data.layers ? diagram.view.caption(diagram.layer) : diagram.data.still;
    caption.textContent = text || usual;
  }

  function show() {
    const { layer, view } = diagram;
    const deepest = diagram.data.layers;
    if (steps.children.length !== deepest + 1) {
      steps.replaceChildren(...range(deepest + 1).map(dot));
    }
    [...steps.children].forEach((each, k) => each.setAttribute("aria-pressed", k === layer));
    where.textContent = `Layer ${layer}`;
    steps.hidden = where.hidden = play.disabled = deepest === 0;
    if (tools.firstChild !== view.tools) tools.replaceChildren(view.tools ?? "");
    play.textContent = playing ? "Pause" : "Play";
    play.classList.toggle("playing", playing);
    remark();
    view.showLayer();
    shownLayer = layer;
    dispatchEvent(new Event("explorer:layer"));
  }

  // Resolves to whether to go on to the next layer.
  async function sendMessages() {
    const mine = ++turn;
    const cancelled = () => mine !== turn || !element.isConnected;
    const wait = (rests) => tween(rests * REST_MILLISECONDS, () => {}, cancelled);
    if (diagram.layer > 0) await (diagram.view.animate?.(cancelled) ?? wait(3));
    return playing && wait(1);
  }

  function pause() {
    playing = false;
    turn++;
    show();
    diagram.send({ type: "layer", layer: diagram.layer });
  }

  function jump(layer) {
    if (layer < 0 || layer > diagram.data.layers) return;
    diagram.layer = layer;
    pause();
    sendMessages();
  }

  async function run() {
    playing = true;
    do {
      diagram.layer = (diagram.layer + 1) % (diagram.data.layers + 1);
      show();
      if (!(await sendMessages())) return;
    } while (diagram.layer < diagram.data.layers);
    pause();
  }

  // While the server has yet to hear of a step, its layer is the stale one.
  function follow() {
    const { layer = 0, layers = 0 } = diagram.data;
    diagram.layer = Math.min(diagram.settled() && !playing ? layer : diagram.layer, layers);
  }

  const step = (by) => jump(diagram.layer + by);
  return { element, follow, show, step, remark, caption: () => caption.textContent };
}
