// Every path from a user to their list, summed into bands: history, then people, then the items.
// `explanation/figures/flows.py` makes the data. Lighting, opening and playing need no server.

import { counted, html, range, svg, wirePoint } from "../dom.js";
import { arrange, outline, sum } from "./bands.js";
import { hopColumn, makeBoard } from "./board.js";
import { capital, makeCards, people, sizeOf } from "./flow_cards.js";
import { keepingFocus } from "./keyboard.js";

// No title is ever cut. Where words would fill more than this share of a column, its type shrinks,
// then its notes go, and then an open group shows fewer members at a time.
const FITS = { roomy: 0.85, snug: 1, tight: 1 };
const [MOST_MEMBERS, FEWEST_MEMBERS] = [7, 2];
const GAP = 5; // The least space between two groups, in pixels.
const PIXELS_PER_MESSAGE = 5;
const SLIDE = { duration: 450, easing: "cubic-bezier(0.3, 0, 0.2, 1)" };

function percent(share) {
  if (share > 0 && share < 0.0095) return share < 0.001 ? "<0.1%" : `${(100 * share).toFixed(1)}%`;
  return `${Math.round(100 * share)}%`;
}

export function flowsView(diagram) {
  const board = makeBoard("flows");
  const [pale, solid] = ["pale", "solid"].map((name) => svg("g", { class: name }));
  board.canvas.append(pale, solid);
  let [paths, totals, cards, bands] = [[], [], [], []];
  let [pointed, subject] = [null, null];

  const view = {
    chosen: null,
    open: {}, // For each column, its open group and the first member that is shown.
    weightThrough(side) {
      const weights = diagram.data[side].map(() => 0);
      for (const path of paths) if (path.target === view.chosen) weights[path[side]] += path.weight;
      return weights.map((weight) => weight && weight / totals[view.chosen]);
    },
    openGroup(column, group, from = 0) {
      view.open[column] = { group, from };
      redraw();
    },
    choose(target) {
      view.chosen = target;
      diagram.send({ type: "item", items: [diagram.data.targets[target].item] });
      redraw();
    },
  };

  function draw(data) {
    if (data.subject !== subject) view.open = {};
    subject = data.subject;
    if (diagram.settled() || !data.targets[view.chosen]) view.chosen = data.chosen;
    totals = data.targets.map(() => 0);
    paths = [];
    for (const [middles, { from, to }] of data.middles.entries()) {
      for (const [target, last] of to.entries()) {
        for (const [firsts, weight] of last ? from : []) {
          paths.push({ firsts, middles, target, weight: weight * last });
          totals[target] += weight * last;
        }
      }
    }
    redraw();
  }

  const redraw = () => keepingFocus(board.element, build);

  function build() {
    const before = new Map([...cards, ...bands].map((each) => [each.id, each]));
    const columns = makeCards(diagram, view);
    pointed = null;
    board.columns.replaceChildren(...columns.map(({ title }, hop) => hopColumn(hop, title)));
    const stacks = columns.map(fit);
    cards = stacks.flatMap((stack) => stack.cards);
    bands = join(stacks[3].cards);
    // A band keeps its shapes, so that CSS can move them.
    for (const band of bands) band.shapes = before.get(band.id)?.shapes ?? bandShapes();
    pale.replaceChildren(...bands.map((band) => band.shapes[0]));
    solid.replaceChildren(...bands.map((band) => band.shapes[1]));
    arrange(stacks, bands, board.place);
    bands.forEach(drawBand);
    for (const card of matchMedia("(prefers-reduced-motion)").matches ? [] : cards) {
      const moved = before.get(card.id)?.y - card.y;
      if (moved) card.element.animate({ translate: [`0 ${moved}px`, "0 0"] }, SLIDE);
    }
    showLayer();
  }

  // Fills a column with the fullest form of its cards that it has room for.
  function fit({ groupsOf }, column) {
    const boxes = board.columns.children[column].lastChild;
    const height = boxes.clientHeight;
    for (let members = MOST_MEMBERS; ; members--) {
      const groups = groupsOf(members);
      const group = (each) => html("div", {}, ...each.map((card) => drawCard(card, column)));
      boxes.replaceChildren(...groups.map(group));
      const stack = { cards: groups.flat(), room: height - GAP * groups.length };
      const fits = Object.entries(FITS).some(([name, share]) => {
        boxes.dataset.fit = name;
        return sum(stack.cards.map((card) => card.element.offsetHeight)) <= share * stack.room;
      });
      if (fits || members === FEWEST_MEMBERS) return stack;
    }
  }

  function drawCard(card, column) {
    const { id, key, look = "", colour, content, expanded, choose, action } = card;
    const attributes = {
      class: `box ${look}`,
      name: id,
      "data-node": key,
      "aria-expanded": expanded?.toString(),
      "aria-current": look.includes("chosen"),
      onclick: (event) => choose?.(event.currentTarget),
      ...diagram.pointing(null, (on) => light(on ? card : null)),
    };
    card.column = column;
    card.figure = html("span", { class: "share" });
    const text = html("span", { class: "text" }, content);
    const box = column
      ? html("button", attributes, text, card.figure)
      : html("div", { class: "box start" }, text);
    const style = colour && `--colour: ${colour}`;
    card.element = html("div", { class: "card", style, "data-column": column }, box, action);
    return card.element;
  }

  // Sums the paths into one band for each pair of cards that they join.
  function join(listed) {
    const holders = { firsts: [], middles: [] };
    for (const card of cards) {
      card.bands = new Map();
      for (const side in holders) for (const at of card[side] ?? []) holders[side][at] = card;
    }
    function add(from, to, weight) {
      if (!from.bands.has(to)) {
        const hop = from.isDirect ? 2 : to.column;
        from.bands.set(to, { id: `${from.id}|${to.id}`, from, to, hop, weight: 0 });
      }
      from.bands.get(to).weight += weight;
      return from.bands.get(to);
    }
    for (const path of paths) {
      const { firsts, middles, target, weight } = path;
      const stops = [cards[0], holders.firsts[firsts], holders.middles[middles], listed[target]];
      path.bands = [0, 1, 2].map((at) => add(stops[at], stops[at + 1], weight));
    }
    return cards.flatMap((card) => [...card.bands.values()]);
  }

  const bandShapes = () => [svg("path", { onpointerleave: diagram.hideTip }), svg("path")];

  function drawBand(band) {
    const { from, to, shapes } = band;
    for (const shape of shapes) {
      shape.style.setProperty("--colour", from.colour ?? to.colour);
      shape.classList.toggle("stray", to.column === 2 && from.colour !== to.colour);
    }
    shapes[0].setAttribute("d", outline(band));
    shapes[0].onpointermove = ({ x, y }) => diagram.showTip({ x, y }, bandTip(band));
  }

  function bandTip(band) {
    const { from, to } = band;
    const target = to.target ?? view.chosen;
    const along = paths.filter((path) => path.target === target && path.bands.includes(band));
    const share = sum(along.map((path) => path.weight)) / (totals[target] || 1);
    const item = diagram.data.targets[target].name;
    const figure = `${percent(share)} of the weight that reaches ${item}`;
    if (to.column !== 2 || !from.name || !to.name || !share) return [figure];
    return [`One path: ${[...new Set([subject, from.name, to.name, item])].join(" → ")}`, figure];
  }

  // Lights the paths through a card, or else those to the chosen item. Each card shows its share.
  function light(card) {
    pointed = card?.id;
    diagram.remark(card?.target !== view.chosen && card?.about);
    const target = card?.target ?? view.chosen;
    const isBetween = card?.column < 3 && !card.expanded;
    for (const each of [...bands, ...cards]) each.lit = 0;
    for (const path of paths) {
      const leads = path.target === target;
      const isLit = isBetween ? path.bands[card.column - 1].to === card : leads;
      for (const band of path.bands) {
        if (isLit) band.lit += path.weight;
        if (band.to.column === 3 ? isLit : leads) band.to.lit += path.weight;
      }
    }
    for (const it of bands) it.shapes[1].setAttribute("d", outline(it, it.lit / it.weight));
    for (const each of cards) {
      const share = each.lit / totals[each.target ?? target];
      const speaks = share >= 0 && (isBetween || each.column < 3);
      each.figure.textContent = each.expanded ? "close" : speaks ? percent(share) : "";
      each.figure.classList.toggle("major", share >= 0.25);
    }
  }

  function showLayer() {
    const reach = diagram.data.evidence ? 3 : diagram.layer;
    board.markHops(diagram.layer, reach);
    for (const { element, column, hop = column } of cards) {
      element.firstChild.classList.toggle("beyond", hop > reach);
    }
    for (const { shapes, hop } of bands) {
      for (const shape of shapes) shape.classList.toggle("beyond", hop > reach);
    }
    light(cards.find((card) => card.id === pointed));
  }

  // A band carries dots in proportion to its width, each in its own lane and at its own pace.
  function dotsOn({ ends: [x0, y0, x1, y1], width }) {
    return range(Math.round(width / PIXELS_PER_MESSAGE)).map(() => {
      const [lane, pace] = [(Math.random() - 0.5) * width, 3 ** (2 * Math.random() - 1)];
      return { radius: 4, at: (t) => wirePoint([x0, y0 + lane, x1, y1 + lane], 1 - t ** pace) };
    });
  }

  function caption(layer) {
    const { history, people: groups, nearby, targets, layers } = diagram.data;
    const stops = layer === layers;
    if (layer === 0) return `${capital(subject)}: no message has arrived yet.`;
    if (layer === 1) {
      const friends = sizeOf(history, "friends");
      const senders = [counted(sizeOf(history, "items"), "item")];
      if (friends) senders.push(counted(friends, "friend"));
      const end = stops ? " K=1 stops here, so the rest is out of reach." : "";
      return `Messages from ${senders.join(" and ")} reach ${subject}.${end}`;
    }
    if (layer === 2) {
      const listers = sizeOf(groups, "people", "friends' people").toLocaleString("en");
      const end = stops ? " K=2 stops here, but the list's own messages reach them too." : "";
      return `Messages from ${people(nearby)} reach ${subject}; ${listers} of them chose a listed item.${end}`;
    }
    const { name, paths: count } = targets[view.chosen];
    const others = sum(targets.map((target) => target.paths)) - count;
    const sentences = [
      layer > 3 && `Layer ${layer} adds longer walks, which are not drawn.`,
      count > 0 && `Solid: the ${counted(count, "path")} to ${name}, with each group's share.`,
      count === 0 && `No path of three hops leads to ${name}.`,
      others > 0 && `Faint: the ${others.toLocaleString("en")} to the other items.`,
    ];
    return sentences.filter(Boolean).join(" ");
  }

  const dotsFrom = (hop) => bands.filter((band) => band.hop === hop).flatMap(dotsOn);
  return {
    element: board.element,
    draw,
    resize: redraw,
    light: (key) => light(key && cards.find((card) => card.key === key)),
    showLayer,
    caption,
    animate: (cancelled) => board.sendToStart(diagram.layer, dotsFrom, cancelled),
  };
}
