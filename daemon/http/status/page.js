// The daemon renders and escapes every part. This script only asks for them again.
"use strict";

const byId = (id) => document.getElementById(id);
const version = () => document.querySelector("header").dataset.version;
const form = document.querySelector("form");
const FIGURES_EVERY_MS = 1000;
const MODEL_EVERY_MS = 10000; // Lists that change any faster cannot be read.
const PATIENCE_MS = { health: 4000, other: 30000 };
const asked = {}; // The latest request for each part, so that a slow answer cannot replace a newer.

// Changes only what differs, so a selection, a scroll position or an open panel stays.
function patch(old, fresh) {
  const [olds, news] = [[...old.childNodes], [...fresh.childNodes]];
  olds.slice(news.length).forEach((node) => node.remove());
  news.forEach((node, i) => {
    const was = olds[i];
    if (!was) return old.append(node);
    if (was.isEqualNode(node)) return;
    if (was.nodeName !== node.nodeName || !node.attributes) return was.replaceWith(node);
    for (const { name } of [...was.attributes]) {
      if (name !== "open" && !node.hasAttribute(name)) was.removeAttribute(name);
    }
    for (const { name, value } of node.attributes) was.setAttribute(name, value);
    patch(was, node);
  });
}

// Says whether the daemon answered.
async function renew(id) {
  // One character past the limit is enough to be told the limit.
  const typed = [...(byId(`${id}-text`)?.value ?? "")].slice(0, Number(form.dataset.longest) + 1);
  const body = new URLSearchParams({ text: typed.join("") });
  const signal = (asked[id] = AbortSignal.timeout(PATIENCE_MS[id] ?? PATIENCE_MS.other));
  const fresh = document.createElement("template");
  try {
    const response = await fetch(id, { method: "POST", body, signal });
    if (!response.ok) return false;
    fresh.innerHTML = await response.text();
  } catch {
    return false;
  }
  if (asked[id] === signal) patch(byId(id), fresh.content);
  return true;
}

let shown = { version: version(), at: Date.now() };

async function follow() {
  if (!document.hidden) {
    const answered = (byId("unreachable").hidden = await renew("health"));
    const due = !shown.version || Date.now() - shown.at > MODEL_EVERY_MS;
    if (answered && due && version() !== shown.version) {
      shown = { version: version(), at: Date.now() };
      document.querySelectorAll(".part").forEach(async ({ id }) => {
        if (!(await renew(id))) shown.version = "";
      });
    }
  }
  setTimeout(follow, FIGURES_EVERY_MS);
}
setTimeout(follow, FIGURES_EVERY_MS);

async function answer(id) {
  if (await renew(id)) return;
  byId(id).innerHTML = '<p class="warn">The daemon did not answer.</p>';
  shown.version = "";
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  answer("try");
});
for (const id of ["classes", "stopped"]) {
  byId(`${id}-text`).addEventListener("input", () => answer(id));
}
byId("classes").addEventListener("click", ({ target }) => {
  if (!target.matches("button")) return;
  byId("classes-text").value = target.value;
  answer("classes");
});
