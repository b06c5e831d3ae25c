// The top-N list. Each item keeps its row element, so a change of rank is a visible slide.

import { html } from "./dom.js";

export const styles = [new URL("top_list.css", import.meta.url)];

const ROW_HEIGHT = 26;
const PARTS = ["rank", "title", "hit", "move", "bar", "score"];
const tiny = new Intl.NumberFormat("en", { maximumSignificantDigits: 2, signDisplay: "negative" });
const small = new Intl.NumberFormat("en", { minimumFractionDigits: 3 });
const large = new Intl.NumberFormat("en", {
  minimumSignificantDigits: 3,
  maximumSignificantDigits: 3,
  maximumFractionDigits: 0,
  roundingPriority: "morePrecision",
});

function written(score) {
  const size = Math.abs(score);
  if (size && size < 1e-5) return score.toExponential(1);
  return (size < 0.01 ? tiny : size < 1 ? small : large).format(score);
}

// Handlers are made here, as closures made in `draw` would keep all earlier rows in memory.
function newRow(host, rank) {
  const row = html("button", { class: "top-row" });
  row.style.translate = `0 ${rank * ROW_HEIGHT}px`;
  row.append(...PARTS.map((part) => html("span", { class: part })));
  row.onclick = () => host.send({ on: Number(row.dataset.item) });
  // Other components on the page may light up the item under the pointer.
  const announce = (item) => dispatchEvent(new CustomEvent("explorer:hover", { detail: { item } }));
  row.onpointerenter = row.onfocus = () => announce(Number(row.dataset.item));
  row.onpointerleave = row.onblur = () => announce(null);
  return row;
}

function fill(row, entry, rank, scale) {
  const [place, title, hit, move, bar, score] = row.children;
  place.textContent = rank + 1;
  title.textContent = row.title = entry.title;
  hit.textContent = entry.hit ? "✓" : "";
  hit.title = entry.hit ? "Hidden from training, and found" : "";
  const direction =
    entry.move === "new" ? "new" : entry.move > 0 ? "up" : entry.move < 0 ? "down" : "";
  move.className = `move ${direction}`;
  move.textContent = { new: "new", up: `▲${entry.move}`, down: `▼${-entry.move}` }[direction] ?? "";
  bar.hidden = score.hidden = entry.score === null;
  bar.className = entry.score < 0 ? "bar negative" : "bar";
  bar.style.setProperty("--from", `${scale(Math.min(0, entry.score))}%`);
  bar.style.setProperty("--to", `${scale(Math.max(0, entry.score))}%`);
  score.textContent = written(entry.score).replace("-", "−");
  row.style.translate = `0 ${rank * ROW_HEIGHT}px`;
  row.setAttribute("aria-pressed", entry.selected);
}

function draw(host) {
  const { root: list, data } = host;
  list.classList.add("top-list");
  list.dataset.empty = data.empty;
  list.classList.toggle("with-moves", data.moves);
  list.classList.toggle("hurried", Boolean(data.hurried));
  list.style.height = `${Math.max(1, data.rows.length) * ROW_HEIGHT}px`;
  const scores = data.rows.map((entry) => entry.score);
  const [least, most] = [Math.min(0, ...scores), Math.max(1e-12, ...scores)];
  const scale = (score) => (100 * (score - least)) / (most - least);
  const old = new Map([...list.children].map((row) => [Number(row.dataset.item), row]));
  const rows = data.rows.map((entry, rank) => old.get(entry.item) ?? newRow(host, rank));

  // Reading and tabbing follow the order of elements. Moving one drops its focus and its styles.
  const focused = document.activeElement;
  if (rows.length !== old.size || rows.some((row, rank) => row !== list.children[rank])) {
    list.replaceChildren(...rows);
    if (rows.includes(focused)) focused.focus();
    if (!data.hurried) list.getBoundingClientRect(); // so that the slide has a start
  }
  data.rows.forEach((entry, rank) => {
    const row = rows[rank];
    row.dataset.item = entry.item;
    row.disabled = !data.clickable;
    fill(row, entry, rank, scale);
  });
}

export default (host) => ({ draw: () => draw(host) });
