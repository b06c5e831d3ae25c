// The two sums behind a node's embedding, which the page and the LaTeX both write out.
//
// A sum is {heading, terms, total}. Each term, and the total, is {label, factor, latex, values}.
// A term also has a `weight`, unless its values are weighted already.

import { counted, decimal, named, weightFormula, weightParts } from "../dom.js";

const SUBSCRIPTS = "₀₁₂₃₄₅₆₇₈";
const SPELT = { "\\": "\\textbackslash{}", "~": "\\textasciitilde{}", "^": "\\textasciicircum{}" };

const text = (name) => `\\text{${name.replace(/[\\~^{}$&#_%]/g, (c) => SPELT[c] ?? `\\${c}`)}}`;
const symbol = (node, layer) => `e_{${text(node.name)}}${layer >= 0 ? `^{(${layer})}` : ""}`;
const fraction = ([top, a, b]) => `\\frac{${top}}{\\sqrt{${a} \\cdot ${b}}}`;
export const fixed = (value) => value.toFixed(4).replace(/^-(?=0\.0000)/, "");
const bracketed = (value) => (value < 0 ? `(${fixed(value)})` : fixed(value));

// A term that is another node's vector.
function weighted(node, values, layer) {
  const { weight } = node;
  const latex = `${fixed(weight)}\\, ${symbol(node, layer)}`;
  return { label: named(node), factor: `${decimal(weight)} ×`, latex, weight, values };
}

export function layerSum({ node, senders, others, rest, vectors, usualWeights }, layer) {
  const [latex, values] = [symbol(node, layer), vectors[layer]];
  const total = { label: named(node), factor: `layer ${layer} =`, latex, values };
  if (layer === 0) {
    return { heading: "Layer 0 is the starting vector: no message has arrived yet", total };
  }
  const terms = senders.map((sender) => {
    const term = weighted(sender, sender.vectors[layer - 1], layer - 1);
    if (!usualWeights) return term;
    const edge = [node, sender, sender.weight];
    const latex = `${fraction(weightParts(...edge))}\\, ${symbol(sender, layer - 1)}`;
    return { ...term, factor: `${weightFormula(...edge)} ×`, latex };
  });
  if (others) {
    const [label, latex] = [counted(others, "other"), text(`${others} more`)];
    terms.push({ label, factor: "weighted, together", latex, values: rest[layer - 1] });
  }
  const how = senders.length
    ? `add up the neighbours' layer ${layer - 1}, weighted`
    : "with no neighbour, the sum is empty";
  return { heading: `Layer ${layer}: ${how}`, terms, total };
}

export function embeddingSum({ node, vectors, alphas, friends, final }) {
  const total = { label: named(node), factor: "embedding =", latex: symbol(node), values: final };
  if (friends.length) {
    const heading = "The embedding: with no edge, add up the friends' finished embeddings";
    return { heading, terms: friends.map((each) => weighted(each, each.vector)), total };
  }
  const terms = vectors.map((values, layer) => ({
    label: `Layer ${layer}`,
    factor: `α${SUBSCRIPTS[layer]} = ${decimal(alphas[layer])} ×`,
    latex: `\\alpha_{${layer}}\\, ${symbol(node, layer)}`,
    weight: alphas[layer],
    values,
    layer,
  }));
  return { heading: "The embedding: add up the layers, weighted by α", terms, total };
}

// The left side of a sum in the numbers of one dimension, with `times` between the factors.
export function worked(terms, dimension, times) {
  const product = ({ weight, values }) =>
    (weight === undefined ? "" : `${bracketed(weight)} ${times} `) + bracketed(values[dimension]);
  return terms.map(product).join(" + ") || "0";
}

export function toLatex(sums, dimension) {
  const equation = ({ terms, total }) => [
    `${total.latex} &= ${terms.map((term) => term.latex).join(" + ") || "0"}`,
    `&= ${worked(terms, dimension, "\\cdot")} = ${fixed(total.values[dimension])}`,
  ];
  const lines = sums.flatMap((sum) => (sum.terms ? equation(sum) : [])).join(" \\\\\n  ");
  const comment = `% Dimension ${dimension + 1} of ${sums[0].total.values.length}`;
  return `${comment}\n\\begin{align*}\n  ${lines}\n\\end{align*}\n`;
}
