// One user's list at each depth, side by side. A heading chooses its depth.

import { html } from "../dom.js";
import topList, { styles as listStyles } from "../top_list.js";

export const styles = [...listStyles, new URL("depths.css", import.meta.url)];

export default function (host) {
  const [about, row] = [html("p"), html("div")];
  host.root.className = "depth-lists";
  host.root.append(about, row);

  function newColumn() {
    const list = { root: html("div"), send: host.send };
    const section = html("section", {}, html("button", { class: "heading" }), list.root);
    return Object.assign(section, { list, view: topList(list) });
  }

  function draw({ lead, history, columns, chosen, hurried }) {
    about.replaceChildren(html("b", {}, lead), " ", history);
    about.title = history;
    while (row.children.length > columns.length) row.lastChild.remove();
    while (row.children.length < columns.length) row.append(newColumn());
    columns.forEach(({ title, score, note, layers, list }, place) => {
      const section = row.children[place];
      const heading = section.firstChild;
      heading.replaceChildren(html("b", {}, title), " ", score, html("br"), note);
      heading.title = `${title} ${score}\n${note}`;
      heading.ariaPressed = layers === chosen;
      heading.disabled = !layers;
      heading.onclick = () => host.send({ layers });
      section.list.data = { ...list, hurried, empty: "No list yet.", clickable: true };
      section.view.draw();
    });
  }
  return { draw };
}
