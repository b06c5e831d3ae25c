// A colour for each row, as 32 bits in the order of a canvas's pixels: red lowest, opacity highest.

export const PLAIN_USER = 254;
export const NO_VALUE = 255;
const NAMES = ["ink", "paper", "muted", "user", "accent", "good", "tag"];

export const packed = (hex) =>
  [1, 3, 5].reduce(
    (sum, at) => sum | (Number.parseInt(hex.slice(at, at + 2), 16) << (4 * at - 4)),
    0,
  );

export const withOpacity = (colour, opacity) => colour | (Math.round(255 * opacity) << 24);

// The theme's colours, as #rrggbb.
export function readLook(element) {
  const probe = element.appendChild(document.createElement("i"));
  const look = { font: getComputedStyle(element).fontFamily };
  for (const name of NAMES) {
    probe.style.color = `var(--${name})`;
    const channels = getComputedStyle(probe).color.match(/\d+/g).slice(0, 3);
    look[name] =
      `#${channels.map((value) => Number(value).toString(16).padStart(2, "0")).join("")}`;
  }
  probe.remove();
  return { ...look, dark: (packed(look.paper) & 255) < 128 };
}

export function regionCodes({ regions, regionOf }) {
  const colours = new Uint8Array(256).fill(NO_VALUE);
  colours.set(regions.map(([, , , , , colour]) => colour));
  return regionOf.map((region) => colours[region]);
}

// Users stay behind the items, unless they alone have values. A hidden code is see-through.
export function rowColours({ codes, palette, ofUsers }, { users, small }, look, hidden) {
  const faint = Math.min(0.4, Math.max(0.16, 0.3 * Math.sqrt((codes.length - users) / users)));
  const table = (opacity, without) =>
    Uint32Array.from({ length: 256 }, (_, code) => {
      if (hidden.has(code)) return 0;
      if (code === PLAIN_USER) return withOpacity(packed(look.user), small ? 1 : faint);
      if (code === NO_VALUE) return withOpacity(packed(look.muted), small ? 1 : without);
      return withOpacity(packed(palette[code] ?? look.muted), small ? 1 : opacity);
    });
  const [forUsers, forItems] = [table(ofUsers ? 0.9 : 0.45, 0.2), table(0.9, ofUsers ? 0.15 : 0.5)];
  if (hidden.has(PLAIN_USER)) forUsers.fill(0);
  const colours = new Uint32Array(codes.length);
  for (let row = 0; row < codes.length; row++) {
    colours[row] = (row < users ? forUsers : forItems)[codes[row]];
  }
  return { colours, usersOnTop: ofUsers };
}
