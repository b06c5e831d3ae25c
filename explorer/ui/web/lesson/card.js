// One step of the lesson: a few sentences, one thing to try, and the way on.

import { html } from "../dom.js";

// A term's meaning opens under it, for the pointer and for the keyboard alike.
function written(pieces, name) {
  return pieces.map(({ text, meaning }, n) => {
    if (!meaning) return text;
    const id = `lesson-${name}-${n}`;
    const tip = html("span", { id, role: "tooltip" }, meaning);
    return [html("dfn", { tabindex: 0, "aria-describedby": id }, text), tip];
  });
}

export function lessonCard({ step, titles, words: [text, task, answer] }, { go, move, close }) {
  const button = (action, onclick, more, label = action) =>
    html("button", { onclick, "data-action": action, ...more }, label);
  const dot = (title, n) =>
    button(
      `step ${n + 1}`,
      () => go(n + 1),
      {
        title: `${n + 1}. ${title}`,
        "aria-label": `Step ${n + 1}: ${title}`,
        "aria-current": n + 1 === step && "step",
        class: n < step && "done",
      },
      "",
    );
  const tryIt = html(
    "div",
    { class: "task" },
    html("p", {}, html("b", {}, "Try it. "), written(task, "task")),
    answer &&
      html("details", {}, html("summary", {}, "Answer"), html("p", {}, written(answer, "answer"))),
  );
  return html(
    "aside",
    { class: "lesson-card", "aria-label": "Lesson" },
    html(
      "header",
      {},
      `Step ${step} of ${titles.length}`,
      button("×", close, { "aria-label": "Close the lesson", class: "plain" }),
    ),
    html("nav", {}, titles.map(dot)),
    html("h2", {}, titles[step - 1]),
    html("div", { class: "words" }, html("p", {}, written(text, "text")), tryIt),
    html(
      "footer",
      {},
      button("Back", () => move(-1), { disabled: step === 1 }),
      step < titles.length
        ? button("Next", () => move(1), { class: "primary" })
        : button("Finish", close, { class: "primary" }),
    ),
  );
}
