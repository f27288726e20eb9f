import { change, el, get, moment, repeat, stallLink } from "./common.js";

const PAGE = 20;

export function alertList(query = {}) {
  const list = el("div", { class: "grid" });
  let count = PAGE, cards = new Map();
  const older = el("button", { hidden: "", onclick: () => ((count = Math.min(count + PAGE, 1000)), refresh()) }, "Older");

  async function refresh() {
    const alerts = await get("alerts", { ...query, count });
    const keys = alerts.map((alert) => JSON.stringify(alert));
    older.hidden = alerts.filter((alert) => alert.end).length < count;
    // Cards are kept while they are unchanged, or a clip would stop playing.
    if (list.firstChild && keys.join() === [...cards.keys()].join()) return;
    cards = new Map(keys.map((key, index) => [key, cards.get(key) ?? card(alerts[index], refresh)]));
    list.replaceChildren(...(alerts.length ? cards.values() : [el("p", {}, "No alerts.")]));
  }
  repeat(list, 3000, refresh);
  return el("div", {}, list, el("div", { class: "controls" }, older));
}

function card(alert, refresh) {
  const acknowledge = async () => (await change(`alerts/${alert.id}/acknowledge`)) && refresh();
  return el("div", { class: alert.acknowledged ? "alert" : "alert unseen" },
    el("div", { class: "line" }, el("a", { href: stallLink(alert.camera) }, el("b", {}, alert.camera)), !alert.end && el("span", { class: "bad" }, "going on")),
    el("p", {}, alert.message),
    el("small", {}, moment(alert.start) + (alert.end ? ` to ${moment(alert.end)}` : "")),
    alert.clip
      ? el("video", { src: alert.clip, poster: alert.snapshot, controls: "", playsinline: "", preload: "none" })
      : alert.snapshot && el("img", { src: alert.snapshot, alt: "When the alert began" }),
    el("p", {}, alert.acknowledged ? el("small", {}, `Acknowledged ${moment(alert.acknowledged)}`) : el("button", { onclick: acknowledge }, "Acknowledge")));
}
