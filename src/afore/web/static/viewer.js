// Every page works without this file. It adds the theme, live search, keys, answers in place,
// and memory of unsaved text and of the place in a page.
"use strict";

const root = document.documentElement;
const one = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const parse = (html) => new DOMParser().parseFromString(html, "text/html");
const TYPING_PAUSE = 140;
const TOAST_TIME = 7000;
const SCROLL_PAUSE = 120;
const DRAFT_LIFE = 14 * 24 * 3600 * 1000;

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

// Null if the viewer did not answer.
async function load(url, signal) {
  try {
    return parse(await (await fetch(url, { signal })).text());
  } catch (error) {
    sayUnreachable(error);
    return null;
  }
}

// Put a page's elements with these ids in place of ours.
function adopt(page, ids) {
  for (const id of ids) {
    const ours = document.getElementById(id);
    ours.replaceWith(page.getElementById(id) ?? standIn(ours, page));
  }
}

async function swap(url, ids, signal) {
  const page = await load(url, signal);
  if (page) adopt(page, ids);
  return page;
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

// The address. Whatever changes a page in place is written there, for Back, reload and links.

function changeAddress(change) {
  const url = new URL(location);
  change(url);
  if (url.href !== location.href) history.replaceState(history.state, "", url);
}

const listed = (name) => new URL(location).searchParams.get(name)?.split(".") ?? [];

function setListed(name, id, isListed) {
  const ids = [...listed(name).filter((each) => each !== id), ...(isListed ? [id] : [])];
  changeAddress(({ searchParams }) =>
    ids.length ? searchParams.set(name, ids.join(".")) : searchParams.delete(name),
  );
}

// `open` and `shut` name the parts that are not as the server sent them.
function noteFold(fold) {
  const [now, before] = fold.open ? ["open", "shut"] : ["shut", "open"];
  if (listed(before).includes(fold.id)) setListed(before, fold.id, false);
  else setListed(now, fold.id, true);
}

async function followInPlace(link) {
  if (!(await swap(link.href, [link.dataset.swap]))) return;
  if ("moves" in link.dataset) history.replaceState(null, "", link.href);
  else setListed("open", link.dataset.swap, true);
}

// The first event that is in view, or none at the top of the page.
function placeInView() {
  const top = parseFloat(getComputedStyle(root).scrollPaddingTop);
  const events = all(".timeline [data-item] > [id]");
  if (!events.length || events[0].getBoundingClientRect().top > top) return "";
  return events.find((event) => event.getBoundingClientRect().bottom > top)?.id ?? "";
}

let scrollTimer;
function notePlaceSoon() {
  clearTimeout(scrollTimer);
  scrollTimer = setTimeout(() => changeAddress((url) => (url.hash = placeInView())), SCROLL_PAUSE);
}

function keepPlace(link) {
  const place = location.hash.slice(1);
  const url = new URL(link.href);
  if (/^e\d+$/.test(place)) url.searchParams.set("at", (url.hash = place).slice(1));
  link.href = url;
}

async function restorePlace() {
  const [open, shut, place] = [listed("open"), listed("shut"), location.hash.slice(1)];
  for (const fold of all("details[id]")) {
    if (open.includes(fold.id) || shut.includes(fold.id)) fold.open = open.includes(fold.id);
  }
  const cut = all("a[data-swap]").filter((link) => open.includes(link.dataset.swap));
  await Promise.all(cut.map((link) => swap(link.href, [link.dataset.swap])));
  if (open.length || shut.length) document.getElementById(place)?.scrollIntoView();
  if (one(".timeline")) addEventListener("scroll", notePlaceSoon, { passive: true });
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
    carryToOtherProjects(query);
    const page = await swap(url, [form.dataset.live], searching.signal);
    if (page) document.title = page.title;
  }, pause);
}

function carryToOtherProjects(query) {
  const menu = one(".tools form");
  if (!menu) return;
  for (const old of all("[type=hidden]", menu)) old.remove();
  for (const [name, value] of query) {
    const field = Object.assign(document.createElement("input"), { type: "hidden", name, value });
    if (name !== "scope") menu.append(field);
  }
}

