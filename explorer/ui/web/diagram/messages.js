// Dots that travel along the network's edges, on a canvas of their own so that it need not redraw.

import { html, tween } from "../dom.js";

const CROSSING_MILLISECONDS = 1100;

export function makeMessages(diagram, network) {
  const element = html("canvas", { class: "messages" });
  let turn = 0;

  // Each route is {nodes, width}; all cross one edge in the same time.
  async function send(routes, cancelled) {
    const legs = Math.max(1, ...routes.map((route) => route.nodes.length - 1));
    const pen = element.getContext("2d");
    [element.width, element.height] = [element.clientWidth, element.clientHeight].map(
      (side) => side * devicePixelRatio,
    );
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.fillStyle = diagram.colour("accent");
    const clear = () => pen.clearRect(0, 0, element.clientWidth, element.clientHeight);
    const arrived = await tween(
      CROSSING_MILLISECONDS * legs,
      (progress) => {
        const positions = network.getPositions();
        const leg = Math.floor(progress * legs);
        const share = progress * legs - leg;
        clear();
        pen.beginPath();
        for (const { nodes, width } of routes) {
          const [from, to] = [positions[nodes[leg]], positions[nodes[leg + 1]]];
          if (!from || !to) continue;
          const { x, y } = network.canvasToDOM({
            x: from.x + (to.x - from.x) * share,
            y: from.y + (to.y - from.y) * share,
          });
          const radius = 2 + 0.7 * width;
          pen.moveTo(x + radius, y);
          pen.arc(x, y, radius, 0, 2 * Math.PI);
        }
        pen.fill();
      },
      cancelled,
    );
    clear();
    return arrived;
  }

  async function repeat(walks) {
    const mine = ++turn;
    if (!walks?.length || matchMedia("(prefers-reduced-motion)").matches) return;
    const routes = walks.map((nodes) => ({ nodes, width: 4 }));
    while (await send(routes, () => mine !== turn || !element.isConnected));
  }

  return { element, send, repeat };
}
