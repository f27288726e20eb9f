// Every string becomes a text node, so a name can never be markup.
const SVG = new Set(["svg", "path", "polygon", "text"]);

export function el(tag, attributes = {}, ...children) {
  const node = SVG.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(node.style, value);
    else if (value !== null) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}

export const address = (path, query = {}) => `api/${path}?${new URLSearchParams(query)}`;
export const stallLink = (camera) => `#${new URLSearchParams({ camera })}`;

export async function ask(path, query, method = "GET", body = undefined) {
  // From the origin, since a browser refuses to fetch relative to an address with a login in it.
  const response = await fetch(new URL(address(path, query), location.origin + location.pathname), {
    method,
    headers: body && { "Content-Type": "application/json" },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(10_000),
  });
  if (!response.ok) {
    const { detail } = await response.json().catch(() => ({}));
    throw new Error(typeof detail === "string" ? detail : `The monitor answered ${response.status}.`);
  }
  return response;
}

export const get = async (path, query) => (await ask(path, query)).json();

export async function change(path, query, method = "POST", body = undefined) {
  try {
    await ask(path, query, method, body);
    return true;
  } catch (error) {
    alert(`Not saved: ${error.message}`);
    return false;
  }
}

// Runs `work` now and after each pause, until `node` has left the page.
export async function repeat(node, pause, work) {
  do {
    if (!document.hidden) await work().catch(() => {});
    await new Promise((resume) => setTimeout(resume, pause));
  } while (node.isConnected);
}

export const moment = (time) =>
  new Date(time).toLocaleString([], { weekday: "short", day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" });

export function span(seconds) {
  const minutes = Math.round(seconds / 60);
  if (seconds < 60) return `${Math.round(seconds)} s`;
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}
