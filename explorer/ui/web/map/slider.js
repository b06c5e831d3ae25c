// The slider that takes one map through a training's steps.

import { html } from "../dom.js";

const MILLISECONDS = 220; // from one frame to the next, while it plays

export function slider(view) {
  const input = html("input", { type: "range", min: 0, "aria-label": "Replay" });
  const output = html("output");
  const play = html("button", { class: "map-play" }, "Play");
  const last = () => view.data.maps.length - 1;
  let timer = null;

  const pause = () => {
    clearInterval(timer);
    timer = null;
    view.refresh();
  };
  const next = () => (view.position < last() ? view.showFrame(view.position + 1) : pause());
  input.oninput = () => {
    pause();
    view.showFrame(Number(input.value));
  };
  play.onclick = () => {
    if (timer) return pause();
    view.showFrame(view.position < last() ? view.position + 1 : 0);
    timer = setInterval(next, MILLISECONDS);
  };

  const element = html("div", { class: "map-slider" }, play, input, output);
  return {
    element,
    update({ title }) {
      element.hidden = view.data.arrange === "side" || !last();
      Object.assign(input, { max: last(), value: view.position, ariaValueText: title });
      output.textContent = title;
      Object.assign(play, { textContent: timer ? "Pause" : "Play", ariaPressed: Boolean(timer) });
    },
  };
}
