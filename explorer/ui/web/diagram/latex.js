// One node's arithmetic as LaTeX, with the numbers of one dimension in it.

import { weightParts } from "../dom.js";

const SPELT = { "\\": "\\textbackslash{}", "~": "\\textasciitilde{}", "^": "\\textasciicircum{}" };

const text = (name) => `\\text{${name.replace(/[\\~^{}$&#_%]/g, (c) => SPELT[c] ?? `\\${c}`)}}`;
const number = (value) => value.toFixed(4).replace(/^-(?=0\.0000)/, "");
const factor = (value) => (value < 0 ? `(${number(value)})` : number(value));
const vector = (node, layer) => `e_{${text(node.name)}}^{(${layer})}`;

export function arithmeticLatex(data, layer, dimension) {
  const { node, senders, others, rest, vectors, alphas, final, usualWeights } = data;
  const equation = (left, symbols, numbers, result) => [
    `${left} &= ${symbols.join(" + ") || "0"}`,
    `&= ${numbers.join(" + ") || "0"} = ${number(result)}`,
  ];
  const weight = (sender) =>
    usualWeights
      ? (([top, a, b]) => `\\frac{${top}}{\\sqrt{${a} \\cdot ${b}}}`)(
          weightParts(node, sender, sender.weight),
        )
      : number(sender.weight);
  const update = () => {
    const symbols = senders.map((sender) => `${weight(sender)}\\, ${vector(sender, layer - 1)}`);
    const numbers = senders.map(
      (sender) => `${number(sender.weight)} \\cdot ${factor(sender.vectors[layer - 1][dimension])}`,
    );
    if (others) {
      symbols.push(text(`${others} more`));
      numbers.push(factor(rest[layer - 1][dimension]));
    }
    return equation(vector(node, layer), symbols, numbers, vectors[layer][dimension]);
  };
  const terms = data.friends.length
    ? data.friends.map((each) => [
        `${number(each.weight)}\\, e_{${text(each.name)}}`,
        each.weight,
        each.vector,
      ])
    : vectors.map((values, k) => [`\\alpha_{${k}}\\, ${vector(node, k)}`, alphas[k], values]);
  const mix = equation(
    `e_{${text(node.name)}}`,
    terms.map(([symbol]) => symbol),
    terms.map(([, weight, values]) => `${factor(weight)} \\cdot ${factor(values[dimension])}`),
    final[dimension],
  );
  const lines = [...(layer ? update() : []), ...mix].join(" \\\\\n  ");
  return `% Dimension ${dimension + 1} of ${final.length}\n\\begin{align*}\n  ${lines}\n\\end{align*}\n`;
}
