// The geometry of the flows: bands as wide as their weight, and cards tall enough to hold them.

const FILLED = 0.68; // All of a column's bands together take at most this share of its height.

export const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);

// A stack is {cards, room}: a column's cards, and the height that they may take between them.
// A band is {from, to, weight}, and gets its `width` and `ends`. `place` finds a card's element.
export function arrange(stacks, bands, place) {
  const cards = stacks.flatMap((stack) => stack.cards);
  for (const card of cards) {
    card.into = bands.filter((band) => band.to === card);
    card.outOf = bands.filter((band) => band.from === card);
    card.weight = sum((card.column ? card.into : card.outOf).map((band) => band.weight));
    card.least = card.element.offsetHeight;
  }
  let scale = (FILLED * stacks[0].room) / (cards[0].weight || 1);
  const height = (card) => Math.max(card.least, card.weight * scale);
  const overflows = ({ cards, room }) =>
    sum(cards.map(height)) > room && cards.some((card) => height(card) > card.least);
  while (stacks.some(overflows)) scale *= 0.96;
  for (const card of cards) card.element.style.minHeight = `${height(card)}px`;
  for (const card of cards) Object.assign(card, place(card.element));

  // At each side of a card, its bands lie in the order of their other ends.
  function lay(card, side, other, end) {
    let y = card.y + (card.height - card.weight * scale) / 2;
    for (const band of side.sort((a, b) => a[other].y - b[other].y)) {
      band.width = band.weight * scale;
      band[end] = y + band.width / 2;
      y += band.width;
    }
  }
  for (const card of cards) {
    lay(card, card.outOf, "to", "y0");
    lay(card, card.into, "from", "y1");
  }
  for (const band of bands) {
    band.ends = [band.from.x + band.from.width, band.y0, band.to.x, band.y1];
  }
}

// The outline of the middle `share` of a band. Nothing that carries weight is too thin to see.
export function outline({ ends: [x0, y0, x1, y1], width }, share = 1) {
  const half = share ? Math.max(0.3, (width * share) / 2) : 0;
  const middle = (x0 + x1) / 2;
  const curve = (from, to, x) => `C${middle},${from} ${middle},${to} ${x},${to}`;
  const upper = `M${x0},${y0 - half} ${curve(y0 - half, y1 - half, x1)}`;
  return `${upper} L${x1},${y1 + half} ${curve(y1 + half, y0 + half, x0)} Z`;
}
