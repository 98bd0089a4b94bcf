// The daemon renders and escapes every part. This script only asks for them again.
"use strict";

const part = (id) => document.getElementById(id);
const version = () => document.querySelector("header").dataset.version;
const form = document.querySelector("form");
const MODEL_EVERY_MS = 10000; // Lists that change any faster cannot be read.

async function ask(path, options) {
  try {
    const response = await fetch(path, { ...options, signal: AbortSignal.timeout(30000) });
    part("unreachable").hidden = response.ok;
    return response.ok ? await response.text() : null;
  } catch {
    part("unreachable").hidden = false;
    return null;
  }
}

async function renew(id) {
  const html = await ask(id);
  // Replacing a part would undo a selection that someone is about to copy.
  const selection = getSelection();
  if (html === null || (!selection.isCollapsed && part(id).contains(selection.anchorNode))) {
    return false;
  }
  part(id).innerHTML = html;
  return true;
}

let shown = { version: version(), at: Date.now() };

async function follow() {
  if (!document.hidden && (await renew("health"))) {
    const due = !shown.version || Date.now() - shown.at > MODEL_EVERY_MS;
    if (due && version() !== shown.version && (await renew("model"))) {
      shown = { version: version(), at: Date.now() };
    }
  }
  setTimeout(follow, 2000);
}
setTimeout(follow, 2000);

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const body = new URLSearchParams(new FormData(form));
  const html = await ask("try", { method: "POST", body });
  if (html === null) return;
  const wasOpen = part("trial").querySelector("details")?.open;
  part("trial").innerHTML = html;
  if (wasOpen) part("trial").querySelector("details")?.setAttribute("open", "");
});