// Writes. A refusal leaves the page, and whatever was typed, as it is.

async function post(form, button) {
  const card = form.closest("[data-card]");
  const busy = card ?? form;
  if (busy.ariaBusy === "true") return;
  busy.ariaBusy = "true";
  say(""); // What it said was about another write.
  const sent = new FormData(form, button);
  try {
    const [body, headers] = [new URLSearchParams(sent), { Accept: "application/json" }];
    const response = await fetch(form.action, { method: "POST", body, headers });
    if (!response.ok) showRefusal(form, parse(await response.text()));
    else if (card) settle(card, form, await response.json());
    else if (form.id === "editor") await finishSaving(form, sent, await response.json());
    else {
      if (form.dataset.forgets) localStorage.removeItem(form.dataset.forgets);
      location.assign((await response.json()).next);
    }
  } catch (error) {
    sayUnreachable(error);
  } finally {
    busy.ariaBusy = null;
  }
}

function showRefusal(form, page) {
  if (one("#editor", page)) {
    adopt(page, AROUND_TEXT);
    one("#problem").scrollIntoView({ block: "nearest" });
    form.elements.text.focus({ preventScroll: true });
  } else if (one("#changed", page)) replaceButtons(form, one("#changed", page));
  else say(problemIn(page), true);
}

// Cards. One that is answered stays where it is, so no other button comes under the pointer.

const undoable = [];
let isByPointer = false;

function replaceButtons(form, outcome) {
  const buttons = form.closest(".actions");
  outcome.removeAttribute("id");
  outcome.style.minHeight = `${buttons.offsetHeight}px`;
  buttons.hidden = true;
  buttons.after(outcome);
}

function settle(card, form, done) {
  const isUndone = "undo" in form.dataset;
  const place = all("[data-item]").indexOf(card);
  card.classList.toggle("answered", !isUndone);
  card.toggleAttribute("data-item", isUndone);
  if (isUndone) {
    one(".outcome", card).remove();
    one(".actions", card).hidden = false;
    say(done.notice);
    card.focus({ preventScroll: isByPointer });
  } else {
    replaceButtons(form, one(".outcome", parse(done.html)));
    undoable.push(one("[data-undo]", card));
    const items = all("[data-item]");
    if (!currentItem()) (items[place] ?? items.at(-1))?.focus({ preventScroll: isByPointer });
  }
  const queue = card.closest("[data-queue]");
  const count = one("[data-count]", queue);
  count.dataset.count = Number(count.dataset.count) + (isUndone ? 1 : -1);
  count.textContent = Number(count.dataset.count).toLocaleString("en");
  if (one(".pager", queue)) refill(queue);
}

const twinOf = (card, queue) => one(`[data-card="${CSS.escape(card.dataset.card)}"]`, queue);

// Later cards have moved up to this page, and Next would skip them. Returns the queue as it is now.
async function refill(queue) {
  const url = new URL(location);
  url.searchParams.set("wait", queue.id);
  const page = await load(url);
  const now = page?.getElementById(queue.id);
  if (page && !now) say(problemIn(page), true);
  if (!now) return null;
  one(".cards", queue).append(...all("[data-card]", now).filter((card) => !twinOf(card, queue)));
  one(".pager", queue)?.replaceWith(one(".pager", now) ?? "");
  one("[data-count]", queue).replaceWith(one("[data-count]", now));
  return now;
}

async function showAgain(card) {
  const now = await refill(card.closest("[data-queue]"));
  if (!now) return;
  const twin = twinOf(card, now);
  if (twin) {
    card.replaceWith(twin);
    twin.focus();
  } else {
    card.remove();
    say("It no longer waits on this page.");
  }
}

// The editor. Its text is only ever kept and restored together with the file that it began from.

const AROUND_TEXT = ["above-text", "below-text"];
const draftOf = ({ elements: { text, opened } }) => ({ text: text.value, opened: opened.value });

function keepDraft(form) {
  form.dataset.unsaved = "";
  try {
    localStorage[form.dataset.draft] = JSON.stringify({ ...draftOf(form), time: Date.now() });
  } catch {
    // The storage is full. Leaving the page still asks first.
  }
}

