// The box that finds an item for You, a what-if or a question. The server does the searching.

import { counted, html, typeScale } from "./dom.js";

const PAUSE_MILLISECONDS = 120;
const USUAL_HEAD = 180; // pixels above the views

export const styles = [new URL("search.css", import.meta.url)];

export default function (host) {
  const input = html("input", {
    id: "item-search",
    role: "combobox",
    autocomplete: "off",
    "aria-controls": "items-found",
    "aria-expanded": "false",
    onfocus: () => (host.data.text === input.value ? open(true) : search()),
    onclick: () => open(true),
    onblur: () => open(false),
    oninput: search,
    onkeydown,
  });
  const list = html("div", { id: "items-found", role: "listbox", hidden: true });
  list.onpointerdown = (event) => event.preventDefault(); // the box keeps the focus
  host.root.className = "item-search";
  host.root.append(html("label", { for: input.id }, "You"), input, list);
  let active = 0;
  let timer;

  function open(isOpen) {
    list.hidden = !isOpen;
    input.ariaExpanded = isOpen;
  }

  function search() {
    open(true);
    active = 0;
    clearTimeout(timer);
    timer = setTimeout(() => host.send({ type: "search", text: input.value }), PAUSE_MILLISECONDS);
  }

  // Without an item, the server takes the best match: Enter may come before the results do.
  function pick(type, item) {
    clearTimeout(timer);
    host.send({ type, item, text: input.value });
    input.value = "";
    active = 0;
    open(false);
  }

  function onkeydown(event) {
    event.stopPropagation(); // Streamlit and presenter mode have shortcuts
    const { found, text } = host.data;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Escape") open(false);
    if (event.key === "Enter" && !list.hidden && !event.isComposing) {
      const type = event.shiftKey ? "what-if" : event.ctrlKey ? "why" : "like";
      pick(type, text === input.value ? found[active]?.item : null);
    }
    if (step && found.length) {
      event.preventDefault();
      active = list.hidden ? 0 : (active + step + found.length) % found.length;
      open(true);
      draw(host.data);
    }
  }

  function row({ item, title, users, whatIf }, place) {
    const action = (type, label, keys) => {
      const onclick = (event) => {
        event.stopPropagation();
        pick(type, item);
      };
      return html("button", { class: type, tabindex: -1, title: keys, onclick }, label);
    };
    return html(
      "div",
      {
        id: `item-found-${place}`,
        role: "option",
        "aria-selected": `${place === active}`,
        onclick: () => pick("like", item),
      },
      html("span", { class: "title", title }, title),
      html("small", {}, counted(users, "user")),
      action("why", "Explain its score", "Ctrl+Enter"),
      whatIf && action("what-if", whatIf, "Shift+Enter"),
    );
  }

  function draw({ found, prompt, hint }) {
    input.placeholder = prompt;
    input.setAttribute("aria-activedescendant", `item-found-${active}`);
    list.replaceChildren(html("p", {}, hint), ...found.map(row));
  }

  // The views give up the room that chips or a long answer take, so that the page still fits.
  const page = document.querySelector(".st-key-page");
  const resizes = new ResizeObserver(() => {
    const top = (element) => element?.getBoundingClientRect().top ?? 0;
    const taken = top(page.querySelector(".st-key-explore_body")) - top(page);
    page.style.setProperty("--crowding", `${Math.max(0, taken - USUAL_HEAD * typeScale())}px`);
    dispatchEvent(new Event("resize"));
  });
  if (page) resizes.observe(page); // the visitor may have left while this script loaded

  function destroy() {
    clearTimeout(timer);
    resizes.disconnect();
    page?.style.removeProperty("--crowding");
  }

  return { draw, destroy };
}
