// A box that finds a map's rows by name.

import { html } from "../dom.js";

const MOST_FOUND = 8;
const indexes = new WeakMap();

const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

// Exact names and ids first, and then the most popular of the names that hold every word.
function find({ data: { fixed }, byPopularity }, typed, firstRow) {
  if (!indexes.has(fixed)) indexes.set(fixed, fixed.names.map(folded));
  const [names, text] = [indexes.get(fixed), folded(typed)];
  const rows = byPopularity.filter((row) => row >= firstRow);
  const words = text.split(/\s+/);
  const exact = rows.filter(
    (row) => names[row] === text || fixed.itemIds?.[row - fixed.users] === typed,
  );
  const partial = rows.filter((row) => words.every((word) => names[row].includes(word)));
  return [...new Set([...exact, ...partial.slice(0, MOST_FOUND)])].slice(0, MOST_FOUND);
}

// Rows before `firstRow` are not offered.
export function searchBox(view, label, pick, firstRow = 0) {
  const list = html("div", { class: "map-found", hidden: true });
  const input = html("input", { type: "search", placeholder: label, "aria-label": label });
  const element = html("div", { class: "map-search" }, input, list);

  function entry(row) {
    const { names, users } = view.data.fixed;
    const onclick = () => {
      input.value = "";
      input.focus();
      list.hidden = true;
      pick(row);
    };
    return html("button", { class: row < users ? "user" : "item", onclick }, names[row]);
  }

  input.oninput = () => {
    const found = find(view, input.value.trim(), firstRow);
    list.replaceChildren(...(found.length ? found.map(entry) : [html("p", {}, "No such name")]));
    list.hidden = !input.value.trim();
  };
  list.onpointerdown = (event) => event.preventDefault(); // or the box would lose the focus first
  element.addEventListener("focusout", (event) => {
    if (!element.contains(event.relatedTarget)) list.hidden = true;
  });
  element.onkeydown = (event) => {
    const stops = [input, ...(list.hidden ? [] : list.querySelectorAll("button"))];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) stops[stops.indexOf(event.target) + step]?.focus();
    else if (event.key === "Enter" && event.target === input) stops[1]?.click();
    else return;
    event.preventDefault();
  };
  return element;
}
