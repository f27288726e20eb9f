import { alertList } from "./alerts.js";
import { change, el, get, moment, repeat, stallLink } from "./common.js";
import { dayView, weekView } from "./history.js";
import { liveView } from "./live.js";
import { zoneEditor } from "./zones.js";

const main = document.querySelector("main");
const SNOOZES = { "1 hour": 60, "8 hours": 480, "1 day": 1440, "1 week": 10080 };
let cameras = [], unseen = [], update = () => {};

const named = (name) => cameras.find((camera) => camera.name === name);

function overview() {
  const grid = el("div", { class: "grid" }), cards = new Map();
  update = () => {
    for (const { name } of cameras.filter((camera) => !cards.has(camera.name))) {
      const live = liveView(name, 1000), alerts = el("div", { class: "bad" });
      cards.set(name, { live, alerts });
      grid.append(el("a", { class: "card", href: stallLink(name) }, live.view, el("div", { class: "line" }, el("b", {}, name), live.state), alerts));
    }
    for (const [name, { live, alerts }] of cards) {
      live.show(named(name));
      alerts.textContent = unseen.filter((alert) => alert.camera === name && !alert.end).map((alert) => alert.message).join(". ");
    }
  };
  return grid;
}

function stall(camera) {
  const live = liveView(camera, 150), baseline = el("small");
  const zones = zoneEditor(camera, live.view, () => named(camera)?.size);
  const snooze = (label, minutes) => el("button", { onclick: () => change("snooze", { camera, minutes }) }, label);
  const wake = snooze("End the snooze", 0);
  const reset = () => confirm("Forget this stall's usual nights? Its history stays.") && change("reset-baseline", { camera });
  update = () => {
    const from = named(camera)?.baseline_from;
    live.show(named(camera));
    zones.paint();
    wake.hidden = !named(camera)?.snoozed_until;
    baseline.textContent = `A night is compared with the 14 before it${from ? `, since ${moment(from)}` : ""}. It takes 7 to begin.`;
  };
  return el("div", { class: "narrow" },
    el("h1", {}, camera), live.view, live.state,
    el("h2", {}, "Day"), el("small", {}, "Colour is a bout, grey is observed without one, and blank is unknown."), dayView(camera),
    el("h2", {}, "Week, from noon to noon"), weekView(camera),
    el("h2", {}, "Snooze its alerts"), el("div", { class: "controls" }, Object.entries(SNOOZES).map((each) => snooze(...each)), wake),
    el("h2", {}, "A new animal in this stall"), baseline, el("div", { class: "controls" }, el("button", { onclick: reset }, "Reset the baseline")),
    el("h2", {}, "Zones"), zones.node,
    el("h2", {}, "Alerts"), alertList({ camera }));
}

function route() {
  const place = new URLSearchParams(location.hash.slice(1));
  update = () => {};
  main.replaceChildren(place.has("camera") ? stall(place.get("camera")) : place.has("alerts") ? alertList() : overview());
  update();
}

async function poll() {
  let problems;
  try {
    let alerts;
    [cameras, alerts, problems] = await Promise.all([get("cameras"), get("alerts"), get("problems")]);
    unseen = alerts.filter((alert) => !alert.acknowledged);
  } catch {
    [cameras, problems] = [[], ["the monitor does not answer, so nothing here is current"]];
  }
  Object.assign(document.querySelector("#badge"), { hidden: !unseen.length, textContent: unseen.length });
  Object.assign(document.querySelector("#problems"), { hidden: !problems.length, textContent: `Warning: ${problems.join("; ")}.` });
  update();
}

addEventListener("hashchange", route);
route();
repeat(main, 1500, poll);
