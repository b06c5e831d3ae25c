// Messages, as dots that travel over a picture.

import { fill, svg, tween } from "../dom.js";

// A leg is the dots that cross one edge together. A dot is {radius, at}, where `at` turns progress
// from 0 to 1 into a point. Resolves to whether they all arrived.
export async function sendDots(canvas, legs, milliseconds, cancelled) {
  for (const dots of legs) {
    const shapes = dots.map(({ radius }) => svg("circle", { class: "message", r: radius }));
    function move(progress) {
      for (const [n, dot] of dots.entries()) {
        const { x, y } = dot.at(progress);
        fill(shapes[n], { cx: x, cy: y }, []);
      }
    }
    canvas.append(...shapes);
    const arrived = await tween(milliseconds, move, cancelled);
    for (const shape of shapes) shape.remove();
    if (!arrived) return false;
  }
  return true;
}
