// One view of a graph, with its player, tooltip and menu.
//
// A view is made from `diagram`, which holds the `data` and the player's `layer`. It returns
// {element, draw} and any of: resize, light(key), showLayer, caption, animate(cancelled), destroy.

import { html, tween, typeScale } from "../dom.js";
import { saveButtons, saveStyles } from "../save.js";
import { snapshot } from "../snapshot.js";
import { arithmeticView } from "./arithmetic.js";
import { flowsView } from "./flows.js";
import { hopsView } from "./hops.js";
import { edgesView, factorsView, matrixView } from "./matrix.js";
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
  factors: factorsView,
  flow: wiringView,
  arithmetic: arithmeticView,
};
const SHEETS = ["diagram.css", "board.css", "flows.css", "network.css", "tables.css"];
const LONGEST_CLICK_MILLISECONDS = 600;

export const styles = [saveStyles, ...SHEETS.map((name) => new URL(name, import.meta.url))];

export default function (host) {
  const { root, send, settled, colour } = host;
  const body = html("div", { class: "body" });
  root.className = "diagram";
  root.append(body);
  const diagram = { layer: 0, send, settled, colour, ...makePopups(root) };
  const player = makePlayer(diagram);
  diagram.remark = player.remark;
  const life = new AbortController();
  let drawn = null;

  diagram.save = saveButtons(() => `${diagram.data.view} ${diagram.data.centre?.name ?? ""}`, {
    svg() {
      diagram.view.light?.(null);
      for (const fade of root.getAnimations({ subtree: true })) fade.finish();
      const caption = diagram.data.player ? player.caption() : "";
      const looks = { paper: colour("paper"), ink: colour("ink"), caption };
      return snapshot(diagram.view.element, looks);
    },
  });
  diagram.save.dataset.unsaved = "";

  // The list beside the diagram says which item is under the pointer.
  const hover = ({ detail }) => diagram.view?.light?.(diagram.data.listed?.[detail.item] ?? null);
  const step = ({ detail }) => diagram.data?.player && player.step(detail);
  addEventListener("explorer:hover", hover, { signal: life.signal });
  addEventListener("explorer:step", step, { signal: life.signal });
  const resize = () => root.isConnected && diagram.view?.resize?.();
  const resizes = new ResizeObserver(resize);
  document.fonts.addEventListener("loadingdone", resize, { signal: life.signal });

  function openView({ view, player: hasPlayer }) {
    closeView();
    diagram.view = VIEWS[view](diagram);
    root.dataset.view = view;
    body.append(diagram.view.element, hasPlayer ? player.element : "");
    diagram.save.classList.toggle("corner", !hasPlayer);
    (hasPlayer ? player.element : root).append(diagram.save);
    resizes.observe(diagram.view.element);
  }

  function closeView() {
    diagram.closeMenu();
    body.replaceChildren();
    diagram.view?.destroy?.();
    resizes.disconnect();
  }

  async function draw(data) {
    if (data.library) await import(new URL(data.library, document.baseURI));
    // A click would be lost if its button were replaced between the press and the release.
    const isReleased = () => !body.matches(":active");
    await tween(LONGEST_CLICK_MILLISECONDS, () => {}, isReleased);
    if (life.signal.aborted || host.data !== data) return;
    root.style.setProperty("--height", data.height ? `${data.height}px` : "auto");
    if (data.view !== root.dataset.view) openView(data);
    diagram.data = data;
    player.follow();
    // A rerun that changes nothing here must not disturb a moving message or the pointer's place.
    const drawing = JSON.stringify([{ ...data, layer: null }, colour("ink"), typeScale()]);
    if (drawing !== drawn) {
      drawn = drawing;
      diagram.hideTip();
      diagram.view.draw(data);
    }
    if (data.player) player.show();
  }

  function destroy() {
    life.abort();
    closeView();
  }

  return { draw, destroy };
}
