// One step of the lesson: a few sentences, one thing to try, and the way on.

import { html } from "../dom.js";

export const button = (label, onclick, more) => html("button", { onclick, ...more }, label);

// A term's meaning opens under it, for the pointer and for the keyboard alike.
function written(pieces, name) {
  return pieces.map(({ text, meaning }, n) => {
    if (!meaning) return text;
    const id = `lesson-${name}-${n}`;
    const tip = html("span", { id, role: "tooltip" }, meaning);
    return [html("dfn", { tabindex: 0, "aria-describedby": id }, text), tip];
  });
}

export function lessonCard({ step, titles, words }, { go, move, close, tryIt }) {
  const [text, task, answer] = words;
  const icon = (label, sign, onclick, name) =>
    button(sign, onclick, { class: `plain ${name}`, "aria-label": label, title: label });
  const fold = icon("Fold the lesson", "▼", () => setFolded(fold.ariaPressed !== "true"), "fold");
  const setFolded = (isFolded) => fold.setAttribute("aria-pressed", isFolded);
  const dots = titles.map((title, n) =>
    icon(`Step ${n + 1}: ${title}`, "", () => go(n + 1), n < step ? "done" : ""),
  );
  const start = button("Try it.", () => tryIt(() => setFolded(true)), { class: "plain try" });
  const todo = html("div", { class: "task" }, html("p", {}, start, " ", written(task, "task")));
  if (answer[0].text) {
    const hidden = html("p", {}, written(answer, "answer"));
    todo.append(html("details", {}, html("summary", {}, "Answer"), hidden));
  }
  const back = button("Back", () => move(-1), { id: "lesson-back", disabled: step === 1 });
  const [label, onwards] = step < titles.length ? ["Next", () => move(1)] : ["Finish", close];
  return html(
    "aside",
    { class: "lesson-card", "aria-label": "Lesson" },
    html("small", {}, `Step ${step} of ${titles.length}`),
    html("span", { class: "corner" }, fold, icon("Close the lesson", "×", close, "")),
    html("h2", {}, titles[step - 1]),
    html("nav", { "aria-label": "Steps" }, dots),
    html("div", { class: "words" }, html("p", {}, written(text, "text")), todo),
    html("footer", {}, back, button(label, onwards, { id: "lesson-next", class: "primary" })),
  );
}
