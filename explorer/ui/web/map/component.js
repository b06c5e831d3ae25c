// The map, as the app mounts it.

import { MapView } from "./view.js";

export const styles = [new URL("map.css", import.meta.url)];

export default (host) => new MapView(host);
