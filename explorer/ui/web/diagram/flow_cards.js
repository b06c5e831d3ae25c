// The boxes of the flows view, and what is written on them.
//
// A card is {id, column, hop, colour, content, about, choose}. `firsts`, `middles` or `target` say
// which paths run through it, and `action` is [label, sign, function] for a button at its side.

import { counted, html, named } from "../dom.js";
import { openNodeMenu } from "./popups.js";

export const capital = (who) =>
  who.replace(/^(you$|user )/, (word) => word[0].toUpperCase() + word.slice(1));
export const people = (count) =>
  count === 1 ? "1 person" : `${count.toLocaleString("en")} people`;
const LIT = "Each listed item shows the share of its weight that comes this way.";
const line = (text, style = "") => html("span", { class: `name ${style}` }, text);
const small = (text) => text && html("small", {}, text);
const placesIn = (nodes, group) => [...nodes.keys()].filter((at) => nodes[at].group === group);

// `view` has the chosen target, each side's open group and page, and the ways to change them.
export function makeCards(diagram, view) {
  const { data } = diagram;
  const target = data.targets[view.chosen];
  const isReason = (first) => target.reasons.includes(first);
  const it = target.rank ? `#${target.rank.toLocaleString("en")}` : "it";
  const has = data.subject === "you" ? "have" : "has";

  // A large group may outweigh the one that holds the headline's item, so that item is marked.
  function firstName(at) {
    const name = line(data.firsts[at].name, isReason(at) ? "strong" : "");
    const mark = at === target.reasons[0] && html("span", { class: "badge" }, "top reason");
    return html("span", { class: "line" }, name, mark);
  }

  function takeOut(items, isOut) {
    if (!data.editable || !items.length) return null;
    const send = () =>
      diagram.send({ type: isOut ? "put_back" : "take_out", items, chosen: target.item });
    const what = items.length > 1 ? "these" : "this";
    return isOut ? [`Put ${what} back`, "↺", send] : [`What if not? Take ${what} out`, "×", send];
  }

  function start() {
    const sizes = (kind) => data.history.filter((g) => g.kind === kind).map((g) => g.size);
    const items = sizes("items").reduce((total, size) => total + size, 0);
    const content = [
      html("span", { class: "mark user" }),
      line(capital(data.subject), "strong"),
      small(counted(items, "item")),
      sizes("friends").map((size) => small(counted(size, "friend"))),
    ];
    return { id: "start", column: 0, hop: 0, style: "start", content };
  }

  function historyGroup(group, number) {
    const firsts = placesIn(data.firsts, number);
    const card = { id: `h${number}`, column: 1, hop: 1, colour: group.colour, firsts };
    const size = counted(group.size, group.kind === "items" ? "item" : "friend");
    card.action = takeOut(group.items, !group.size);
    card.style = group.size ? "" : "out";
    if (group.size + group.out === 1) {
      const { note, content, ...alone } = member(firsts[0], card);
      return [
        { ...alone, ...card, content: [content, small(note && `${note} people also chose ${it}`)] },
      ];
    }
    if (view.open[1]?.group === number) {
      const rank = (first) => data.firsts[first].out + isReason(first) + view.share("first", first);
      return opened(card, "firsts", size, group.size + group.out, rank, member);
    }
    // The headline's items are always in sight, beside those that name the group.
    const shown = [...new Set([...group.naming, ...firsts.filter(isReason)])];
    const names = shown.map(firstName);
    const others = (group.size || group.out) - shown.length;
    const rest = [
      others > 0 && `and ${others.toLocaleString("en")} more`,
      group.out > 0 && (group.size ? `${group.out} taken out` : "all taken out"),
    ];
    card.content = [names, small(rest.filter(Boolean).join(" · "))];
    if (view.open[1]) {
      const more = (group.size || group.out) - 1;
      card.content = [html("span", { class: "line" }, names[0], more > 0 && small(`+${more}`))];
    }
    if (group.kind === "friends") card.content = [line(size, "strong")];
    const about = `${size}. ${LIT} Click to open the group.`;
    return [{ ...card, about, isGroup: true, choose: () => view.openGroup(1, number, 0) }];
  }

  function member(at, { colour }) {
    const first = data.firsts[at];
    const isItem = first.kind === "item";
    const also = isItem && first.also[view.chosen];
    let about = `${capital(first.title)}. ${LIT}`;
    if (first.out) about = `${first.title} is taken out.`;
    else if (isItem) {
      about = `Of the ${people(first.degree)} who chose ${first.title}, ${also} also chose ${target.name}.`;
    }
    return {
      id: `f${first.key}`,
      column: 1,
      hop: 1,
      colour,
      firsts: [at],
      name: first.name,
      style: first.out ? "out" : "",
      content: [firstName(at)],
      note: also > 0 && !first.out && `${also} of ${first.degree}`,
      about,
      action: isItem && takeOut([first.item], first.out),
      choose: (anchor) => openNodeMenu(diagram, anchor, first),
    };
  }

  function peopleGroup(group, number) {
    const middles = placesIn(data.middles, number);
    const card = { id: `p${group.kind}${group.home}`, column: 2, hop: 2, colour: group.colour };
    const size = {
      people: people(group.size),
      "friends' people": counted(group.size, "friends' friend"),
      direct: counted(group.size, "friend"),
      tags: counted(group.size, data.tagKind),
    }[group.kind];
    Object.assign(card, { middles, isDirect: group.kind === "direct" });
    if (view.open[2]?.group === number) {
      return opened(card, "middles", size, group.size, (at) => view.share("middle", at), person);
    }
    const chose = group.chose[view.chosen].toLocaleString("en");
    const these = group.kind === "tags" ? `${chose} are on ${it}` : `${chose} of them chose ${it}`;
    const first = html("span", { class: "line with-share" }, line(size));
    card.content = [first, !view.open[2] && small(these)];
    const meaning = {
      people: "They share most with the group of this colour, and chose something in the list.",
      "friends' people":
        "They are reached mostly through friends, and chose something in the list.",
      direct: "They chose something in the list themselves, which takes only two hops.",
      tags: "Each is on an item in the history and on one in the list.",
    }[group.kind];
    const about = `${size}. ${meaning} Click to open the group.`;
    return [{ ...card, about, isGroup: true, choose: () => view.openGroup(2, number, 0) }];
  }

  function person(at, { colour, isDirect }) {
    const middle = data.middles[at];
    const items = counted(middle.degree, "item");
    return {
      id: `m${isDirect}${middle.key}`,
      column: 2,
      hop: 2,
      colour,
      isDirect,
      middles: [at],
      name: middle.name,
      content: [html("span", { class: "line" }, named(middle))],
      about: `${capital(middle.name)} ${middle.kind === "tag" ? "is on" : "chose"} ${items}. ${LIT}`,
      choose: (anchor) => openNodeMenu(diagram, anchor, middle),
    };
  }

  // An open group is a heading, a page of its strongest members, and one row for all the others.
  function opened(card, side, heading, size, rank, row) {
    const { column } = card;
    const { group, page } = view.open[column];
    const named = card[side].filter((at) => data[side][at].key).sort((a, b) => rank(b) - rank(a));
    const perPage = view.rowsFor(column === 1 ? data.history.length : data.people.length);
    const from = (page % Math.ceil(named.length / perPage)) * perPage;
    const shown = named.slice(from, from + perPage);
    const rows = shown.map((at) => row(at, card));
    if (size > shown.length) {
      const hasPages = named.length > perPage;
      rows.push({
        ...card,
        id: `${card.id} rest`,
        [side]: card[side].filter((at) => !shown.includes(at)),
        action: null,
        content: [small(`${counted(size - shown.length, "other")}${hasPages ? "\u00a0›" : ""}`)],
        about: `The rest of the group, summed.${hasPages ? " Click for the next strongest." : ""}`,
        choose: () => view.openGroup(column, group, page + 1),
      });
    }
    const close = {
      about: "Click to close the group.",
      content: [line(heading, "strong")],
      choose: () => view.openGroup(column),
    };
    return [
      { ...card, ...close, style: "heading", isGroup: true, isHeading: true },
      ...rows.map((each) => ({ ...each, style: `member ${each.style ?? ""}`, attached: true })),
    ];
  }

  function listed(item, at) {
    const [reason] = item.reasons.map((first) => data.firsts[first]);
    const dot = reason && `background: ${data.history[reason.group].colour}`;
    const via = reason && [html("span", { class: "dot", style: dot }), line(`via ${reason.name}`)];
    const without = item.paths ? "through links alone" : "no path of three hops";
    const rank = item.own ? "" : item.rank ? `#${item.rank.toLocaleString("en")}` : "";
    const title = [
      html("b", { class: "rank" }, rank),
      named(item).slice(1),
      item.rankBefore && moved(item.rankBefore - item.rank),
    ];
    const isFriends = (group) => group.kind === "direct" && group.chose[at];
    const under = item.own ? `${capital(data.subject)} already ${has} it` : (via ?? without);
    return {
      id: `t${item.key}`,
      column: 3,
      hop: data.people.some(isFriends) ? 2 : 3,
      target: at,
      key: item.key,
      name: item.name,
      style: `target ${at === view.chosen ? "chosen" : ""}`,
      content: [html("span", { class: "line" }, title), html("small", { class: "line" }, under)],
      about: `${item.title}. ${item.why}`,
      choose: (anchor) =>
        at === view.chosen
          ? openNodeMenu(diagram, anchor, { ...item, candidate: !item.own })
          : view.choose(at),
    };
  }

  return [
    start(),
    ...data.history.flatMap(historyGroup),
    ...data.people.flatMap(peopleGroup),
    ...data.targets.map(listed),
  ];
}

function moved(places) {
  const text = `${places > 0 ? "▲" : "▼"}${Math.abs(places).toLocaleString("en")}`;
  return places !== 0 && html("span", { class: `move ${places > 0 ? "up" : "down"}` }, text);
}
