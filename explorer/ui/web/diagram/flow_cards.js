// The cards of the flows, and what is written on them.
//
// A card is {id, look, colour, content, about, choose, action}. Its `firsts`, `middles` or `target`
// say which paths run through it. On an offline page, a small count is the text "under 5".

import { counted, html, named } from "../dom.js";
import { sum } from "./bands.js";
import { openNodeMenu } from "./popups.js";

const LIT = "Each listed item shows the share of its weight that comes this way.";
const NOUNS = { "friends' people": "friends' friend", direct: "friend" };
const MEANINGS = {
  people: "They share most with the group of this colour, and chose something in the list.",
  "friends' people": "They are reached mostly through friends, and chose something in the list.",
  direct: "They chose something in the list themselves, which takes only two hops.",
  tags: "Each is on an item in the history and on one in the list.",
};

const number = (count) => count.toLocaleString("en");
const span = (look, ...content) => html("span", { class: look }, content);
const note = (...content) => html("small", { class: "note" }, content);
const placesIn = (nodes, group) => [...nodes.keys()].filter((at) => nodes[at].group === group);

export const capital = (who) => who.replace(/^you$/, "You").replace(/^user /, "User ");
export const people = (count) => (count === 1 ? "1 person" : `${number(count)} people`);
export const sizeOf = (groups, ...kinds) =>
  sum(groups.filter((group) => kinds.includes(group.kind)).map((group) => group.size));

