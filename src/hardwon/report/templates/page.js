// The page is complete without this. It adds search, sorting, short lists, copying and the choice of theme.
"use strict";
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toUpperCase(); // so that ß finds ss
const lists = new Map();
// Where an item marks its own text, search passes over the labels and figures around that.
const textOf = (item) => all("[data-own]", item).map((part) => part.textContent).join(" ") || item.textContent;

function focus(item) {
  const target = item.matches("li") ? item : item.querySelector("summary, a") ?? item;
  if (target.tabIndex < 0) target.tabIndex = -1;
  target.focus();
}

class List {
  constructor(element) {
    this.element = element;
    this.texts = new Map([...element.children].map((item) => [item, folded(textOf(item))]));
    this.search = document.querySelector(`[data-search="${element.id}"]`);
    this.more = Object.assign(document.createElement("button"), { type: "button", className: "more" });
    this.status = Object.assign(document.createElement("p"), { className: "found", role: "status" });
    this.isWhole = false;

    const table = element.closest("table");
    (table ?? element).before(this.status);
    (table ?? element).after(this.more);
    this.more.onclick = () => this.toggle();
    if (table) all("th", table).forEach((heading) => (heading.onclick = () => this.sort(heading)));
    if (this.search) Object.assign(this.search, { hidden: false, oninput: () => this.show() });
    this.show();
  }

  toggle() {
    const before = [...this.element.children].filter((item) => item.hidden);
    this.show(!this.isWhole);
    const revealed = before.find((item) => !item.hidden);
    if (revealed) focus(revealed);
    else this.more.scrollIntoView({ block: "nearest" });
  }

  show(isWhole = this.isWhole) {
    const words = folded(this.search?.value ?? "").split(/\s+/).filter(Boolean);
    const items = [...this.element.children];
    const found = items.filter((item) => words.every((word) => this.texts.get(item).includes(word)));
    const first = Number(this.element.dataset.first);
    const visible = new Set(isWhole ? found : found.slice(0, first));
    items.forEach((item) => (item.hidden = !visible.has(item)));
    this.isWhole = isWhole;
    this.more.hidden = found.length <= first;
    this.more.textContent = isWhole ? "Show fewer" : `Show all ${found.length}`;
    this.more.ariaExpanded = isWhole;
    this.status.textContent = words.length ? `Found ${found.length} of ${items.length}.` : "";
  }

  sort(heading) {
    const cell = (row) => row.cells[heading.cellIndex];
    const rows = [...this.element.rows];
    const isNumeric = "value" in cell(rows[0]).dataset;
    const isDescending = heading.ariaSort ? heading.ariaSort === "ascending" : isNumeric;
    const key = (row) => (isNumeric ? cell(row).dataset.value : cell(row).textContent.trim());
    const compare = isNumeric ? (a, b) => a - b : new Intl.Collator(undefined, { numeric: true }).compare;
    // What was not measured is neither high nor low, so it goes last both ways.
    rows.sort((a, b) => !key(a) - !key(b) || compare(key(a), key(b)) * (isDescending ? -1 : 1));
    this.element.append(...rows);
    all("th", heading.parentNode).forEach((other) => (other.ariaSort = null));
    heading.ariaSort = isDescending ? "descending" : "ascending";
    this.show();
  }
}

// Go to a lesson, a run or a step in one, whatever hides it.
function reveal(hash) {
  const target = /^#(lesson|run)-/.test(hash) && document.getElementById(hash.slice(1));
  const item = target && target.closest("[data-first] > *");
  if (!item) return;
  if (item.hidden) {
    const list = lists.get(item.parentNode);
    list.search.value = "";
    list.show(true);
  }
  (item.querySelector("details") ?? item).open = true;
  target.scrollIntoView();
  focus(target);
}

async function copy(button) {
  const command = button.previousElementSibling;
  try {
    await navigator.clipboard.writeText(command.textContent);
    button.textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(command);
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), 2000);
}

all("[data-first]").forEach((element) => lists.set(element, new List(element)));
all("[data-copy]").forEach((button) => Object.assign(button, { hidden: false, onclick: () => copy(button) }));
addEventListener("click", (event) => setTimeout(reveal, 0, event.target.closest("a")?.hash ?? ""));
addEventListener("hashchange", () => reveal(location.hash));
reveal(location.hash);

addEventListener("keydown", (event) => {
  const search = document.querySelector('[data-search="lesson-list"]');
  if (event.key !== "/" || !search || event.target.matches("input") || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  search.focus();
});

const theme = document.getElementById("theme");
const system = matchMedia("(prefers-color-scheme: dark)");
let chosen = null;
try {
  chosen = localStorage.getItem("hardwon-theme");
} catch {} // A browser may refuse storage, and then the choice lasts only as long as the page.
function applyTheme() {
  const isDark = chosen ? chosen === "dark" : system.matches;
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  theme.ariaPressed = isDark;
}
function switchTheme() {
  chosen = theme.ariaPressed === "true" ? "light" : "dark";
  applyTheme();
  try {
    localStorage.setItem("hardwon-theme", chosen);
  } catch {}
}
Object.assign(theme, { hidden: false, onclick: switchTheme });
system.onchange = applyTheme;
applyTheme();
