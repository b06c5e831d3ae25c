// Lines of plain text, each after a bold lead if it has one, over a bar if a share is done.

import { html } from "./dom.js";

export const styles = [new URL("lines.css", import.meta.url)];

export default function ({ root }) {
  const [text, bar] = [html("div"), html("progress", { "aria-label": "Progress" })];
  root.append(text, bar);
  root.classList.add("lines");
  let shown;
  return {
    draw({ lines, share = null }) {
      bar.hidden = share === null;
      bar.value = share ?? 0;
      if (shown === JSON.stringify(lines)) return;
      shown = JSON.stringify(lines);
      const line = ([lead, rest]) =>
        lead ? html("p", { class: "led" }, html("b", {}, lead), " ", rest) : html("p", {}, rest);
      text.replaceChildren(...lines.map(line));
    },
  };
}
