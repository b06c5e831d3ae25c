// A scene is one frame's places and region names, in units of the map's radius. Two can be blended.

export const UNIT = 10_000;
const SAME_ISLAND = 0.3; // a name that passes further fades in there, and does not fly across
const scenes = new WeakMap();

// A region whose second line changes is still the same one, and does not blink.
const heading = ({ name }) => name.split(" · ")[0];
const apart = (one, other) => Math.hypot(one.x - other.x, one.y - other.y);

export function sceneOf(frame) {
  if (!scenes.has(frame)) {
    const size = frame.size ?? 1;
    const points = new Float32Array(frame.points.length + 2); // the last is the changed subject
    const bounds = [Infinity, Infinity, -Infinity, -Infinity]; // of the map at its full size
    for (let at = 0; at < frame.points.length; at++) {
      const value = frame.points[at] / UNIT;
      points[at] = value * size;
      if (value < bounds[at & 1]) bounds[at & 1] = value;
      if (value > bounds[2 + (at & 1)]) bounds[2 + (at & 1)] = value;
    }
    points.set(
      (frame.subject ?? [Number.NaN, 0]).map((value) => value * size),
      frame.points.length,
    );
    const named = (regions) =>
      regions
        .filter(([name]) => name && frame.named)
        .map(([name, x, y, height, weight]) => {
          return { name, weight, x: x * size, y: y * size, height: height * size, opacity: 1 };
        });
    const limited = bounds.map((value) => Math.max(-1.1, Math.min(1.1, value)));
    const [regions, places] = [named(frame.regions), named(frame.places)];
    scenes.set(frame, { points, size, bounds: limited, regions, places });
  }
  return scenes.get(frame);
}

export function blend(from, to, share) {
  if (share >= 1 || from === to) return to;
  if (share <= 0) return from;
  const between = (a, b) => a + (b - a) * share;
  const points = new Float32Array(to.points.length);
  const [starts, ends] = [from.points, to.points];
  for (let at = 0; at < ends.length; at++)
    points[at] = starts[at] + (ends[at] - starts[at]) * share;
  if (Number.isNaN(starts.at(-2))) points.set(ends.subarray(-2), ends.length - 2);
  const leaving = new Set(from.regions);
  const regions = to.regions.map((region) => {
    const [was] = [...leaving]
      .filter((each) => heading(each) === heading(region) && apart(each, region) < SAME_ISLAND)
      .sort((a, b) => apart(a, region) - apart(b, region));
    if (!was) return { ...region, opacity: Math.max(0, 2 * share - 1) };
    leaving.delete(was);
    const moving = ["x", "y", "height", "opacity"].map((key) => [
      key,
      between(was[key], region[key]),
    ]);
    return { ...region, ...Object.fromEntries(moving) };
  });
  for (const was of leaving) regions.push({ ...was, opacity: was.opacity - 2 * share });
  return {
    points,
    size: between(from.size, to.size),
    bounds: to.bounds.map((value, side) => between(from.bounds[side], value)),
    regions: regions.filter(({ opacity }) => opacity > 0).sort((a, b) => b.weight - a.weight),
    places: [],
  };
}

export const boundsOfAll = (all) =>
  [0, 1, 2, 3].map((side) =>
    Math[side < 2 ? "min" : "max"](...all.map(({ bounds }) => bounds[side])),
  );
