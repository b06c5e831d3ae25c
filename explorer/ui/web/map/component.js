// The map, as the app and the offline page mount it.

import { MapView } from "./view.js";

export const styles = [new URL("map.css", import.meta.url)];

export default (host) => new MapView(host);
