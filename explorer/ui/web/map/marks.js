// What is drawn over the dots: the selection, its neighbours, and the user's items.

// Draws the marks, and returns the names to write beside them, the most important first.
export function drawMarks({ pen, places, labels, diameter }, view, frame, zoom) {
  const { look, hidden, data } = view;
  const { user, item } = view.choice;
  const { names, users, small } = data.fixed;
  const at = (row) => places.subarray(2 * row, 2 * row + 2);
  const outline = (row, radius, colour, width, turned = false) => {
    const [x, y] = at(row);
    Object.assign(pen, { strokeStyle: colour, lineWidth: width });
    pen.beginPath();
    if (turned) {
      for (const turn of [0, 1, 2, 3]) {
        pen.lineTo(
          x + radius * Math.cos((turn * Math.PI) / 2),
          y + radius * Math.sin((turn * Math.PI) / 2),
        );
      }
      pen.closePath();
    } else if (row < users) pen.arc(x, y, radius, 0, 2 * Math.PI);
    else pen.roundRect(x - radius, y - radius, 2 * radius, 2 * radius, 2);
    pen.stroke();
  };
  const shown = (name, rows) => (hidden.has(name) || user !== data.user ? [] : (rows ?? []));
  const [listed, heldOut] = [shown("listed", frame.listed), shown("heldOut", frame.heldOut)];
  const near = view.nearest(frame).map(([row]) => row);
  const size = diameter / 2;

  pen.globalAlpha = 0.55;
  for (const row of shown("history", data.history)) outline(row, size + 1.2, look.ink, 0.9);
  const lines = (from, rows, colour, dashes = []) => {
    Object.assign(pen, { strokeStyle: colour, lineWidth: 1.2 });
    pen.setLineDash(dashes);
    for (const row of rows) {
      pen.beginPath();
      pen.moveTo(...at(from));
      pen.lineTo(...at(row));
      pen.stroke();
    }
    pen.setLineDash([]);
  };
  lines(item, near, look.accent);
  pen.globalAlpha = 1;
  const friends = shown("friends", data.friends);
  lines(user, friends, look.user, [7, 4]);
  for (const row of friends) outline(row, size + 2.6, look.user, 1.4);
  const tagged = hidden.has("tagged") || item !== data.item ? [] : (data.tagged ?? []);
  lines(item, tagged, look.tag, [2, 3]);
  for (const row of tagged) outline(row, size + 2, look.tag, 1.2);
  for (const row of heldOut) outline(row, size + 4.5, look.good, 1.3, true);
  for (const row of listed) {
    const hit = heldOut.includes(row);
    outline(row, size + 2.6, hit ? look.good : look.accent, hit ? 2.6 : 1.7);
    if (small) labels.reserve(...at(row), size + 2);
  }
  const chosen = [item, user].filter((row) => row !== null);
  for (const row of chosen) {
    outline(row, size + 6, look.paper, 5);
    outline(row, size + 6, look.accent, 2.5);
    labels.reserve(...at(row), size + 5);
  }
  const wanted = new Map(chosen.map((row) => [row, [names[row], size + 9, { strong: true }]]));
  const add = (row, text) => wanted.has(row) || wanted.set(row, [text, size + 5, {}]);
  const roomy = zoom >= 1.5;
  for (const row of small || roomy ? near : []) add(row, names[row]);
  (small || roomy ? listed : []).forEach((row, rank) => {
    add(row, small ? names[row] : `${rank + 1}. ${heldOut.includes(row) ? "✓ " : ""}${names[row]}`);
  });
  return wanted;
}