// Returns the four columns. `groupsOf(most)` makes a column's cards, as one list for each group,
// with at most that many members of the open group. `view` has what is chosen and what is open.
export function makeCards(diagram, view) {
  const { data } = diagram;
  const target = data.targets[view.chosen];
  const isReason = (first) => target.reasons.includes(first);
  const it = target.rank ? `#${number(target.rank)}` : "it";
  const isYou = data.subject === "you";
  const friends = sizeOf(data.history, "friends");

  // A large group may outweigh the one that holds the headline's item, so that item is marked.
  function firstName(at, ...after) {
    const mark = at === target.reasons[0] && [" ", span("badge note", "top reason")];
    return span(`title ${isReason(at) ? "strong" : ""}`, data.firsts[at].name, mark, after);
  }

  function whatIf(id, what, items, isOut) {
    if (!data.editable || !items.length) return null;
    const title = isOut ? `Put back ${what}` : `What if not? Take out ${what}`;
    const type = isOut ? "put_back" : "take_out";
    const onclick = () => diagram.send({ type, items, chosen: target.item });
    const attributes = { class: "action", name: `${id} what if`, title, "aria-label": title };
    return html("button", { ...attributes, "data-unsaved": "", onclick }, isOut ? "↺" : "×");
  }

  function start() {
    const content = [
      span("mark user"),
      html("div", { class: "strong" }, capital(data.subject)),
      note(counted(sizeOf(data.history, "items"), "item")),
      friends > 0 && note(counted(friends, "friend")),
    ];
    return { id: "start", content };
  }

  function historyGroup(group, index, most) {
    const { colour, kind, size, out, items } = group;
    const firsts = placesIn(data.firsts, index);
    if (size + out === 1) return [member(firsts[0], colour, ` people also chose ${it}`)];
    // The headline's items are always in sight, before those that name the group.
    const reasons = target.reasons.filter((at) => firsts.includes(at));
    const [lead, ...others] = new Set([...reasons, ...group.naming]);
    const [id, count] = [`history ${index}`, size || out];
    const title = counted(count, kind === "items" ? "item" : "friend");
    const action = whatIf(id, `${data.firsts[lead].name} and its group`, items, !size);
    const rest = [];
    if (count > 1 + others.length) rest.push(`and ${number(count - 1 - others.length)} more`);
    if (out) rest.push(size ? `${out} taken out` : "all taken out");
    const brief = count > 1 && html("small", { class: "brief" }, `\u2002+${number(count - 1)}`);
    const more = [span("note", ...others.map((at) => firstName(at))), note(rest.join(" · "))];
    const content = kind === "items" ? [firstName(lead, brief), more] : html("b", {}, title);
    const look = size ? "" : "out";
    const card = { id, look, colour, content, about: `${title}. ${LIT}`, action };
    const importance = (at) => data.firsts[at].out + isReason(at);
    const row = (at) => member(at, colour);
    return openable(card, 1, "firsts", index, { title, size: size + out, most, importance, row });
  }

  function member(at, colour, wording = "") {
    const first = data.firsts[at];
    const { key, name, title, kind, degree, out } = first;
    const also = kind === "item" && first.also[view.chosen];
    let about = `${capital(title)}. ${LIT}`;
    if (out) about = `${title} is taken out.`;
    else if (kind === "item") {
      about = `Of the ${people(degree)} who chose ${title}, ${also} also chose ${target.name}.`;
    }
    const counts = Boolean(also) && !out && html("small", {}, `${also} of ${degree}${wording}`);
    return {
      id: `first ${key}`,
      look: out ? "out" : "",
      colour,
      firsts: [at],
      name,
      content: wording ? [firstName(at), note(counts)] : firstName(at, span("count", counts)),
      about,
      action: kind === "item" && whatIf(key, name, [first.item], out),
      choose: (anchor) => openNodeMenu(diagram, anchor, first),
    };
  }

  function peopleGroup({ kind, home, colour, size, chose }, index, most) {
    const noun = kind === "tags" ? data.tagKind : NOUNS[kind];
    const title = noun ? counted(size, noun) : people(size);
    const count = chose[view.chosen];
    const verb = kind === "tags" ? `${count === 1 ? "is" : "are"} on` : "chose";
    const card = {
      id: `${kind} ${home}`,
      colour,
      isDirect: kind === "direct",
      content: [title, note(`${count ? number(count) : "none"} ${verb} ${it}`)],
      about: `${title}. ${MEANINGS[kind]}`,
    };
    const row = (at) => person(at, card);
    const [only] = placesIn(data.middles, index);
    if (kind === "tags" && size === 1) card.content = [data.middles[only].name, note(noun)];
    return openable(card, 2, "middles", index, { title, size, most, importance: () => 0, row });
  }

  function person(at, { colour, isDirect }) {
    const middle = data.middles[at];
    const { key, name, kind, degree } = middle;
    const verb = kind === "tag" ? "is on" : "chose";
    return {
      id: `middle ${isDirect} ${key}`,
      colour,
      isDirect,
      middles: [at],
      name,
      content: name,
      about: `${capital(name)} ${verb} ${counted(degree, "item")}. ${LIT}`,
      choose: (anchor) => openNodeMenu(diagram, anchor, middle),
    };
  }

  // A closed group is one card. An open one is a heading, a page of its strongest members, and one
  // row for all the others.
  function openable(card, column, side, index, { title, size, most, importance, row }) {
    const all = placesIn(data[side], index);
    const members = all.filter((at) => data[side][at].key);
    if (!members.length) return [{ ...card, [side]: all }];
    if (view.open[column]?.group !== index) {
      const about = `${card.about} Click to open the group.`;
      const choose = () => view.openGroup(column, index);
      return [{ ...card, [side]: all, about, expanded: false, choose }];
    }
    const weights = view.weightThrough(side);
    members.sort((a, b) => importance(b) + weights[b] - importance(a) - weights[a]);
    const from = view.open[column].from < members.length ? view.open[column].from : 0;
    const shown = members.slice(from, from + most);
    const rows = shown.map(row);
    const hasPages = members.length > most;
    if (size > shown.length) {
      rows.push({
        id: `${card.id} rest`,
        colour: card.colour,
        isDirect: card.isDirect,
        [side]: all.filter((at) => !shown.includes(at)),
        content: html("small", {}, counted(size - shown.length, "other"), hasPages && "\u00a0›"),
        about: `The rest of the group, summed.${hasPages ? " Click for the next strongest." : ""}`,
        choose: () => view.openGroup(column, index, hasPages ? from + most : 0),
      });
    }
    const content = html("b", {}, title);
    const heading = { id: card.id, colour: card.colour, look: "heading", content, expanded: true };
    return [
      {
        ...heading,
        about: "Click to close the group.",
        choose: () => view.openGroup(column, null),
      },
      ...rows.map((each) => ({ ...each, look: `member ${each.look ?? ""}` })),
    ];
  }

  function listed(item, at) {
    const reason = data.firsts[item.reasons[0]];
    let under = item.paths ? "through links alone" : "no path of three hops";
    if (item.own) under = `${capital(data.subject)} already ${isYou ? "have" : "has"} it`;
    else if (reason) {
      const style = `background: ${data.history[reason.group].colour}`;
      under = [html("span", { class: "mark", style }), ` via ${reason.name}`];
    }
    const rank = !item.own && item.rank && `#${number(item.rank)}`;
    const [, name, hit] = named(item);
    const move = item.rankBefore > 0 && moved(item.rankBefore - item.rank);
    const title = span("title", move, span("rank", rank), "\u2002", name, " ", hit);
    const isChosen = at === view.chosen;
    const menu = (anchor) => openNodeMenu(diagram, anchor, { ...item, candidate: !item.own });
    return {
      id: item.key,
      key: item.key,
      look: `target ${isChosen ? "chosen" : ""}`,
      hop: data.people.some((group) => group.kind === "direct" && group.chose[at]) ? 2 : 3,
      target: at,
      content: [title, note(under)],
      about: `${item.title}. ${item.why}`,
      choose: isChosen ? menu : () => view.choose(at),
    };
  }

  const hasTags = sizeOf(data.people, "tags") > 0;
  return [
    { title: "", groupsOf: () => [[start()]] },
    {
      title: `what ${isYou ? "you" : "they"} chose${friends ? ", and friends" : ""}`,
      groupsOf: (most) => data.history.map((group, at) => historyGroup(group, at, most)),
    },
    {
      title: hasTags ? `who else, or which ${data.tagKind}` : "who else chose that",
      groupsOf: (most) => data.people.map((group, at) => peopleGroup(group, at, most)),
    },
    {
      title: data.listTitle ?? "recommended: what they also chose",
      groupsOf: () => data.targets.map((item, at) => [listed(item, at)]),
    },
  ];
}

function moved(places) {
  const [look, sign] = places > 0 ? ["positive", "▲"] : ["negative", "▼"];
  return places !== 0 && span(`move ${look}`, sign, number(Math.abs(places)));
}
