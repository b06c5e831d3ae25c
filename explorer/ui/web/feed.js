// Follows a feed of ui/feeds.py, for all the hosts that share its address.

import { unpack } from "./packed.js";

const NO_ANSWER = { news: {}, seconds: 1 };

const followers = new Map();
const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export function follow(address, host) {
  const isNew = !followers.has(address);
  followers.set(address, (followers.get(address) ?? new Set()).add(host));
  if (isNew) poll(address).finally(() => followers.delete(address));
}

async function poll(address) {
  const hosts = () =>
    [...followers.get(address)].filter((host) => host.call && host.about.feed === address);
  while (hosts().length) {
    const began = performance.now();
    const answer = await fetch(new URL(address, document.baseURI))
      .then((response) => (response.ok ? response.arrayBuffer() : null))
      .catch(() => null);
    const { news, seconds } = answer ? unpack(new Uint8Array(answer)) : NO_ANSWER;
    if (news) await Promise.all(hosts().map((host) => host.feed(news[host.about.key])));
    else hosts()[0]?.send({ rerun: true });
    await sleep(began + 1000 * (news ? seconds : NO_ANSWER.seconds) - performance.now());
    await new Promise(requestAnimationFrame); // a tab that is hidden or behind asks for nothing
  }
}
