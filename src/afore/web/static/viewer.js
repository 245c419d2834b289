// Every page works without this file. It adds the theme, live search, keys and answers in place.
"use strict";

const root = document.documentElement;
const one = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const parse = (html) => new DOMParser().parseFromString(html, "text/html");
const TYPING_PAUSE = 140;
const TOAST_TIME = 7000;

// This runs before the page is drawn, so the other theme never flashes.
root.classList.add("scripted");
if (localStorage.theme) root.dataset.theme = localStorage.theme;

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
  if (root.dataset.theme === system) localStorage.removeItem("theme");
  else localStorage.theme = root.dataset.theme;
}

let toastTimer;
function say(text, isRefusal = false) {
  const toast = one("#toast");
  toast.textContent = text;
  toast.classList.toggle("refusal", isRefusal);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => toast.replaceChildren(), TOAST_TIME * (isRefusal ? 2 : 1));
}

const problemIn = (page) => one("#problem", page)?.textContent.trim() ?? "That did not work.";

function sayUnreachable(error) {
  if (error.name !== "AbortError") say("The viewer did not answer. Is afore web running?", true);
}

// Fetch a page, and put its elements with these ids in place of ours.
async function swap(url, ids, signal) {
  try {
    const page = parse(await (await fetch(url, { signal })).text());
    for (const id of ids) {
      const ours = document.getElementById(id);
      ours.replaceWith(page.getElementById(id) ?? standIn(ours, page));
    }
    return page;
  } catch (error) {
    sayUnreachable(error);
    return null;
  }
}

function standIn(ours, page) {
  const holder = ours.cloneNode(false);
  holder.append(one("#problem", page) ?? problemIn(page));
  return holder;
}

function loadPending() {
  const pending = all("[data-pending]");
  if (pending.length) swap(pending[0].dataset.pending, pending.map((p) => p.closest("[id]").id));
}

// Search as you type

let searchTimer;
let searching = new AbortController();

function searchSoon(form, pause) {
  clearTimeout(searchTimer);
  searching.abort();
  searchTimer = setTimeout(async () => {
    const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
    const url = `${form.getAttribute("action")}?${query}`;
    searching = new AbortController();
    history.replaceState(null, "", url);
    const page = await swap(url, [form.dataset.live], searching.signal);
    if (!page) return;
    document.title = page.title;
    const tools = one(".tools form", page);
    if (tools) one(".tools form")?.replaceWith(tools); // It carries the query to another project.
  }, pause);
}

// Writes. A refusal leaves the page, and whatever was typed, as it is.

async function post(form) {
  const item = form.closest("[data-queue] [data-item]");
  const busy = item ?? form;
  if (busy.ariaBusy === "true") return;
  busy.ariaBusy = "true";
  try {
    const body = new URLSearchParams(new FormData(form));
    const headers = { Accept: "application/json" };
    const response = await fetch(form.action, { method: "POST", body, headers });
    if (!response.ok) return showRefusal(form, parse(await response.text()));
    const done = await response.json();
    if (item) return await settle(item, done.notice);
    delete form.dataset.unsaved;
    location.assign(done.next);
  } catch (error) {
    sayUnreachable(error);
  } finally {
    busy.ariaBusy = null;
  }
}

function showRefusal(form, page) {
  const editor = one("#editor", page);
  if (!editor) return say(problemIn(page), true);
  one("textarea", editor).value = one("textarea", form).value;
  form.replaceWith(editor);
  one("#problem").scrollIntoView({ block: "nearest" });
  one("textarea", editor).focus({ preventScroll: true });
}

async function settle(item, notice) {
  const queue = item.closest("[data-queue]");
  const place = all("[data-item]").indexOf(item);
  const count = one("[data-count]", queue);
  count.textContent = (--count.dataset.count).toLocaleString("en");
  item.remove();
  say(notice);
  if (!one("[data-item]", queue) || one(".pager", queue)) {
    const url = new URL(location);
    url.searchParams.set("wait", "1");
    await swap(url, [queue.id]);
  }
  const items = all("[data-item]");
  if (!currentItem()) (items[place] ?? items.at(-1))?.focus();
}

// Keys

const currentItem = () => document.activeElement?.closest("[data-item]");

function move(step) {
  const items = all("[data-item]");
  const at = items.indexOf(currentItem());
  const next = at < 0 ? (one(".named") ?? items[0]) : items[at + step];
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: "nearest" });
}

function focusSearch() {
  if (one("#q")) one("#q").select();
  else one("#to-search").click();
  one("#q")?.focus();
}

const KEYS = new Map([
  ["/", focusSearch],
  ["j", () => move(1)],
  ["k", () => move(-1)],
  ["t", switchTheme],
  ["?", () => one("#keys").togglePopover()],
]);

function deedInField(event) {
  const field = event.target;
  if (event.key === "Escape") return () => field.blur();
  if (field.id === "q" && !event.shiftKey) {
    const isLastLine = !field.value.includes("\n", field.selectionEnd);
    if (event.key === "ArrowDown" && isLastLine) return () => move(1);
    if (event.key === "Enter") return () => field.form.requestSubmit();
  }
  const saves = event.key === "Enter" && (event.ctrlKey || event.metaKey);
  return saves && field.form ? () => field.form.requestSubmit() : null;
}

function deedOnPage(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return null;
  if (KEYS.has(event.key)) return KEYS.get(event.key);
  if (event.repeat) return null; // A key that is held must not answer a whole queue.
  const keyed = [currentItem(), one("[data-page-keys]")].filter(Boolean);
  const control =
    event.key === "Enter" && event.target.matches("[data-item]")
      ? one("[data-open]", event.target)
      : keyed.flatMap((at) => all("[data-key]", at)).find((it) => it.dataset.key === event.key);
  return control && (() => control.click());
}

document.addEventListener("keydown", (event) => {
  if (event.isComposing) return;
  const isField = event.target.matches("input:not([type=radio]), textarea, select");
  const deed = isField ? deedInField(event) : deedOnPage(event);
  if (!deed) return;
  event.preventDefault();
  deed();
});

document.addEventListener("input", ({ target: { form } }) => {
  if (form?.dataset.live) searchSoon(form, TYPING_PAUSE);
  else if (form?.id === "editor") form.dataset.unsaved = "";
});

document.addEventListener("change", ({ target: { form } }) => {
  if (form?.matches("[data-instant]")) form.requestSubmit();
});

document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  event.preventDefault();
  post(event.target);
});

document.addEventListener("click", (event) => {
  if (event.target.closest("#theme")) switchTheme();
  const link = event.target.closest("a[data-swap]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  swap(link.href, [link.dataset.swap]);
});

addEventListener("beforeunload", (event) => {
  if (one("[data-unsaved]")) event.preventDefault();
});

document.addEventListener("DOMContentLoaded", () => {
  const url = new URL(location);
  const passing = ["token", "said"].filter((name) => url.searchParams.has(name));
  for (const name of passing) url.searchParams.delete(name);
  if (passing.length) history.replaceState(null, "", url);
  loadPending();
});
