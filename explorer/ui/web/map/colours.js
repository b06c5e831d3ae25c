// A colour for each row, as 32 bits in the order of a canvas's pixels: red lowest, opacity highest.

export const PLAIN_USER = 254;
export const NO_VALUE = 255;
export const [RARE, UNTRAINED] = ["rare", "untrained"];
const NAMES = ["ink", "paper", "muted", "user", "accent", "good", "bad", "tag"];

export const packed = (hex) =>
  [1, 3, 5].reduce(
    (sum, at) => sum | (Number.parseInt(hex.slice(at, at + 2), 16) << (4 * at - 4)),
    0,
  );

export const withOpacity = (colour, opacity) => colour | (Math.round(255 * opacity) << 24);

// The theme's colours, as #rrggbb.
export function readLook(element) {
  const style = getComputedStyle(element);
  const look = Object.fromEntries(NAMES.map((name) => [name, style.getPropertyValue(`--${name}`)]));
  return { ...look, font: style.fontFamily, dark: (packed(look.paper) & 255) < 128 };
}

function regionCodes({ regions, regionOf }) {
  const colours = new Uint8Array(256).fill(NO_VALUE);
  colours.set(regions.map(([, , , , , colour]) => colour));
  return regionOf.map((region) => colours[region]);
}

// What kind of dot a row is. The legend can hide the last two by these names.
export function kindOf({ users, degrees, leastDegree }, row) {
  if (row < users) return "user";
  if (degrees[row] >= leastDegree) return "item";
  return degrees[row] ? RARE : UNTRAINED;
}

// Users stay behind the items, unless they alone have values. What is hidden is see-through.
export function rowColours(view, frame) {
  const { look, hidden, caught } = view;
  const { fixed } = view.data;
  const { codes = regionCodes(frame), palette, ofUsers } = view.colouring(frame);
  const { users, small } = fixed;
  const faint = Math.min(0.4, Math.max(0.16, 0.3 * Math.sqrt((codes.length - users) / users)));
  const table = (opacity, withoutValue, hides = true) =>
    Uint32Array.from({ length: 256 }, (_, code) => {
      if (hides && hidden.has(code)) return 0;
      if (code === PLAIN_USER) return withOpacity(packed(look.user), small ? 1 : faint);
      if (code === NO_VALUE) return withOpacity(packed(look.muted), small ? 1 : withoutValue);
      return withOpacity(packed(palette[code] ?? look.muted), small ? 1 : opacity);
    });
  const tail = ofUsers ? table(0, 0.05, false) : table(0.35, 0.2);
  const tables = {
    user: ofUsers ? table(0.9, 0.3) : table(0.35, 0.2),
    item: ofUsers ? table(0, 0.1, false) : table(0.85, 0.5),
  };
  if (hidden.has(PLAIN_USER)) tables.user.fill(0);
  const colours = paintRows(codes, fixed, hidden, (kind) => tables[kind] ?? tail);
  if (!caught) return { colours, usersOnTop: ofUsers };
  const dimmed = colours.map((colour) => colour && withOpacity(colour & 0xffffff, 0.1));
  for (const row of caught.rows) dimmed[row] = colours[row];
  return { colours: dimmed, usersOnTop: ofUsers };
}

// `tableOf` gives a kind of dot's colour for each code.
export function paintRows(codes, fixed, hidden, tableOf) {
  const colours = new Uint32Array(codes.length);
  for (let row = 0; row < codes.length; row++) {
    const kind = kindOf(fixed, row);
    if (!hidden.has(kind)) colours[row] = tableOf(kind)[codes[row]];
  }
  return colours;
}
