// One node's update with the real numbers in it. It follows the layer that the player shows.

import { html, named, typeScale } from "../dom.js";
import { keepingFocus } from "./keyboard.js";
import { shownLayer } from "./player.js";
import { embeddingSum, fixed, layerSum, toLatex, worked } from "./sums.js";

const [FEWEST_NUMBERS, MOST_NUMBERS] = [2, 4];
const [LABELS_WIDTH, NUMBER_WIDTH] = [330, 55];

const withMinus = (text) => text.replaceAll("-", "−");

// A vector as a row of cells, green or red by their sign and as strong as their size.
export function vectorStrip(values, largest = Math.max(1e-12, ...values.map(Math.abs))) {
  const cell = (value, n) =>
    html("span", {
      class: value < 0 ? "negative" : "positive",
      style: `--strength: ${62 * Math.min(1, Math.abs(value) / largest)}%`,
      title: `Dimension ${n + 1}: ${fixed(value)}`,
    });
  return html("span", { class: "vector" }, values.map(cell));
}

export function arithmeticView(diagram) {
  const element = html("div", { class: "arithmetic" });
  let [layer, dimension, numbersShown] = [0, 0, MOST_NUMBERS];
  const sums = () => [layerSum(diagram.data, layer), embeddingSum(diagram.data)];

  function pick(chosen) {
    dimension = chosen;
    draw();
  }

  // A few numbers are written out, up to the chosen one.
  function row({ label, factor, values, layer: own }, look = own === layer ? "current" : "") {
    const strip = vectorStrip(values, diagram.data.largest);
    const first = Math.max(0, dimension + 1 - numbersShown);
    for (const [n, cell] of [...strip.children].entries()) {
      if (n >= first && n < first + numbersShown) cell.textContent = withMinus(fixed(values[n]));
      cell.classList.toggle("chosen", n === dimension);
      cell.onclick = () => pick(n);
    }
    const parts = [html("span", { class: "line" }, label), html("span", {}, factor), strip];
    return html("div", { class: `row ${look}`, "data-layer": own }, parts);
  }

  function section(part, { heading, terms, total }) {
    const result = html("b", {}, withMinus(fixed(total.values[dimension])));
    const numbers = terms && withMinus(worked(terms, dimension, "×"));
    return html(
      "section",
      { "data-part": part },
      html("b", {}, heading),
      terms?.map((term) => row(term)),
      row(total, "sum"),
      terms && html("p", { class: "worked" }, numbers, " = ", result),
    );
  }

  // The clipboard's newer interface is missing on plain HTTP, which is how a class is served.
  function copyLatex({ currentTarget }) {
    const latex = toLatex(sums(), dimension);
    const text = html("textarea", { rows: 8, readonly: true, "aria-label": "LaTeX" }, latex);
    diagram.openMenu(currentTarget, "Copied. It needs amsmath.", [["Close", null]], text);
    text.select();
    document.execCommand("copy");
  }

  function header({ node, final }) {
    const option = (_, n) =>
      html("option", { selected: n === dimension }, `${n + 1} of ${final.length}`);
    const onchange = (event) => pick(event.target.selectedIndex);
    const picker = html("select", { name: "dimension", onchange }, final.map(option));
    const copy = html("button", { name: "latex", onclick: copyLatex }, "Copy LaTeX");
    diagram.save.classList.remove("corner");
    return html(
      "header",
      { class: "line" },
      html("b", { class: "line" }, named(node)),
      html("label", { "data-unsaved": "" }, "Dimension ", picker),
      html("span", { class: "save", "data-unsaved": "" }, copy),
      diagram.save,
    );
  }

  function draw() {
    const { data } = diagram;
    layer = Math.min(shownLayer, data.vectors.length - 1);
    dimension = Math.min(dimension, data.final.length - 1);
    const room = Math.floor((element.clientWidth / typeScale() - LABELS_WIDTH) / NUMBER_WIDTH);
    numbersShown = Math.max(FEWEST_NUMBERS, Math.min(MOST_NUMBERS, room));
    const [update, mix] = sums();
    keepingFocus(element, () =>
      element.replaceChildren(header(data), section("update", update), section("mix", mix)),
    );
  }

  const follow = () => layer !== shownLayer && draw();
  addEventListener("explorer:layer", follow);
  return { element, draw, destroy: () => removeEventListener("explorer:layer", follow) };
}
