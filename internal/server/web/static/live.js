// Keeps a page up to date, and handles the copy buttons. Everything else works without a script.

/** @type {Map<string, string>} What the server last sent for each live part, by id. */
const sent = new Map();
let updatedAt = new Date();

/**
 * @param {Document} page
 * @returns {HTMLElement[]}
 */
function liveParts(page) {
  return /** @type {HTMLElement[]} */ ([...page.querySelectorAll("[data-live]")]);
}

/**
 * @param {HTMLElement} part
 * @returns {boolean} Whether someone is selecting text in the part.
 */
function isInUse(part) {
  const selection = getSelection();
  return selection !== null && !selection.isCollapsed && part.contains(selection.anchorNode);
}

/**
 * Replaces a part, keeping what was unfolded and what had the focus.
 * @param {HTMLElement} part
 * @param {HTMLElement} next
 */
function replace(part, next) {
  const focusable = "a, button, input, select, summary, [tabindex]";
  const focused = document.activeElement;
  const focusIndex = focused ? [...part.querySelectorAll(focusable)].indexOf(focused) : -1;
  const unfolded = [...part.querySelectorAll("details[open]")].map((details) => details.id);

  part.replaceChildren(...next.childNodes);
  for (const id of unfolded) {
    document.getElementById(id)?.setAttribute("open", "");
  }

  if (focusIndex < 0) {
    return;
  }
  const toFocus = document.getElementById(focused?.id ?? "") ?? part.querySelectorAll(focusable)[focusIndex];
  if (toFocus instanceof HTMLElement) {
    toFocus.focus({ preventScroll: true });
  }
}

/** @returns {Promise<Document>} The page as the server now renders it. */
async function refresh() {
  const response = await fetch(location.href, { signal: AbortSignal.timeout(15000) });
  if (response.status >= 500) {
    throw new Error(response.statusText);
  }

  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const parts = liveParts(page);
  if (parts.map((part) => part.id).join() !== [...sent.keys()].join()) {
    // The server sent a different page, as when a login has expired.
    location.reload();
    return page;
  }

  for (const next of parts) {
    const part = document.getElementById(next.id);
    if (part && sent.get(next.id) !== next.innerHTML && !isInUse(part)) {
      sent.set(next.id, next.innerHTML);
      replace(part, next);
    }
  }
  document.title = page.title;
  updatedAt = new Date();
  return page;
}

/** @param {Document} page The page that says how long to wait. */
function schedule(page) {
  const seconds = Number(page.querySelector("main")?.dataset.refresh);
  const offline = document.getElementById("offline");
  if (!seconds || !offline) {
    return;
  }

  const update = async () => {
    if (document.hidden) {
      document.addEventListener("visibilitychange", update, { once: true });
      return;
    }
    const next = await refresh().catch(() => null);
    offline.hidden = next !== null;
    const time = updatedAt.toLocaleTimeString();
    offline.textContent = next ? "" : `contractd or its store is not answering. This page is as it was at ${time}.`;
    schedule(next ?? page);
  };
  setTimeout(update, seconds * 1000);
}

/** @param {HTMLElement} button */
async function copy(button) {
  const code = button.closest("figure")?.querySelector("code");
  if (!code) {
    return;
  }
  try {
    await navigator.clipboard.writeText(code.textContent ?? "");
    button.textContent = "Copied";
  } catch {
    // Browsers have no clipboard for a page on plain HTTP, except on loopback.
    getSelection()?.selectAllChildren(code);
    button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
  }
  setTimeout(() => {
    button.textContent = "Copy";
  }, 2000);
}

document.addEventListener("click", ({ target }) => {
  if (target instanceof HTMLElement && target.matches("button.copy")) {
    copy(target);
  }
});

for (const part of liveParts(document)) {
  sent.set(part.id, part.innerHTML);
}
schedule(document);
