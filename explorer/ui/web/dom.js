// Small helpers. Text only ever enters the page as text nodes, so no name can become markup.

export function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (value !== undefined && value !== null && value !== false) {
      element.setAttribute(name, value);
    }
  }
  element.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

// How much larger than usual the page's type is, as in presenter mode.
export const typeScale = () =>
  Number.parseFloat(getComputedStyle(document.documentElement).fontSize) / 15;

export const range = (length) => Array.from({ length }, (_, index) => index);
const mark = (kind) => html("span", { class: `mark ${kind}`, "aria-hidden": "true" });
export const named = (node) => [
  mark(node.kind),
  html("span", { class: "name" }, node.name),
  node.hit && html("span", { class: "hit", title: "A hidden like: training never saw it" }, "✓"),
];

export function decimal(value, places = 4) {
  const tiny = value !== 0 && Math.abs(value) < 10 ** (1 - places);
  return (tiny && places >= 4 ? value.toExponential(1) : value.toFixed(places)).replaceAll(
    "-",
    "−",
  );
}

export function counted(count, noun) {
  const number = count < 1e12 ? count.toLocaleString("en") : count.toExponential(1);
  const plural = noun.endsWith("s") ? noun : `${noun.replace(/ry$/, "rie")}s`;
  return `${number} ${count === 1 ? noun : plural}`;
}

// Whether two neighbours are joined by a friendship or a tag, and not by an edge.
export const linkKind = (a, b) =>
  a.kind === b.kind ? "friendship" : [a.kind, b.kind].includes("tag") && "tagged";

// The three numbers of w/√(a·b). A link counts only the links of its own kind.
// Where edges are weighted, a node counts the sum of its edges' weights: its strength.
export function weightParts(a, b, weight) {
  if (linkKind(a, b)) return [a.linkWeight, a.links, b.links];
  if (a.strength === undefined) return [1, a.degree, b.degree];
  const parts = [weight * Math.sqrt(a.strength * b.strength), a.strength, b.strength];
  return parts.map((each) => Number(each.toPrecision(4)));
}

export function weightFormula(a, b, weight) {
  const [top, ...ends] = weightParts(a, b, weight);
  return `${top}/√(${ends.join("·")}) = ${decimal(weight)}`;
}

export function neighbours({ kind, degree, links, linkNoun }) {
  const edges = kind !== "tag" && counted(degree, kind === "user" ? "item" : "user");
  return [edges, links > 0 && counted(links, linkNoun)].filter(Boolean).join(", ");
}

export const edgeTip = (a, b, weight) => [
  `${a.name} – ${b.name}`,
  `weight ${weightFormula(a, b, weight)}`,
];

export const wirePath = (x0, y0, x1, y1) =>
  `M${x0},${y0} C${(x0 + x1) / 2},${y0} ${(x0 + x1) / 2},${y1} ${x1},${y1}`;

// The point of that curve at `t`, from 0 to 1. Asking the browser takes far longer.
export const wirePoint = ([x0, y0, x1, y1], t) => ({
  x: x0 + (x1 - x0) * (1.5 * t * (1 - t) + t ** 3),
  y: y0 + (y1 - y0) * t * t * (3 - 2 * t),
});

export function overlaps(a, b) {
  return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
}

// Calls `frame` with 0…1 over the given time. Resolves to false if `cancelled` says so first.
export function tween(milliseconds, frame, cancelled) {
  const start = performance.now();
  return new Promise((resolve) => {
    const tick = () => {
      if (cancelled()) return resolve(false);
      const progress = Math.min(1, (performance.now() - start) / milliseconds);
      frame(progress);
      return progress < 1 ? requestAnimationFrame(tick) : resolve(true);
    };
    tick();
  });
}
