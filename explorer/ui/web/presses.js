// Replays the presses that hold.js has held, once the page has caught up with what was typed.

let host;

function release() {
  for (const replay of window.heldPresses?.splice(0) ?? []) host.afterRerun(replay);
}

export default function (given) {
  host = given;
  addEventListener("explorer:held", release);
  release();
  return { draw() {} };
}
