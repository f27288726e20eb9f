import { ask, el, moment, repeat } from "./common.js";

// A camera's picture and a line on its state. Single pictures are fetched, since a browser would
// allow only six streams.
export function liveView(name, pause) {
  const image = el("img", { alt: name });
  const view = el("div", { class: "view" }, image);
  const state = el("small");
  let online = false;
  const refresh = async () => {
    const { top, bottom } = view.getBoundingClientRect();
    if (image.src && (!online || bottom < 0 || top > innerHeight)) return;
    if (!view.style.aspectRatio) return;
    const last = image.src;
    image.src = URL.createObjectURL(await (await ask("picture", { camera: name })).blob());
    URL.revokeObjectURL(last);
  };
  setTimeout(() => repeat(view, pause, refresh));

  function show(camera) {
    online = camera?.state === "online";
    view.classList.toggle("stale", !online);
    if (camera?.size) view.style.aspectRatio = camera.size.join(" / ");
    state.className = online && camera.picture === "clear" ? "" : "bad";
    state.textContent = camera ? words(camera) : "unknown";
  }
  return { view, state, show };
}

function words(camera) {
  const parts = [camera.state === "online" ? `${Math.round(camera.fps)} frames/s` : camera.state];
  if (camera.error) parts.push(camera.error);
  if (camera.picture === "clear") parts.unshift(camera.faces ? "in view" : "no face in view");
  else if (camera.picture) parts.unshift(`${camera.picture} picture`);
  parts.unshift(...["chewing", "weaving"].filter((state) => camera[state]));
  if (camera.snoozed_until) parts.push(`snoozed until ${moment(camera.snoozed_until)}`);
  return parts.join(" · ");
}
