// Every path from a user to their list, summed into bands: history, then people, then the items.
// `explanation/figures/flows.py` makes the data. Lighting, opening and playing need no server.

import { counted, fill, html, svg, tween, typeScale, wirePoint } from "../dom.js";
import { arrange, outline } from "./bands.js";
import { capital, makeCards, people } from "./flow_cards.js";
import { whenPointed } from "./popups.js";

// Each column's left edge and width, as shares of the whole.
const COLUMNS = [
  [0, 0.07],
  [0.145, 0.255],
  [0.49, 0.125],
  [0.745, 0.255],
];
const NARROW_COLUMNS = [
  [0, 0.085],
  [0.125, 0.29],
  [0.465, 0.165],
  [0.715, 0.285],
];
const [HEADER, ROW, CLOSED] = [46, 23, 32]; // heights in pixels, at the usual size of type
const LEG_MILLISECONDS = 750;
const PIXELS_PER_MESSAGE = 4;

function percent(share) {
  if (share > 0 && share < 0.0095) return share < 0.001 ? "<0.1%" : `${(100 * share).toFixed(1)}%`;
  return `${Math.round(100 * share)}%`;
}

export function flowsView(diagram) {
  const [pale, lit, messages] = ["pale", "lit", "sent"].map((name) => svg("g", { class: name }));
  const headers = html("div", { class: "headers" });
  const shelf = html("div", { class: "cards" });
  const element = html(
    "div",
    { class: "flows" },
    svg("svg", {}, pale, lit, messages),
    headers,
    shelf,
  );
  // Elements are kept by id, so that a change of data is a visible move.
  const kept = { cards: new Map(), bands: new Map() };
  let [paths, totals, cards, bands] = [[], [], [], []];
  let [layer, pointed, subject, size] = [0, null, null, ""];

  const view = {
    chosen: null,
    open: {},
    share: (side, at) => shareOf((path) => path[side] === at, view.chosen),
    rowsFor(groups) {
      const room = element.clientHeight / typeScale() - HEADER - CLOSED * (groups - 1);
      return Math.max(2, Math.min(7, Math.floor(room / ROW) - 3));
    },
    openGroup(column, group, page) {
      view.open[column] = group === undefined ? null : { group, page };
      build();
    },
    choose(target) {
      view.chosen = target;
      diagram.send({ type: "item", items: [diagram.data.targets[target].item] });
      build();
    },
  };

  function shareOf(passes, target) {
    let weight = 0;
    for (const path of paths) if (path.target === target && passes(path)) weight += path.weight;
    return weight && weight / totals[target];
  }

  function draw(data) {
    if (data.subject !== subject) view.open = {};
    subject = data.subject;
    if (diagram.settled() || !data.targets[view.chosen]) view.chosen = data.chosen;
    totals = data.targets.map(() => 0);
    paths = [];
    for (const [middle, { from, to }] of data.middles.entries()) {
      for (const [target, last] of to.entries()) {
        for (const [first, weight] of last ? from : []) {
          paths.push({ first, middle, target, weight: weight * last });
          totals[target] += weight * last;
        }
      }
    }
    pointed = null;
    build();
  }

  function build() {
    cards = makeCards(diagram, view);
    const [byFirst, byMiddle] = [[], []];
    for (const card of cards.filter((each) => !each.isHeading)) {
      for (const first of card.firsts ?? []) byFirst[first] = card;
      for (const middle of card.middles ?? []) byMiddle[middle] = card;
    }
    const listed = cards.filter((card) => card.column === 3);
    for (const card of cards) card.bands = new Map();
    bands = [];
    const join = (from, to, weight) => {
      if (!from.bands.has(to)) {
        const hop = from.isDirect ? 2 : to.column;
        const colour = from.colour ?? to.colour;
        bands.push({ id: `${from.id}|${to.id}`, from, to, hop, colour, weight: 0 });
        from.bands.set(to, bands.at(-1));
      }
      from.bands.get(to).weight += weight;
      return from.bands.get(to);
    };
    for (const path of paths) {
      const stops = [cards[0], byFirst[path.first], byMiddle[path.middle], listed[path.target]];
      path.bands = [0, 1, 2].map((at) => join(stops[at], stops[at + 1], path.weight));
    }
    keep(kept.cards, cards, () => html("div", {}, html("button"), html("span")), writeCard);
    keep(kept.bands, bands, () => [svg("path"), svg("path")], writeBand);
    // Tabbing follows the elements' order, but moving one would end its slide.
    for (const [at, card] of cards.entries()) {
      if (!card.element.isConnected) shelf.insertBefore(card.element, following(at));
    }
    place();
  }

  const following = (at) =>
    cards.slice(at).find((card) => card.element.isConnected)?.element ?? null;

  function keep(elements, things, create, write) {
    const wanted = new Set(things.map((thing) => thing.id));
    for (const [id, old] of elements) {
      if (wanted.has(id)) continue;
      for (const part of [old].flat()) part.remove();
      elements.delete(id);
    }
    for (const thing of things) {
      if (!elements.has(thing.id)) elements.set(thing.id, create());
      thing.element = elements.get(thing.id);
      write(thing);
    }
  }

  function writeCard(card) {
    const [button, side] = card.element.children;
    card.element.className = `card ${card.style ?? ""}`;
    card.element.style.setProperty("--colour", card.colour ?? "");
    card.element.dataset.column = card.column;
    card.figure = html("span", { class: "share" });
    card.text = html("span", { class: "text" }, card.content);
    const pointing = whenPointed(
      () => light(card.column ? card : null),
      () => light(null),
    );
    const handlers = { onclick: () => card.choose?.(button), ...pointing };
    button.replaceChildren();
    const note = card.note && html("small", {}, card.note);
    fill(button, { ...handlers, "data-node": card.key }, [card.text, note]);
    (card.text.querySelector(".with-share") ?? button).append(card.figure);
    button.disabled = !card.choose;
    button.ariaExpanded = card.isGroup ? Boolean(card.isHeading) : null;
    const [label, sign, onclick] = card.action || [];
    const about = { class: "action", title: label, "aria-label": label, "data-unsaved": "" };
    side.replaceChildren(label ? html("button", { ...about, onclick }, sign) : "");
  }

  function writeBand(band) {
    const [whole, part] = band.element;
    const isStray = band.to.column === 2 && band.from.colour !== band.to.colour;
    for (const shape of band.element) {
      shape.style.setProperty("--colour", band.colour);
      shape.classList.toggle("stray", isStray);
    }
    whole.onpointermove = ({ x, y }) => diagram.showTip({ x, y }, bandTip(band));
    whole.onpointerleave = diagram.hideTip;
    if (!whole.isConnected) {
      pale.append(whole);
      lit.append(part);
    }
  }

  function bandTip(band) {
    const { from, to } = band;
    const target = to.target ?? view.chosen;
    const share = shareOf((path) => path.bands.includes(band), target);
    const item = diagram.data.targets[target]?.name;
    const figure = `${percent(share)} of the weight that reaches ${item}`;
    if (to.column !== 2 || !from.name || !to.name || !share) return [figure];
    return [`One path: ${[...new Set([subject, from.name, to.name, item])].join(" → ")}`, figure];
  }

  function place() {
    const [width, height] = [element.clientWidth, element.clientHeight];
    size = `${width} ${height}`;
    const shares = width < 1000 * typeScale() ? NARROW_COLUMNS : COLUMNS;
    const columns = shares.map(([x, wide]) => ({ x: x * width, width: wide * width }));
    const top = HEADER * typeScale();
    for (const card of cards) card.element.style.width = `${columns[card.column].width}px`;
    // Where a column has no room, its type shrinks, then its titles are cut, then its notes go.
    for (const column of columns.keys()) {
      const stack = cards.filter((card) => card.column === column);
      for (const fit of ["roomy", "snug", "tight", "tightest"]) {
        for (const card of stack) card.element.dataset.fit = fit;
        for (const card of stack) card.least = card.text.offsetHeight;
        if (stack.reduce((y, card) => y + card.least + (card.attached ? 0 : 6), top) < height)
          break;
      }
    }
    arrange(cards, bands, { top, height: height - top - 4, columns });
    for (const { element: box, x, y, height: tall } of cards) {
      Object.assign(box.style, { left: `${x}px`, top: `${y}px`, height: `${tall}px` });
      box.classList.add("placed");
    }
    for (const band of bands) band.element[0].setAttribute("d", outline(band));
    headers.replaceChildren(...columns.map(header));
    showLayer(layer);
  }

  function header({ x, width }, hop) {
    const { history, people: groups, tagKind, listTitle } = diagram.data;
    const they = subject === "you" ? "you" : "they";
    const has = (list, kind) => list.some((group) => group.kind === kind);
    const words = [
      "",
      `what ${they} chose${has(history, "friends") ? ", and friends" : ""}`,
      has(groups, "tags") ? `who else, or which ${tagKind}` : "who else chose that",
      listTitle ?? `recommended${width < 280 * typeScale() ? "" : ": what those people also chose"}`,
    ];
    const style = `left: ${x}px; width: ${width}px`;
    const title = html("b", {}, hop ? `Hop ${hop}` : "Start");
    return html("header", { style }, title, html("small", {}, words[hop]));
  }

  // Lights the paths through a card, or else those to the chosen item. Each card shows its share.
  function light(card) {
    pointed = card?.id;
    diagram.remark(card?.target !== view.chosen && card?.about);
    const target = card?.target ?? view.chosen;
    const isBetween = card && card.target === undefined;
    const passes = ({ first, middle }) =>
      card.firsts?.includes(first) || card.middles?.includes(middle);
    for (const each of [...bands, ...cards]) Object.assign(each, { lit: 0, towards: 0 });
    for (const path of paths) {
      const isLit = isBetween ? passes(path) : path.target === target;
      for (const band of path.bands) {
        if (isLit) band.lit += path.weight;
        if (band.to.column === 3 ? isLit : path.target === target) band.to.towards += path.weight;
      }
    }
    for (const band of bands) {
      band.element[1].setAttribute("d", outline(band, band.lit / (band.weight || 1)));
    }
    for (const each of cards) {
      const total = totals[each.target ?? target];
      const speaks = each.column === 3 ? isBetween : each.column && !each.isHeading;
      each.figure.textContent = speaks && total ? percent(each.towards / total) : "";
      each.element.classList.toggle("major", each.towards >= 0.25 * total);
    }
  }

  function showLayer(to) {
    layer = to;
    const reach = diagram.data.evidence ? 3 : layer;
    for (const card of cards) card.element.classList.toggle("beyond", card.hop > reach);
    for (const band of bands) {
      for (const shape of band.element) shape.classList.toggle("beyond", band.hop > reach);
    }
    for (const [hop, each] of [...headers.children].entries()) {
      each.className = hop > reach ? "beyond" : hop === layer && hop ? "current" : "";
    }
    light(cards.find((card) => card.id === pointed));
  }

  // What arrives at layer k set out k hops away, and has crossed one edge in each layer.
  async function animate(to, cancelled) {
    for (let hop = Math.min(to, 3); hop > 0; hop--) {
      const dots = bands
        .filter((band) => band.hop === hop)
        .flatMap((band) =>
          Array.from({ length: Math.round(band.width / PIXELS_PER_MESSAGE) }, () => ({
            band,
            aside: (Math.random() - 0.5) * band.width,
            delay: Math.random() * 0.4,
            shape: svg("circle", { r: 3, fill: band.colour }),
          })),
        );
      const move = (progress) => {
        for (const { band, aside, delay, shape } of dots) {
          const done = Math.min(1, Math.max(0, (progress - delay) / 0.6));
          const { x, y } = wirePoint(band.ends, 1 - done);
          fill(shape, { cx: x, cy: y + aside, opacity: done % 1 ? 1 : 0 }, []);
        }
      };
      messages.append(...dots.map((dot) => dot.shape));
      const arrived = await tween(LEG_MILLISECONDS, move, cancelled);
      for (const dot of dots) dot.shape.remove();
      if (!arrived) return;
    }
    cards[0].element.animate({ scale: [1, 1.05, 1] }, LEG_MILLISECONDS / 2);
  }

  function caption(at) {
    const { history, nearby, targets, layers } = diagram.data;
    const own = history.reduce((count, group) => count + group.size, 0);
    const chosen = targets[view.chosen];
    const others = targets.reduce((count, target) => count + target.paths, -chosen.paths);
    const ends = [
      "",
      " K=1 stops here, so the rest is out of reach.",
      " K=2 stops here, but the list's own messages reach those people too.",
    ];
    const stop = at === layers ? ends[at] : "";
    const listers = diagram.data.people
      .filter((group) => ["people", "friends' people"].includes(group.kind))
      .reduce((count, group) => count + group.size, 0);
    const hasFriends = history.some((group) => group.kind === "friends");
    const senders = hasFriends ? `${own} items and friends` : counted(own, "item");
    const solid = chosen.paths
      ? `Solid: the ${counted(chosen.paths, "path")} to ${chosen.name}, with each group's share.`
      : `No path of three hops leads to ${chosen.name}.`;
    const drawn = others
      ? `${solid} Faint: the ${others.toLocaleString("en")} to the others.`
      : solid;
    return (
      [
        `${capital(subject)}: no message has arrived yet.`,
        `Messages from ${senders} reach ${subject}.${stop}`,
        `Messages from ${people(nearby)} reach ${subject}; ${listers.toLocaleString("en")} of them chose a listed item.${stop}`,
        drawn,
      ][at] ?? `Layer ${at} adds longer walks, which are not drawn. ${drawn}`
    );
  }

  const resizes = new ResizeObserver(() => {
    if (cards.length && size !== `${element.clientWidth} ${element.clientHeight}`) build();
  });
  resizes.observe(element);
  document.fonts.ready.then(() => cards.length && element.isConnected && place());
  return {
    element,
    draw,
    showLayer,
    animate,
    caption,
    light: (key) => light(key && cards.find((card) => card.key === key)),
    destroy: () => resizes.disconnect(),
  };
}
