// What is drawn over the dots: the selection, its neighbours, and the user's items.

import { kindOf } from "./colours.js";

// Draws the marks, and returns the names to write beside them, the most important first.
export function drawMarks(panel, view, zoom) {
  const { pen, places, labels, frame } = panel;
  const { look, hidden, data } = view;
  const { user, item } = view.choice;
  const { names, users, small } = data.fixed;
  const at = (row) => places.subarray(2 * row, 2 * row + 2);
  const outline = (row, gap, strokeStyle, lineWidth, turn = 0) => {
    const radius = panel.radiusOf(row) + gap;
    pen.save();
    Object.assign(pen, { strokeStyle, lineWidth });
    pen.translate(...at(row));
    pen.rotate(turn);
    pen.beginPath();
    pen.roundRect(-radius, -radius, 2 * radius, 2 * radius, row < users ? radius : 2);
    pen.stroke();
    pen.restore();
  };
  const lines = (from, rows, strokeStyle, dashes = []) => {
    Object.assign(pen, { strokeStyle, lineWidth: 1.2 });
    pen.setLineDash(dashes);
    for (const row of rows) pen.stroke(new Path2D(`M${at(from)}L${at(row)}`));
    pen.setLineDash([]);
  };
  // After a click, the marks of the last selection are left out until Python sends the new ones.
  const isCurrent = user === data.user;
  const shown = (name, rows = [], current = isCurrent) =>
    current && !hidden.has(name) ? rows : [];
  const listed = shown("listed", frame.listed);
  const heldOut = shown("heldOut", frame.heldOut).filter(
    (row) => !hidden.has(kindOf(data.fixed, row)),
  );
  const friends = shown("friends", data.friends);
  const tagged = shown("tagged", data.tagged, item === data.item);
  const near = view.nearest(frame).map(([row]) => row);

  pen.globalAlpha = data.history?.length > 30 ? 0.55 : 1;
  for (const row of shown("history", data.history)) outline(row, 1.2, look.ink, 0.9);
  pen.globalAlpha = 1;
  lines(item, near, look.accent);
  lines(user, friends, look.user, [7, 4]);
  lines(item, tagged, look.tag, [2, 3]);
  for (const row of shown("takenOut", data.takenOut)) outline(row, 2, look.bad, 1.7);
  for (const row of shown("putIn", data.putIn)) outline(row, 2, look.user, 1.7);
  for (const row of friends) outline(row, 2.6, look.user, 1.4);
  for (const row of tagged) outline(row, 2, look.tag, 1.2);
  for (const row of heldOut) outline(row, 2.2, look.good, 1.3, Math.PI / 4);
  for (const row of listed) {
    const hit = heldOut.includes(row);
    outline(row, 2.6, hit ? look.good : look.accent, hit ? 2.6 : 1.7);
    if (small) labels.reserve(...at(row), panel.radiusOf(row) + 2);
  }

  const wanted = new Map();
  const name = (row, text, gap, strong = false) => {
    if (!wanted.has(row)) wanted.set(row, [text, panel.radiusOf(row) + gap, strong]);
  };
  const ring = (row, text, gap) => {
    outline(row, gap, look.paper, 5);
    outline(row, gap, look.accent, 2.5);
    labels.reserve(...at(row), panel.radiusOf(row) + gap - 1);
    name(row, text, gap + 3, true);
  };
  if (item !== null) ring(item, names[item], 6);
  // You, or the user after a what-if, has a dot that follows the last row.
  if (frame.subject && isCurrent) {
    if (user !== null) lines(user, [names.length], look.accent);
    if (user !== null) outline(user, 3, look.accent, 1.2);
    Object.assign(pen, { fillStyle: look.accent, strokeStyle: look.paper, lineWidth: 2 });
    pen.beginPath();
    pen.arc(...at(names.length), 7, 0, 2 * Math.PI);
    pen.fill();
    pen.stroke();
    labels.reserve(...at(names.length), 8);
    wanted.set(names.length, [data.subjectName, 10, true]);
  } else if (user !== null) ring(user, isCurrent ? data.subjectName : names[user], 6);
  if (!small && zoom < 1.5) return wanted;
  for (const row of near) name(row, names[row], 5);
  listed.forEach((row, rank) => {
    const tick = heldOut.includes(row) ? "✓ " : "";
    name(row, small ? names[row] : `${rank + 1}. ${tick}${names[row]}`, 5);
  });
  return wanted;
}
