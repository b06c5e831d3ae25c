// One node's update with the real numbers in it. It follows the layer that the player shows.

import { counted, decimal, html, named, typeScale, weightFormula } from "../dom.js";
import { arithmeticLatex } from "./latex.js";
import { shownLayer } from "./player.js";

const SUBSCRIPTS = "₀₁₂₃₄₅₆₇₈";
const MOST_NUMBERS = 4;
const WIDTH_OF = { labels: 330, number: 55 };

export function arithmeticView(diagram) {
  const element = html("div", { class: "arithmetic" });
  let layer = 0;
  let dimension = 0;
  let numbersShown = MOST_NUMBERS;

  function vector(values) {
    const shade = (value) =>
      `--tone: var(--${value < 0 ? "negative" : "positive"}); --strength: ${Math.min(1, Math.abs(value) / diagram.data.largest)}`;
    const first = Math.max(0, Math.min(dimension - numbersShown + 1, values.length - numbersShown));
    const cell = (value, n) => {
      const written = n >= first && n < first + numbersShown;
      return html(
        "span",
        {
          class: `${written ? "written" : ""} ${n === dimension ? "chosen" : ""}`,
          style: shade(value),
          title: `Dimension ${n + 1}: ${value.toFixed(4)}`,
          onclick: () => {
            dimension = n;
            draw();
          },
        },
        written && signed(value),
      );
    };
    return html("span", { class: "vector" }, values.map(cell));
  }

  const signed = (value) =>
    value
      .toFixed(4)
      .replace(/^-(?=0\.0000)/, "")
      .replace("-", "−");
  const row = (attributes, label, factor, values) =>
    html(
      "div",
      { ...attributes, class: `row ${attributes.class ?? ""}` },
      html("span", { class: "line" }, label),
      html("span", { class: "factor" }, factor),
      vector(values),
    );

  function worked(terms, result) {
    const product = ([factor, value]) => {
      const number = value < 0 ? `(${signed(value)})` : signed(value);
      return factor === null ? number : `${decimal(factor)} × ${number}`;
    };
    return html(
      "p",
      { class: "worked" },
      `${terms.map(product).join(" + ") || "0"} = `,
      html("b", {}, signed(result)),
    );
  }

  function update() {
    const { node, senders, others, rest, vectors, usualWeights } = diagram.data;
    const result = row({ class: "sum" }, named(node), `layer ${layer} =`, vectors[layer]);
    if (layer === 0)
      return [html("h4", {}, "Layer 0 is the starting vector: no message has arrived yet"), result];
    const terms = senders.map((sender) => [sender.weight, sender.vectors[layer - 1][dimension]]);
    if (others) terms.push([null, rest[layer - 1][dimension]]);
    return [
      html(
        "h4",
        {},
        senders.length
          ? `Layer ${layer}: add up the neighbours' layer ${layer - 1}, weighted`
          : `Layer ${layer}: with no neighbour, the sum is empty`,
      ),
      senders.map((sender) =>
        row(
          {},
          named(sender),
          `${usualWeights ? weightFormula(node, sender, sender.weight) : decimal(sender.weight)} ×`,
          sender.vectors[layer - 1],
        ),
      ),
      others > 0 && row({}, counted(others, "other"), "weighted, together", rest[layer - 1]),
      result,
      worked(terms, vectors[layer][dimension]),
    ];
  }

  function embedding(terms) {
    const { node, final } = diagram.data;
    return [
      row({ class: "sum" }, named(node), "embedding =", final),
      worked(
        terms.map(([weight, values]) => [weight, values[dimension]]),
        final[dimension],
      ),
    ];
  }

  function fromLayers() {
    const { vectors, alphas } = diagram.data;
    return [
      html("h4", {}, "The embedding: add up the layers, weighted by α"),
      vectors.map((values, k) =>
        row(
          { class: k === layer ? "current" : "", "data-layer": k },
          `Layer ${k}`,
          `α${SUBSCRIPTS[k]} = ${decimal(alphas[k])} ×`,
          values,
        ),
      ),
      embedding(vectors.map((values, k) => [alphas[k], values])),
    ];
  }

  function fromFriends() {
    const { friends } = diagram.data;
    return [
      html("h4", {}, "The embedding: with no edge, add up the friends' finished embeddings"),
      friends.map((each) => row({}, named(each), `${decimal(each.weight)} ×`, each.vector)),
      embedding(friends.map((each) => [each.weight, each.vector])),
    ];
  }

  // The clipboard's newer interface is missing on plain HTTP, which is how a class is served.
  function copyLatex({ currentTarget }) {
    const latex = arithmeticLatex(diagram.data, layer, dimension);
    const text = html("textarea", { rows: 8, readonly: true, "aria-label": "LaTeX" }, latex);
    diagram.openMenu(currentTarget, "Copied. It needs amsmath.", [["Close", () => {}]], text);
    text.focus();
    text.select();
    document.execCommand("copy");
  }

  function draw() {
    diagram.save.classList.remove("corner");
    const { node, vectors, final } = diagram.data;
    layer = Math.min(shownLayer, vectors.length - 1);
    dimension = Math.min(dimension, final.length - 1);
    const room = Math.floor(
      (element.clientWidth / typeScale() - WIDTH_OF.labels) / WIDTH_OF.number,
    );
    numbersShown = Math.max(2, Math.min(MOST_NUMBERS, room));
    const picking = element.querySelector("select:focus");
    const picker = html(
      "select",
      {
        onchange: () => {
          dimension = picker.selectedIndex;
          draw();
        },
      },
      final.map((_, n) =>
        html("option", { selected: n === dimension }, `${n + 1} of ${final.length}`),
      ),
    );
    element.replaceChildren(
      html(
        "header",
        {},
        html("b", { class: "line" }, named(node)),
        html(
          "span",
          { class: "tools", "data-unsaved": "" },
          html("label", {}, "Dimension ", picker),
          html("span", { class: "save" }, html("button", { onclick: copyLatex }, "Copy LaTeX")),
          diagram.save,
        ),
      ),
      html("section", { "data-part": "update" }, update()),
      html(
        "section",
        { "data-part": "mix" },
        diagram.data.friends.length ? fromFriends() : fromLayers(),
      ),
    );
    if (picking) picker.focus();
  }

  const follow = () => diagram.data && layer !== shownLayer && draw();
  window.addEventListener("explorer:layer", follow);
  return {
    element,
    draw,
    destroy: () => window.removeEventListener("explorer:layer", follow),
  };
}
