// The view as it is now, with its colours, zoom and marks, as a PNG.

const RATIO = 3; // pixels of the picture to one on the page
const MARGIN = 10;

export function picture(view) {
  const frame = view.element.querySelector(".map-body").getBoundingClientRect();
  const canvas = new OffscreenCanvas(
    ...[frame.width, frame.height].map((side) => Math.round(RATIO * (side + 2 * MARGIN))),
  );
  const pen = canvas.getContext("2d");
  pen.fillStyle = view.look.paper;
  pen.fillRect(0, 0, canvas.width, canvas.height);
  pen.setTransform(RATIO, 0, 0, RATIO, RATIO * (MARGIN - frame.x), RATIO * (MARGIN - frame.y));
  const shown = (selector) =>
    [...view.element.querySelectorAll(selector)]
      .map((element) => [element, element.getBoundingClientRect(), getComputedStyle(element)])
      .filter(([element, box]) => box.width && element.ariaPressed !== "false");

  view.ratio = RATIO;
  view.paint();
  for (const [layer, box] of shown(".map-stage canvas"))
    pen.drawImage(layer, box.x, box.y, box.width, box.height);
  view.ratio = null;
  view.paint();

  for (const [, box] of shown(".map-ramp i")) {
    const { palette } = view.colouring(view.panels[0].frame);
    palette.forEach((colour, level) => {
      pen.fillStyle = colour;
      pen.fillRect(
        box.x + (level * box.width) / palette.length,
        box.y,
        box.width / palette.length + 0.5,
        box.height,
      );
    });
  }
  pen.textBaseline = "middle";
  for (const [element, box, style] of shown(
    ".map-panel header > *, .map-legend :is(button, b, span)",
  )) {
    const [colour, middle] = [style.getPropertyValue("--colour"), box.y + box.height / 2];
    if (colour) {
      Object.assign(pen, { fillStyle: colour, strokeStyle: colour, lineWidth: 1.5 });
      pen.save();
      pen.translate(box.x + 6, middle);
      if (element.matches(".turned")) pen.rotate(Math.PI / 4);
      pen.beginPath();
      pen.roundRect(-4, -4, 8, 8, element.matches(".user") ? 4 : 2);
      pen[element.matches(".ring") ? "stroke" : "fill"]();
      pen.restore();
    }
    Object.assign(pen, {
      fillStyle: style.color,
      font: `${style.fontWeight} ${style.fontSize} ${style.fontFamily}`,
    });
    pen.fillText(element.textContent, box.x + (colour ? 15 : 0), middle + 1);
  }
  return canvas.convertToBlob();
}
