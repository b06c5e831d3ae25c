// Saving a picture as SVG or PNG. A component that uses this adds `saveStyles` to its `styles`.

import { html, svg } from "./dom.js";

const PNG_WIDTH = 2400; // pixels: sharp on any projector
const FONT = "Source Sans";

export const saveStyles = new URL("save.css", import.meta.url);
// Slide programs ignore a font inside an SVG. Calibri's letters are about as wide.
// The name is not quoted, as quotes do not survive Plotly's export in Firefox.
export const FONTS = `${FONT}, Calibri, Carlito, sans-serif`;

export function download(blob, filename) {
  const href = URL.createObjectURL(blob);
  html("a", { href, download: filename }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// `name` is text, or a function that gives it. `svg` gives SVG text, and `png` a blob; without
// `png`, the SVG is painted. Any of them may be async.
export function saveButtons(name, { svg: makeSvg, png }) {
  const drawn = async () => toSvg(await makeSvg());
  const button = (kind, make) => {
    const label = `Save this picture as ${kind.toUpperCase()}`;
    const onclick = async () => download(await make(), `${stem(name.call?.() ?? name)}.${kind}`);
    return html("button", { title: label, "aria-label": label, onclick }, kind.toUpperCase());
  };
  const painted = png ?? (async () => toPng(await makeSvg()));
  return html("span", { class: "save" }, button("svg", drawn), button("png", painted));
}

const stem = (text) =>
  text
    .toLowerCase()
    .match(/[\p{L}\p{N}]+/gu)
    ?.slice(0, 8)
    .join("-") ?? "picture";

// An image cannot use the page's fonts, so it carries its own.
async function withFont(text) {
  const isOurs = (rule) =>
    rule instanceof CSSFontFaceRule &&
    rule.style.getPropertyValue("font-family").replaceAll('"', "") === FONT &&
    rule.style.getPropertyValue("font-style") !== "italic";
  const rule = [...document.styleSheets].flatMap((sheet) => [...sheet.cssRules]).find(isOurs);
  if (!rule) return text;
  const [, file] = rule.style.getPropertyValue("src").match(/url\("(.+?)"\)/);
  const font = await fetch(new URL(file, rule.parentStyleSheet.href ?? document.baseURI));
  const reader = new FileReader();
  reader.readAsDataURL(await font.blob());
  await new Promise((done) => reader.addEventListener("load", done));
  const picture = new DOMParser().parseFromString(text, "image/svg+xml").documentElement;
  const face = `font-family: "${FONT}"; font-weight: 100 900; src: url(${reader.result})`;
  picture.append(svg("style", {}, `@font-face { ${face} }`));
  return new XMLSerializer().serializeToString(picture);
}

const toSvg = async (text) => new Blob([await withFont(text)], { type: "image/svg+xml" });

export async function toPng(text) {
  const image = html("img", { src: URL.createObjectURL(await toSvg(text)) });
  await image.decode();
  const height = Math.round((PNG_WIDTH * image.naturalHeight) / image.naturalWidth);
  const canvas = new OffscreenCanvas(PNG_WIDTH, height);
  canvas.getContext("2d").drawImage(image, 0, 0, PNG_WIDTH, height);
  URL.revokeObjectURL(image.src);
  return canvas.convertToBlob();
}
