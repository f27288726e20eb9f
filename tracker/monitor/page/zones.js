import { change, el, get } from "./common.js";

// Outlines on a live view, and the controls to drag new ones. `size` gives the frame's, or null.
export function zoneEditor(camera, view, size) {
  const overlay = el("svg", { preserveAspectRatio: "none" });
  const list = el("div"), hint = el("small");
  const name = el("input", { placeholder: "feeder", maxlength: 40, size: 10, "aria-label": "Zone's name" });
  let regions, kind, anchor, draft;
  view.append(overlay);

  function outline(numbers, label) {
    const [x1, y1, x2, y2] = numbers;
    const corners = numbers.length === 4 ? [x1, y1, x2, y1, x2, y2, x1, y2] : numbers;
    const [left, top] = [0, 1].map((axis) => Math.min(...corners.filter((_, index) => index % 2 === axis)) + 4);
    return [
      el("polygon", { points: corners.join(" "), class: label === null ? "ignored" : "" }),
      el("text", { x: left, y: top, "font-size": size()[0] / 28 }, label),
    ];
  }

  function paint() {
    if (!size() || !regions) return;
    overlay.setAttribute("viewBox", `0 0 ${size().join(" ")}`);
    const saved = Object.values(regions).flatMap(({ zones, ignore }) => [
      ...Object.entries(zones).map(([label, numbers]) => outline(numbers, label)),
      ...ignore.map((numbers) => outline(numbers, null)),
    ]);
    overlay.replaceChildren(...saved.flat(), ...(draft ? outline(draft, "") : []));
  }

  async function load() {
    regions = await get("zones", { camera });
    const { zones, ignore } = regions.drawn;
    const row = (label, rest) => el("p", { class: "line" }, label, el("button", { onclick: () => save(rest) }, "Remove"));
    list.replaceChildren(
      ...Object.keys(zones).map((label) => row(label, { zones: Object.fromEntries(Object.entries(zones).filter(([other]) => other !== label)) })),
      ...ignore.map((numbers, index) => row(`Ignored region ${index + 1}`, { ignore: ignore.filter((other) => other !== numbers) })),
    );
    paint();
  }

  async function save(changed) {
    await change("zones", { camera }, "PUT", { ...regions.drawn, ...changed });
    await load();
  }

  function begin(wanted) {
    kind = size() && (wanted === "ignore" || name.value.trim()) ? wanted : null;
    hint.textContent = kind ? "Now drag a box on the picture." : size() ? "Name the zone first." : "There is no picture yet.";
    view.classList.toggle("drawing", Boolean(kind));
    if (kind) view.scrollIntoView({ block: "center" });
  }

  function pixel(event) {
    const { left, top, width, height } = view.getBoundingClientRect();
    const shares = [(event.clientX - left) / width, (event.clientY - top) / height];
    return shares.map((share, axis) => Math.round(Math.min(1, Math.max(0, share)) * size()[axis]));
  }

  view.addEventListener("pointerdown", (event) => {
    if (!kind) return;
    view.setPointerCapture(event.pointerId);
    anchor = pixel(event);
  });
  view.addEventListener("pointermove", (event) => {
    if (!anchor) return;
    draft = [...anchor, ...pixel(event)];
    paint();
  });
  view.addEventListener("pointerup", () => {
    const box = draft, { zones, ignore } = regions.drawn;
    anchor = draft = null;
    if (!box) return;
    save(kind === "ignore" ? { ignore: [...ignore, box] } : { zones: { ...zones, [name.value.trim()]: box } });
    kind = name.value = hint.textContent = "";
    view.classList.remove("drawing");
  });

  load();
  const controls = el("div", { class: "controls" }, name,
    el("button", { onclick: () => begin("zone") }, "Draw a zone"),
    el("button", { onclick: () => begin("ignore") }, "Ignore a region"));
  return { node: el("div", {}, list, controls, hint), paint };
}
