// What the views need to work by keyboard.

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

// A key handler that calls `move(right, down)` for an arrow key.
export const onArrows = (move) => (event) => {
  if (!ARROWS[event.key]) return;
  event.preventDefault();
  move(...ARROWS[event.key]);
};

// Controls are rebuilt as the data changes, so they are found again by their `name`.
export const focusNamed = (parent, name) =>
  parent.querySelector(`[name="${CSS.escape(name)}"]`)?.focus({ preventScroll: true });

export function keepingFocus(parent, redraw) {
  const focused = parent.getRootNode().activeElement;
  if (!parent.contains(focused)) return redraw();
  focused.onblur = null; // The handler must not run on a half-drawn view.
  redraw();
  focusNamed(parent, focused.name);
  // If that control has gone, the focus at least stays in this view.
  if (!parent.matches(":focus-within")) parent.querySelector("button")?.focus();
}
