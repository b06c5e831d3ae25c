// The slider that morphs one map through several frames: depths, or a training's steps.

import { html } from "../dom.js";

const MILLISECONDS = { slider: 900, replay: 220 }; // from one frame to the next, while it plays

export function slider(view) {
  const input = html("input", { type: "range", min: 0, step: "any" });
  const output = html("output");
  const play = html("button", { class: "map-play" }, "Play");
  const last = () => view.data.maps.length - 1;
  let playing = false;

  const moveTo = (at) => {
    view.position = at;
    view.refresh();
  };
  const glideTo = (end, milliseconds, eased) => {
    const start = view.position;
    view.animate("slider", milliseconds, (share) => {
      playing &&= share < 1;
      moveTo(start + (end - start) * eased(share));
    });
  };
  const restAt = (at) => {
    playing = false;
    glideTo(Math.max(0, Math.min(last(), at)), 350, (share) => 1 - (1 - share) ** 2);
  };
  input.oninput = () => {
    playing = false;
    view.animations.delete("slider");
    moveTo(Number(input.value));
  };
  input.onchange = () => restAt(Math.round(view.position));
  input.onkeydown = (event) => {
    const steps = {
      ArrowLeft: -1,
      ArrowDown: -1,
      ArrowRight: 1,
      ArrowUp: 1,
      Home: -last(),
      End: last(),
    };
    if (!steps[event.key]) return;
    event.preventDefault();
    restAt(Math[steps[event.key] > 0 ? "ceil" : "floor"](view.position) + steps[event.key]);
  };
  play.onclick = () => {
    if (playing) return restAt(Math.round(view.position));
    if (view.position >= last()) view.position = 0;
    playing = true;
    glideTo(last(), MILLISECONDS[view.data.arrange] * (last() - view.position), (share) => share);
  };

  const element = html("div", { class: "map-slider" }, play, input, output);
  return {
    element,
    update() {
      const { arrange, maps } = view.data;
      element.hidden = arrange === "side" || maps.length < 2;
      if (element.hidden) return;
      const { title } = maps[Math.round(view.position)];
      Object.assign(input, { max: last(), ariaLabel: arrange === "replay" ? "Replay" : "Depth" });
      Object.assign(input, { value: view.position, ariaValueText: title });
      output.textContent = title;
      play.textContent = playing ? "Pause" : "Play";
      play.ariaPressed = playing;
    },
  };
}
