// "Try it yourself": the reader's items, their list at each depth, and their dot on the map.
// page/items.py exports the matrices. Items are numbered as in those, and follow the map's users.

import * as lists from "../depths/lists.js";
import { html } from "../dom.js";
import * as map from "../map/component.js";
import { UNIT } from "../map/scene.js";
import { searchBox } from "../map/search.js";
import { mount, page } from "./host.js";

const LISTED = 10;

function scoresOf({ sends, receives }, basket) {
  const width = sends.length / page.items;
  const [message, scores] = [new Float64Array(width), new Float64Array(page.items)];
  for (const item of basket) {
    for (let at = 0; at < width; at++) message[at] += sends[item * width + at];
  }
  for (let item = 0; item < scores.length; item++) {
    for (let at = 0; at < width; at++) scores[item] += receives[item * width + at] * message[at];
  }
  return scores;
}

function best(scores, basket) {
  const least = scores.toSorted().at(-LISTED - basket.size) ?? -Infinity;
  const items = [...scores.keys()].filter((item) => scores[item] >= least && !basket.has(item));
  return items.sort((a, b) => scores[b] - scores[a]).slice(0, LISTED);
}

// As `Map.place_of` in maps/mapper.py: a mean of the items' places, in which the nearest count most.
function placeOf(scores, lengths, points) {
  const cosines = scores.map((score, item) => score / (lengths[item] || 1));
  const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;
  const [middle, most] = [mean(cosines), cosines.reduce((a, b) => Math.max(a, b))];
  const spread = Math.sqrt(mean(cosines.map((cosine) => (cosine - middle) ** 2))) || 1;
  const weights = cosines.map((cosine) => Math.exp((2 * (cosine - most)) / spread));
  const along = (axis) => mean(weights.map((weight, item) => weight * points[2 * item + axis]));
  return [0, 1].map((axis) => along(axis) / mean(weights) / UNIT);
}

export function showBasket(parent, listsPlace, mapPlace) {
  const { scorers, map: view } = page;
  const { names, users } = view.fixed;
  const basket = new Set(page.basket);
  const rowOf = (item) => users + item;
  let wide = scorers[page.chosen].layers;

  function change(how, item) {
    basket[how](item);
    draw();
  }
  const onMap = mount(map, mapPlace, {
    settled: false,
    send: ({ type, row }) => type === "act" && change("add", row - users),
  });
  const onLists = mount(lists, listsPlace, {
    send({ on, layers = wide }) {
      wide = layers;
      if (on === undefined) draw();
      else change("add", on);
    },
  });

  function drawLists(tops) {
    const columns = scorers.map(({ layers }, depth) => {
      const rows = tops[depth].map((item, rank) => {
        const before = tops[0].indexOf(item);
        const move = before < 0 ? "new" : before - rank;
        return { item, title: names[rowOf(item)], score: null, move, selected: false };
      });
      const list = { rows, moves: depth > 0 && layers === wide };
      if (!list.moves) for (const row of rows) row.move = 0;
      const isNew = (item) => !tops[0].includes(item);
      const note = depth ? `${tops[depth].filter(isNew).length} not at K=0` : `Your top ${LISTED}`;
      return { title: `K=${layers}`, score: "", note, layers, list };
    });
    onLists.draw({ lead: "", history: "Click an item to add it.", columns, chosen: wide });
  }

  function drawMap(scores, tops) {
    const maps = view.maps.map((frame, at) => {
      const isLast = at === view.maps.length - 1;
      if (!basket.size || !(isLast || view.arrange === "side")) return frame;
      const depth = isLast ? page.chosen : 0;
      const points = frame.points.subarray(2 * users);
      const subject = placeOf(scores[depth], scorers[depth].lengths, points);
      return { ...frame, subject, listed: tops[depth].map(rowOf) };
    });
    const marks = { user: null, subjectName: "You", history: [...basket].map(rowOf) };
    onMap.draw({ ...view, ...marks, maps, action: "Add to my items" });
  }

  function chip(item) {
    const name = names[rowOf(item)];
    const onclick = () => change("delete", item);
    return html("button", { "aria-label": `Remove ${name}`, onclick }, name, " ×");
  }

  function draw() {
    const scores = scorers.map((scorer) => scoresOf(scorer, basket));
    const tops = scores.map((each) => (basket.size ? best(each, basket) : []));
    const clear = html("button", { class: "quiet", onclick: () => change("clear") }, "Clear");
    chips.replaceChildren(...[...basket].map(chip), basket.size ? clear : "");
    drawLists(tops);
    drawMap(scores, tops);
  }

  const chips = html("div", { class: "chips" });
  draw();
  const add = (row) => change("add", row - users);
  parent.append(searchBox(onMap.view, "Add an item that you like", add, users), chips);
}