function dropDraft(form) {
  delete form.dataset.unsaved;
  localStorage.removeItem(form.dataset.draft);
}

function dropOldDrafts() {
  for (const [key, kept] of Object.entries(localStorage)) {
    const isOld = key.startsWith("draft ") && JSON.parse(kept).time < Date.now() - DRAFT_LIFE;
    if (isOld) localStorage.removeItem(key);
  }
}

function restoreDraft(form) {
  const isBack = performance.getEntriesByType("navigation")[0]?.type === "back_forward";
  const unsaved = JSON.parse(localStorage[form.dataset.draft] ?? "null");
  const [left, file] = [unsaved ?? (isBack && history.state?.saved), draftOf(form)];
  if (left?.text === file.text) return dropDraft(form);
  if (!left || (!unsaved && left.opened === file.opened)) return;
  form.elements.text.value = left.text;
  form.elements.opened.value = left.opened;
  form.toggleAttribute("data-unsaved", Boolean(unsaved));
  one("#restored").hidden = false;
  one("#outdated").hidden = left.opened === file.opened;
}

async function finishSaving(form, sent, { editor, next, notice }) {
  const lines = (text) => text.replaceAll("\r\n", "\n");
  const isTypedOn = lines(sent.get("text")) !== form.elements.text.value;
  dropDraft(form);
  form.action = editor.url;
  form.dataset.draft = editor.draft;
  form.elements.opened.value = editor.opened;
  history.replaceState({ saved: draftOf(form) }, "", editor.url);
  if (!isTypedOn) return location.assign(next);
  keepDraft(form);
  const page = await load(editor.url);
  if (page && one("#editor", page)) adopt(page, AROUND_TEXT);
  form.elements.opened.value = editor.opened;
  say(`${notice} What you typed since is not saved yet.`);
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

function undoLast() {
  isByPointer = false;
  (undoable.findLast((form) => form?.isConnected) ?? one("[data-undo]"))?.requestSubmit();
}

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
  if (event.key === "u") return undoLast;
  const keyed = [currentItem(), ...all("[data-page-keys]")].filter(Boolean);
  const control =
    event.key === "Enter" && event.target.matches("[data-item]")
      ? one("[data-open]", event.target)
      : keyed.flatMap((at) => all("[data-key]", at)).find((it) => it.dataset.key === event.key);
  return control && !control.closest("[hidden]") && (() => control.click());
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
  else if (form?.id === "editor") keepDraft(form);
});

document.addEventListener("change", ({ target: { form } }) => {
  if (form?.matches("[data-instant]")) form.requestSubmit();
});

document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  event.preventDefault();
  post(event.target, event.submitter);
});

document.addEventListener("click", (event) => {
  const clicked = (selector) => event.target.closest(selector);
  // What the second click of a double click meets has only just appeared.
  if (event.detail > 1 && clicked(":is(.actions, .outcome) :is(button, .button)")) {
    return event.preventDefault();
  }
  isByPointer = event.detail > 0;
  if (clicked("#theme")) switchTheme();
  if (clicked("[data-keeps-place]")) keepPlace(clicked("a"));
  if (clicked("details[id] > summary")) setTimeout(noteFold, 0, clicked("details"));
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  if (clicked("[data-discards]")) dropDraft(clicked("form"));
  if (clicked("a[data-swap]")) followInPlace(clicked("a"));
  else if (clicked("[data-card] [data-again]")) showAgain(clicked("[data-card]"));
  else return;
  event.preventDefault();
});

// A page that Back brings out of the browser's memory still has the choice that led away from it.
addEventListener("pageshow", (event) => {
  if (event.persisted) for (const form of all("[data-instant], form.ask")) form.reset();
});

addEventListener("beforeunload", (event) => {
  if (one("[data-unsaved]")) event.preventDefault();
});

document.addEventListener("DOMContentLoaded", () => {
  for (const name of ["token", "said"]) changeAddress((url) => url.searchParams.delete(name));
  dropOldDrafts();
  if (one("#editor:not([data-unsaved])")) restoreDraft(one("#editor"));
  restorePlace();
  loadPending();
});
