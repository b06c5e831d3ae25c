// Redraws part of the page as plain SVG shapes and text, which slide programs can read and edit.
// An element with `data-unsaved` is left out, and one with a `shapes` method draws itself.

import { svg } from "./dom.js";
import { FONTS } from "./save.js";

const MARGIN = 20;
const CAPTION_HEIGHT = 30;
const SIDES = ["Top", "Right", "Bottom", "Left"];
const KEPT_STYLES = ["opacity", "stroke-width", "stroke-linejoin", "font-size", "font-weight"];
const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });

// Turns any CSS colour into attributes that every SVG reader understands.
export function paint(role, colour) {
  if (colour === "none") return { [role]: "none" };
  pen.clearRect(0, 0, 1, 1);
  pen.fillStyle = colour;
  pen.fillRect(0, 0, 1, 1);
  const [red, green, blue, alpha] = pen.getImageData(0, 0, 1, 1).data;
  const opacity = alpha && alpha < 255 ? (alpha / 255).toFixed(2) : null;
  return { [role]: alpha ? `rgb(${red},${green},${blue})` : "none", [`${role}-opacity`]: opacity };
}

export function snapshot(element, { paper, ink, caption = "" }) {
  const content = draw(element, null);
  const { left, top, width, height } = element.getBoundingClientRect();
  const right = Math.max(width, element.scrollWidth, 7 * caption.length);
  const bottom = Math.max(height, element.scrollHeight) + (caption ? CAPTION_HEIGHT : 0);
  const size = { width: Math.ceil(right + 2 * MARGIN), height: Math.ceil(bottom + 2 * MARGIN) };
  const picture = svg(
    "svg",
    { ...size, viewBox: `0 0 ${size.width} ${size.height}`, "font-family": FONTS },
    svg("rect", { ...size, ...paint("fill", paper) }),
    svg("g", { transform: `translate(${MARGIN - left},${MARGIN - top})` }, content),
    svg("text", { x: MARGIN, y: MARGIN + bottom, "font-size": 15, ...paint("fill", ink) }, caption),
  );
  return new XMLSerializer().serializeToString(picture);
}

// `limit` is the box of the nearest ancestor that cuts its text short.
function draw(element, limit) {
  const style = getComputedStyle(element);
  if (style.display === "none" || style.visibility === "hidden") return null;
  if ("unsaved" in element.dataset) return null;
  const box = element.getBoundingClientRect();
  const placed = { transform: `translate(${box.x},${box.y})` };
  if (element.shapes) return svg("g", placed, element.shapes());
  if (element instanceof SVGSVGElement) {
    const { a, d, e, f } = element.getScreenCTM();
    const inside = [...element.children].map(copy);
    return [frame(box, style), svg("g", { transform: `matrix(${a},0,0,${d},${e},${f})` }, inside)];
  }
  const cut = style.textOverflow === "ellipsis" ? box : limit;
  const parts = [
    frame(box, style),
    [...element.childNodes].map((node) =>
      node instanceof Text ? write(node, style, cut) : draw(node, cut),
    ),
  ];
  return style.opacity < 1 ? svg("g", { opacity: style.opacity }, parts) : parts;
}

function frame({ x, y, width, height }, style) {
  const corner = style.borderTopLeftRadius;
  const rx = corner.endsWith("%") ? width / 2 : Number.parseFloat(corner);
  const grown = (by) => ({
    x: x - by,
    y: y - by,
    width: width + 2 * by,
    height: height + 2 * by,
    rx: rx && rx + by,
  });
  const borders = SIDES.map((side) => ({
    "stroke-width": Number.parseFloat(style[`border${side}Width`]),
    "stroke-dasharray": style[`border${side}Style`] === "dashed" && "4 3",
    ...paint("stroke", style[`border${side}Color`]),
  }));
  const corners = [x, y, x + width, y, x + width, y + height, x, y + height, x, y];
  const line = (border, side) => {
    const [x1, y1, x2, y2] = corners.slice(2 * side);
    return border["stroke-width"] > 0 && svg("line", { x1, y1, x2, y2, ...border });
  };
  const background = paint("fill", style.backgroundColor);
  const [, ringColour, ring] = style.boxShadow.match(/^(.+) 0px 0px 0px ([\d.]+)px$/) ?? [];
  const outline = (by, stroke) => svg("rect", { ...grown(by), fill: "none", ...stroke });
  return [
    ring && outline(ring / 2, { "stroke-width": ring, ...paint("stroke", ringColour) }),
    background.fill !== "none" && svg("rect", { ...grown(0), ...background }),
    borders.every((border) => border["stroke-width"])
      ? borders[0].stroke !== "none" && outline(-0.5, borders[0])
      : borders.map(line),
  ];
}

// Each line of a text node, where the browser has put it.
function write(node, style, limit) {
  const upright = style.writingMode === "horizontal-tb";
  const [range, lines] = [new Range(), []];
  const isCut = (box) => limit && (upright ? box.right - limit.right : limit.top - box.top) > 0.5;
  for (const { segment, index } of new Intl.Segmenter().segment(node.data)) {
    range.setStart(node, index);
    range.setEnd(node, index + segment.length);
    const box = range.getBoundingClientRect();
    const last = lines.at(-1);
    if (isCut(box)) {
      if (last) last.text = `${last.text.replace(/.$/u, "")}…`;
      break;
    }
    if (last && (!upright || box.top < last.box.top + box.height / 2)) last.text += segment;
    else if (segment.trim()) lines.push({ text: segment, box });
  }
  pen.font = `${style.fontWeight} ${style.fontSize} ${style.fontFamily}`;
  const ascent = pen.measureText("").fontBoundingBoxAscent;
  const halo = Number.parseFloat(style.webkitTextStrokeWidth);
  return lines.map(({ text, box }) => {
    const place = upright
      ? { x: box.x, y: box.y + ascent }
      : { transform: `translate(${box.x + ascent},${box.bottom}) rotate(-90)` };
    const font = { "font-size": style.fontSize, "font-weight": style.fontWeight };
    const written = svg("text", { ...place, ...font, ...paint("fill", style.color) }, text);
    return halo ? withHalo(written, style.webkitTextStrokeColor, halo) : written;
  });
}

// Few programs know `paint-order`, so the halo is a second copy, underneath.
function withHalo(text, colour, width) {
  const stroke = { "stroke-width": width, "stroke-linejoin": "round", ...paint("stroke", colour) };
  return [svg("g", stroke, text.cloneNode(true)), text];
}

function copy(shape) {
  const style = getComputedStyle(shape);
  const isText = shape instanceof SVGTextElement;
  const own = [...shape.attributes].filter(({ name }) => !/^(class|style|data-)/.test(name));
  const attributes = {
    ...Object.fromEntries(own.map(({ name, value }) => [name, value])),
    ...Object.fromEntries(KEPT_STYLES.map((name) => [name, style.getPropertyValue(name)])),
    ...paint("fill", style.fill),
    ...(!isText && !shape.children.length && paint("stroke", style.stroke)),
    "stroke-dasharray": style.strokeDasharray.replaceAll("px", ""),
    "text-anchor": style.textAnchor,
  };
  if (!isText) return svg(shape.tagName, attributes, [...shape.children].map(copy));
  const text = svg("text", attributes, shape.textContent);
  return style.stroke === "none" ? text : withHalo(text, style.stroke, style.strokeWidth);
}
