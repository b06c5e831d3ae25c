"""A shop whose customers have ids that cannot turn up by chance, and ways to look inside a page."""

import json
import re
from base64 import b64decode

import numpy as np
import pandas as pd

import explorer

MARKUP = "</script><img src=x onerror=alert(1)>"
FORMULA = "=1+1"
SECRET = "customer-secret"
RARE = "Rare thing"


def shop():
    """Four tastes of 40 customers and 20 items. Each customer has a rare item, and a friend."""
    random = np.random.default_rng(0)
    ids = [f"{SECRET}-{user:03}" for user in range(160)]
    chances = np.where(np.arange(80) % 4 == np.arange(160)[:, None] % 4, 0.6, 0.03)
    users, items = np.nonzero(random.random(chances.shape) < chances)
    users, items = np.r_[users, :160], np.r_[items, 80 + np.arange(160) // 4]
    titles = [MARKUP, FORMULA, *(f"Book {n}" for n in range(2, 80))]
    titles += [f"{RARE} {n}" for n in range(40)]
    return explorer.load(
        pd.DataFrame({"user": [ids[user] for user in users], "item": [f"i{n}" for n in items]}),
        pd.DataFrame({"item": [f"i{n}" for n in range(120)], "title": titles}),
        user_links=pd.DataFrame({"user": ids[4:], "friend": ids[:-4]}),
    ).graph


def packed(html):
    return b64decode(re.search(r'id="data">([^<]*)<', html)[1])


def everything(html):
    """The page's text and its packed data, as one string."""
    return html + packed(html).decode("latin-1")


def data_of(html):
    raw = packed(html)
    end = 4 + int.from_bytes(raw[:4], "little")

    def array(value):
        if "$array" not in value:
            return value
        return np.frombuffer(raw, value["$array"], value["length"], end + value["offset"])

    return json.loads(raw[4:end], object_hook=array)


# For any browser: picks the items with these ids, and returns the lists and the last pick's time.
PICK = """(ids) => {
  const input = document.querySelector("#basket input");
  document.querySelector("#basket .quiet").click();
  let began;
  for (const id of ids) {
    input.value = id;
    input.dispatchEvent(new Event("input"));
    began = performance.now();
    document.querySelector("#basket .map-found button").click();
  }
  document.querySelector(".map").map.paint();
  const titles = [...document.querySelectorAll(".top-row .title")].map((row) => row.innerText);
  return { titles, milliseconds: performance.now() - began };
}"""
