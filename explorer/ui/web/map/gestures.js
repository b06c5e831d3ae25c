// Pointer and keys on a panel: hover, click, drag, pinch, wheel and lasso.

const SLACK = 4; // pixels that a click may move
export const ARROWS = {
  ArrowLeft: [40, 0],
  ArrowRight: [-40, 0],
  ArrowUp: [0, 40],
  ArrowDown: [0, -40],
};

export function listen(panel, view) {
  const { canvas } = panel;
  const presses = new Map();
  const placeOf = ({ offsetX, offsetY }) => [offsetX, offsetY];
  let clicked = null;
  let moved = false;

  canvas.onpointerdown = (event) => {
    if (event.button) return;
    presses.set(event.pointerId, placeOf(event));
    [clicked, moved] = [panel.nearest(event), presses.size > 1];
    panel.loop = view.lassoing || event.shiftKey ? [placeOf(event)] : null;
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = (event) => {
    const [was, [x, y]] = [presses.get(event.pointerId), placeOf(event)];
    if (!was) return panel.hover({ offsetX: x, offsetY: y });
    if ((!moved || panel.loop) && Math.hypot(x - was[0], y - was[1]) < SLACK) return;
    const [, other] = [...presses].find(([id]) => id !== event.pointerId) ?? [];
    presses.set(event.pointerId, [x, y]);
    moved = true;
    panel.hover(null);
    if (panel.loop) {
      panel.loop.push([x, y]);
      view.repaint();
    } else if (other) {
      const span = ([across, down]) => Math.hypot(across - other[0], down - other[1]) + 1;
      view.zoomBy(span([x, y]) / span(was), other);
    } else view.panBy(x - was[0], y - was[1]);
  };
  canvas.onpointerup = (event) => {
    if (!presses.has(event.pointerId)) return;
    if (panel.loop?.length > 2) view.catch(panel.caught(), panel.frame);
    else if (!moved && clicked !== null) view.select(clicked);
  };
  canvas.onlostpointercapture = (event) => {
    presses.delete(event.pointerId);
    panel.loop = null;
    view.repaint();
  };
  canvas.onpointerleave = () => panel.hover(null);
  canvas.ondblclick = () => view.showAll();
  canvas.onwheel = (event) => {
    // A plain wheel scrolls the page.
    if (!(event.ctrlKey || event.metaKey || document.fullscreenElement)) return;
    event.preventDefault();
    view.zoomBy(Math.exp(-event.deltaY / 300), placeOf(event));
  };
}
