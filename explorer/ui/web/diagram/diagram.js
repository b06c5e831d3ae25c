// One view of a graph, with its player, tooltip and menu.

import { html, typeScale } from "../dom.js";
import { saveButtons, saveStyles } from "../save.js";
import { snapshot } from "../snapshot.js";
import { arithmeticView } from "./arithmetic.js";
import { factorsView } from "./factors.js";
import { flowsView } from "./flows.js";
import { hopsView } from "./hops.js";
import { blocksView, edgesView, matrixView } from "./matrix.js";
import { networkView } from "./network.js";
import { makePlayer } from "./player.js";
import { makePopups } from "./popups.js";
import { wiringView } from "./wiring.js";

const VIEWS = {
  hops: hopsView,
  flows: flowsView,
  graph: networkView,
  matrix: matrixView,
  edges: edgesView,
  blocks: blocksView,
  factors: factorsView,
  flow: wiringView,
  arithmetic: arithmeticView,
};

const SHEETS = ["diagram", "hops", "flows", "network", "tables", "wiring"];

export const styles = [
  saveStyles,
  ...SHEETS.map((name) => new URL(`${name}.css`, import.meta.url)),
];

export default function (host) {
  const { root, send, settled, colour } = host;
  const body = html("div", { class: "body" });
  root.className = "diagram";
  root.append(body);
  const diagram = { send, settled, colour, ...makePopups(root) };
  const player = makePlayer(diagram);
  diagram.remark = player.remark;
  let drawn = null;
  let isDestroyed = false;

  diagram.save = saveButtons(() => `${diagram.data.view} ${diagram.data.centre?.name ?? ""}`, {
    svg() {
      diagram.view.light?.(null);
      for (const fade of root.getAnimations({ subtree: true })) fade.finish();
      const caption = diagram.data.player ? player.caption() : "";
      return snapshot(diagram.view.element, {
        paper: colour("paper"),
        ink: colour("ink"),
        caption,
      });
    },
  });
  diagram.save.dataset.unsaved = "";

  // The list beside the diagram says which item is under the pointer.
  const hover = ({ detail }) => diagram.view?.light?.(diagram.data.listed?.[detail.item] ?? null);
  window.addEventListener("explorer:hover", hover);
  const step = ({ detail }) => diagram.data?.player && player.step(detail);
  window.addEventListener("explorer:step", step);

  async function draw(data) {
    if (data.library) await import(new URL(data.library, document.baseURI));
    if (isDestroyed || host.data !== data) return; // either may have happened meanwhile
    diagram.data = data;
    root.style.setProperty("--height", data.height ? `${data.height}px` : "auto");
    if (data.view !== root.dataset.view) {
      diagram.view?.destroy?.();
      diagram.view = VIEWS[data.view](diagram);
      body.replaceChildren(diagram.view.element, ...(data.player ? [player.element] : []));
      root.dataset.view = data.view;
      diagram.save.classList.toggle("corner", !data.player);
      (data.player ? player.element : root).append(diagram.save);
      diagram.closeMenu();
    }
    // A rerun that changes nothing here must not disturb a moving message or the pointer's place.
    const drawing = JSON.stringify([{ ...data, layer: null }, colour("ink"), typeScale()]);
    if (drawing !== drawn) {
      drawn = drawing;
      diagram.hideTip();
      diagram.view.draw(data);
      root.dataset.centre = data.centre?.key ?? "";
    }
    if (data.player) player.follow(settled());
  }

  function destroy() {
    isDestroyed = true;
    diagram.view?.destroy?.();
    window.removeEventListener("explorer:hover", hover);
    window.removeEventListener("explorer:step", step);
  }

  return { draw, destroy };
}
