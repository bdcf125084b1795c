// Pages are complete without this script. It keeps them live, and adds keys and tooltips.
"use strict";

const root = document.documentElement;
/** The secret folder that every address lies in, with its last slash. */
const home = new URL("..", document.currentScript.src).pathname;
const one = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

/** Handles an event on any element that matches, now or after a live update. */
function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}

// Live updates

let events;
let drawing = false;
/** The version that the server last announced, until the page shows it. */
let due;
/** Each live region as the server last sent it, to tell whether it has changed. */
const sent = new Map();

function connect() {
  events?.close();
  // A browser allows one server few connections, so a tab in the background gives its own up.
  if (document.hidden) return;
  events = new EventSource(`${home}events`);
  events.onopen = () => showConnection(true);
  events.onmessage = ({ data }) => announce(data);
  events.onerror = () => {
    showConnection(false);
    // Only a refusal closes it for good: this browser was revoked.
    if (events.readyState === EventSource.CLOSED) announce("refused");
  };
}

function showConnection(isLive) {
  one("#connection").textContent = isLive ? "Live" : "Offline";
  one("#connection").classList.toggle("lost", !isLive);
}

function announce(version) {
  due = version === document.body.dataset.version ? undefined : version;
  redraw();
}

async function redraw() {
  if (!due || drawing) return;
  drawing = true;
  due = undefined;
  try {
    const response = await fetch(location.pathname + location.search);
    if (response.status === 401) return location.replace(home);
    const next = new DOMParser().parseFromString(await response.text(), "text/html");
    // The answer to a form has an address that cannot be fetched again.
    if (!next.getElementById("main")) return;
    const isDrawn = all("[data-live]").map((region) => replace(region, next.getElementById(region.id)));
    document.title = next.title;
    document.body.dataset.version = isDrawn.every(Boolean) ? next.body.dataset.version : "behind";
  } catch {
    showConnection(false);
  } finally {
    drawing = false;
  }
  redraw();
}

/** Says whether the region is now up to date. It keeps what the reader has opened or focused. */
function replace(region, next) {
  if (!next || sent.get(region.id) === next.innerHTML) return true;
  if (isInUse(region)) return false;
  sent.set(region.id, next.innerHTML);
  const twin = (element) => element.id && one(`#${CSS.escape(element.id)}`, next);
  for (const details of all("details", region)) twin(details)?.toggleAttribute("open", details.open);
  const focusable = "a, button, input, select, summary";
  const focused = region.contains(document.activeElement) && document.activeElement;
  const place = all(focusable, region).indexOf(focused);
  for (const kept of all("[data-keep]", region)) twin(kept)?.replaceWith(kept);
  region.replaceChildren(...next.childNodes);
  if (focused) {
    const candidates = all(focusable, region);
    const href = focused.getAttribute("href");
    const same = href && candidates.find((other) => other.getAttribute("href") === href);
    (same || candidates[place])?.focus({ preventScroll: true });
  }
  return true;
}

/** Whether replacing it would take away something that was typed, selected or being chosen. */
function isInUse(region) {
  const selection = getSelection();
  return (
    all("input, textarea", region).some((field) => field.value !== field.defaultValue) ||
    (region.contains(document.activeElement) && document.activeElement.matches("select, textarea")) ||
    (!selection.isCollapsed && region.contains(selection.anchorNode))
  );
}

function catchUp() {
  if (document.body.dataset.version === "behind") announce("newer");
}

// Presence

const isReport = home.startsWith(location.pathname);

function tell(sign) {
  const body = new URLSearchParams({ sign });
  return fetch(`${home}presence`, { method: "POST", body, keepalive: true }).catch(() => {});
}

/** Only a tab that is in front counts as the user being here. */
function beat() {
  if (!document.hidden) tell(isReport ? "opened" : "seen");
}

/** Leaving the report is told by the next page, since a page cannot tell leaving from reloading. */
function arrive() {
  if (!isReport && sessionStorage.getItem("was-on-report")) {
    clear("menu", ".count", "left");
  }
  sessionStorage.setItem("was-on-report", isReport ? "yes" : "");
}

