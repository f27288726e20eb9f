import { address, el, get, moment, repeat, span } from "./common.js";

const TITLES = { in_view: "Face in view", chewing: "Chewing", head_down: "Head down", weaving: "Weaving", still: "Still" };
const MINUTE = 60_000, HOUR = 60 * MINUTE;

const title = (key) => TITLES[key] ?? key.replace(/^in_zone_/, "Head at ").replace(/^motion_in_/, "Motion at ");
const measures = (rows) => [...new Set([...Object.keys(TITLES), ...rows.flatMap((row) => Object.keys(row).filter((key) => `${key}_observed` in row))])];
const period = (camera, start, end, minutes) => ({ camera, start: start.toISOString(), end: end.toISOString(), minutes });
const sixHourly = (start, end) => {
  const hours = [];
  for (const at = new Date(start); at < end; at.setTime(at.getTime() + HOUR)) if (at.getHours() % 6 === 0) hours.push(new Date(at));
  return hours;
};

// One measure from start to end: grey where it was observed, and coloured where it held.
function lane(label, key, rows, start, end, minutes) {
  const place = (time) => (new Date(time) - start) / (minutes * MINUTE);
  const within = rows.filter((row) => place(row.time) >= 0 && place(row.time) < place(end));
  const area = (column) => within.map((row) => `M${place(row.time)} 1v${-Math.min(1, (row[column] ?? 0) / (60 * minutes))}h1V1z`).join("");
  const [seconds, observed] = [key, `${key}_observed`].map((column) => within.reduce((sum, row) => sum + (row[column] ?? 0), 0));
  return [
    el("div", { class: "line" }, label, el("small", {}, observed ? `${span(seconds)} of ${span(observed)} observed` : "not observed")),
    el("svg", { class: "lane", viewBox: `0 0 ${place(end)} 1`, preserveAspectRatio: "none", role: "img", "aria-label": label },
      el("path", { class: "known", d: area(`${key}_observed`) }),
      el("path", { class: key in TITLES ? key : "zone", d: area(key) }),
      el("path", { class: "rules", d: sixHourly(start, end).map((at) => `M${place(at)} 0v1`).join("") })),
  ];
}

function axis(start, end) {
  return el("div", { class: "axis" }, sixHourly(start, end).map((at) => {
    const share = (at - start) / (end - start);
    const style = { left: `${100 * share}%`, translate: share < 0.08 ? "0" : share > 0.92 ? "-100%" : "-50%" };
    return el("small", { style }, at.toLocaleTimeString([], { hour: "2-digit", minute: "2-digit", hourCycle: "h23" }));
  }));
}

// A heading's worth of lanes, with buttons that page back through time.
function paged(draw, ...controls) {
  const lanes = el("div");
  let back = 0;
  const redraw = async () => {
    const asked = back, drawn = await draw(back);
    if (asked === back) lanes.replaceChildren(...drawn.flat());
  };
  const button = (label, step) => el("button", { onclick: () => ((back = Math.max(0, back + step)), redraw()) }, label);
  repeat(lanes, 30_000, redraw);
  return el("div", { onchange: redraw }, el("div", { class: "controls" }, button("Earlier", 1), button("Later", -1), controls), lanes);
}

export function dayView(camera) {
  return paged(async (back) => {
    const end = new Date(new Date().setMinutes(60, 0, 0) - back * 24 * HOUR), start = new Date(end - 24 * HOUR);
    const rows = await get("history", period(camera, start, end, 5));
    return [
      el("p", {}, el("small", {}, `${moment(start)} to ${moment(end)}`)),
      ...measures(rows).map((key) => lane(title(key), key, rows, start, end, 5)),
      axis(start, end),
      el("a", { href: address("history", { ...period(camera, start, end, 1), format: "csv" }) }, "Download as CSV"),
    ];
  });
}

export function weekView(camera) {
  const choice = el("select", { "aria-label": "Measure" }, Object.entries(TITLES).map(([value, label]) => el("option", { value }, label)));
  choice.value = "chewing";
  return paged(async (back) => {
    // From noon to noon, so that a night is one row.
    const today = new Date(), last = today.getDate() + (today.getHours() >= 12) - 7 * back;
    const noons = [7, 6, 5, 4, 3, 2, 1, 0].map((days) => new Date(today.getFullYear(), today.getMonth(), last - days, 12));
    const rows = await get("history", period(camera, noons[0], noons[7], 15));
    const label = (noon) => noon.toLocaleDateString([], { weekday: "short", day: "numeric", month: "short" });
    return [...noons.slice(1).map((end, day) => lane(label(noons[day]), choice.value, rows, noons[day], end, 15)), axis(noons[6], noons[7])];
  }, choice);
}