/** Removes something at once, and then lets the server have the last word on it. */
async function clear(region, selector, sign) {
  one(`#${region} ${selector}`)?.remove();
  await tell(sign);
  sent.delete(region);
  announce("newer");
}

on("click", "#dismiss", () => clear("news", ".banner", "dismissed"));

// Charts

function showTooltip(column) {
  const tooltip = one("#tooltip");
  tooltip.textContent = column.getAttribute("aria-label");
  tooltip.hidden = false;
  const { left, right, top } = one(".slot", column).getBoundingClientRect();
  const fitsRight = right + tooltip.offsetWidth + 16 < root.clientWidth;
  tooltip.style.left = `${fitsRight ? right + 8 : Math.max(8, left - tooltip.offsetWidth - 8)}px`;
  tooltip.style.top = `${Math.max(8, top)}px`;
}

const hideTooltip = () => one("#tooltip")?.setAttribute("hidden", "");

on("pointerover", ".column", showTooltip);
on("focusin", ".column", showTooltip);
on("focusout", ".column", hideTooltip);
on("pointerout", ".column", (_, { pointerType }) => pointerType === "mouse" && hideTooltip());
addEventListener("scroll", hideTooltip, { passive: true });

// A finger cannot hover, so its first tap reads a column and only its second follows the link.
let tapped;
on("pointerdown", ".column", (column, { pointerType }) => {
  column.toggleAttribute("data-peek", pointerType === "touch" && tapped !== column);
  tapped = column;
});
on("click", ".column[data-peek]", (_, event) => event.preventDefault());

// Keys

function move(elements, step) {
  const current = elements.indexOf(document.activeElement);
  const next = current < 0 ? 0 : Math.min(Math.max(current + step, 0), elements.length - 1);
  elements[next]?.focus();
}

const moveThroughRows = (step) => move(all("[data-row]").filter((row) => row.checkVisibility()), step);

const keys = {
  "/": () => (one("#search") ? one("#search").select() : location.assign(`${home}history#search`)),
  "?": () => one("#keys").togglePopover(),
  j: () => moveThroughRows(1),
  k: () => moveThroughRows(-1),
};

let lastKey;
document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (target.matches("input, select, textarea")) {
    if (key === "Escape") target.blur();
    return;
  }
  const step = target.matches(".column") && { ArrowLeft: -1, ArrowRight: 1 }[key];
  const section = lastKey === "g" && all("[data-key]").find((link) => link.dataset.key === key);
  lastKey = key;
  if (step) move(all(".column", target.parentNode), step);
  else if (section) section.click();
  else if (Object.hasOwn(keys, key)) keys[key]();
  else return;
  event.preventDefault();
});

// Buttons

on("change", "[data-submit]", (select) => select.form.requestSubmit());
on("click", "[data-back]", () => history.back());
on("click", 'a[href="#caveats"]', () => one("#caveats").toggleAttribute("open", true));

on("click", "[data-copy]", async (button) => {
  await navigator.clipboard.writeText(button.dataset.copy);
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = "Copy"), 1500);
});

// Choosing what the system has anyway goes back to following the system.
root.dataset.theme = localStorage.getItem("theme") ?? "system";
on("click", "#theme", () => {
  const other = matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
  root.dataset.theme = root.dataset.theme === other ? "system" : other;
  localStorage.setItem("theme", root.dataset.theme);
});

document.addEventListener("DOMContentLoaded", () => {
  for (const region of all("[data-live]")) sent.set(region.id, region.innerHTML);
  for (const kept of all("[data-keep]")) setTimeout(() => kept.remove(), kept.dataset.keep * 60_000);
  // Also after the back button, which may bring a page back without loading it.
  for (const step of [arrive, beat, connect]) addEventListener("pageshow", step);
  for (const step of [beat, connect]) document.addEventListener("visibilitychange", step);
  setInterval(beat, document.body.dataset.beat);
  document.addEventListener("focusout", () => setTimeout(catchUp));
  document.addEventListener("selectionchange", () => getSelection().isCollapsed && catchUp());
});
