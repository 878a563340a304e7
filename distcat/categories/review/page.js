// What all the views share: requests, saving and undoing, the tags' keys, progress, and the choice of view.

// Each has `open(parameters)`, and may have `refresh()` for after a change and `tag(tag, isEverywhere)`.
const views = {};
let view;

async function request(name, body = {}) {
  const response = await fetch(`/${name}${location.search}`, { method: "POST", body: JSON.stringify(body) }).catch(() => {
    throw new Error("the server does not answer. Earlier answers are safe; run distcat review again, and open its new address.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

// For a request whose reply matters only until the next one is sent. An overtaken call never returns.
function newest(name) {
  let calls = 0;
  return async (body) => {
    const call = ++calls;
    const reply = await request(name, body);
    return call === calls ? reply : new Promise(() => {});
  };
}

function say(parts, hasFailed = false) {
  byId("status").replaceChildren(...parts);
  byId("status").parentNode.classList.toggle("failed", hasFailed);
}
addEventListener("unhandledrejection", ({ reason }) => say([`Failed: ${reason.message}`], true));

const word = (text) => element("bdi", element("b", text));

function onSubmit(id, act) {
  byId(id).addEventListener("submit", (event) => (event.preventDefault(), act(event.target.elements[0])));
}

// Saving. Changes are sent one at a time, and the page moves on only once a change is on disk.

const done = []; // { ids, what, restore }
let turn = Promise.resolve();
let unsaved = 0;
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

function inTurn(work) {
  unsaved++;
  turn = turn.then(work).catch((error) => say([`Not saved: ${error.message}`], true));
  return (turn = turn.finally(() => (unsaved--, (byId("undo").disabled = !done.length))));
}

// Resolves to the server's reply, or to nothing if the change was not saved.
function save(name, body, what, restore) {
  return inTurn(async () => {
    const reply = await request(name, body);
    done.push({ ids: reply.ids, what, restore });
    say(["Saved: ", ...what]);
    changed();
    return reply;
  });
}

function undo() {
  inTurn(async () => {
    if (!done.length) return;
    const { ids, what, restore } = done.at(-1);
    if (ids.length) await request("retract", { ids });
    done.pop();
    say(["Undone: ", ...what]);
    restore?.();
    changed();
  });
}
byId("undo").addEventListener("click", undo);

function changed() {
  showProgress();
  view.refresh?.();
}

// Tags

const UNIVERSAL = {
  NOUN: ["n", "noun"], PROPN: ["e", "proper name"], VERB: ["v", "verb"], AUX: ["x", "auxiliary"],
  ADJ: ["a", "adjective"], ADV: ["b", "adverb"], PRON: ["o", "pronoun"], DET: ["d", "determiner"],
  ADP: ["p", "adposition"], PART: ["t", "particle"], CCONJ: ["c", "coordinator"], SCONJ: ["s", "subordinator"],
  NUM: ["m", "numeral"], INTJ: ["i", "interjection"], PUNCT: ["u", "punctuation"], SYM: ["y", "symbol"], X: ["w", "other"],
};
const tagKeys = new Map(); // a key keeps its tag for as long as the page is open
let offered = [];

function offerTags(tags) {
  if (JSON.stringify(tags) === JSON.stringify(offered)) return;
  offered = tags;
  const known = Object.keys(UNIVERSAL).filter((tag) => tags.includes(tag));
  const buttons = [...new Set([...known, ...tags])].map((tag) => {
    const [usual, gloss] = known.includes(tag) ? UNIVERSAL[tag] : ["", ""];
    const letters = [...`${usual}${tag.toLowerCase()}abcdefghijklmnopqrstuvwxy`].filter((letter) => /[a-y]/.test(letter));
    const key = letters.find((letter) => tagKeys.get(letter) === tag) ?? letters.find((letter) => !tagKeys.has(letter));
    if (key) tagKeys.set(key, tag);
    const button = element("button", element("kbd", key ?? ""), element("bdi", tag), element("small", gloss));
    button.addEventListener("click", ({ shiftKey }) => view.tag(tag, shiftKey));
    return Object.assign(button, { value: tag });
  });
  byId("tags").replaceChildren(...buttons);
}

function highlightTags(guess, others = []) {
  for (const button of byId("tags").children) {
    button.className = button.value === guess ? "guess" : others.includes(button.value) ? "likely" : "";
  }
}

onSubmit("other-tag", (input) => {
  view.tag(input.value.trim(), false);
  input.value = "";
});

const tagged = (text, tag, isEverywhere) => [word(text), " is ", word(tag), isEverywhere ? " everywhere." : " in that sentence."];

// Progress

const newestProgress = newest("progress");
const counted = (count, noun) => `${commas(count)} ${noun}${count === 1 ? "" : "s"}`;

async function showProgress() {
  const { answers, words, covered, accuracy, low, high, tags } = await newestProgress();
  offerTags(tags);
  byId("done").textContent = `${counted(answers, "answer")} on ${counted(words, "word")}, or ${covered}% of the text.`;
  byId("progress").hidden = false;
  const range = element("small", ` (likely ${Math.floor(low)}–${Math.ceil(high)}%)`);
  byId("accuracy").replaceChildren("About ", element("b", `${Math.round(accuracy)}%`), " tagged right", range);
  Object.assign(byId("range").style, { left: `${low}%`, width: `${high - low}%` });
  byId("estimate").style.left = `${accuracy}%`;
}

// Lines of the corpus

function lineOf(line) {
  const side = (words) => element("span", element("span", words.join(" ")));
  const text = Object.assign(element("div.kwic", side(line.left), element("mark", line.shown), side(line.right)), { dir: line.dir });
  const category = Object.assign(chip(line.category), { tabIndex: -1 });
  return element("div.line", text, element("span.about", line.tag ? tagBadge(line.tag, line.probability) : "", category));
}

// Whether a list that is about to be redrawn should take the focus: it has it, or nothing has.
const wantsFocus = (list) => list.contains(document.activeElement) || document.activeElement === document.body;

// Makes a list one stop for Tab, within which the arrow keys move. Returns a function to call after filling it.
function roving(list, selector) {
  const items = () => [...list.querySelectorAll(selector)].filter((item) => item.checkVisibility());
  const rest = (on) => list.querySelectorAll(selector).forEach((item) => (item.tabIndex = item === on ? 0 : -1));
  list.addEventListener("focusin", ({ target }) => target.matches(selector) && rest(target));
  list.addEventListener("keydown", (event) => {
    const all = items(), place = all.indexOf(event.target);
    const top = (item) => item.getBoundingClientRect().top;
    const across = all.slice(0, 20).filter((item) => Math.abs(top(item) - top(all[0])) < 8).length;
    const forward = across === 1 ? 0 : list.dir === "rtl" ? -1 : 1;
    const steps = { ArrowDown: across, ArrowUp: -across, ArrowRight: forward, ArrowLeft: -forward };
    const step = { ...steps, PageDown: 10 * across, PageUp: -10 * across, End: all.length, Home: -all.length }[event.key];
    if (place < 0 || !step || event.altKey) return;
    event.preventDefault();
    all[Math.max(0, Math.min(all.length - 1, place + step))].focus();
  });
  return (on = items()[0]) => (rest(on), on);
}

// Keys and views

// On a Hebrew or a Cyrillic layout, a key counts as the Latin letter in its place.
function letterOf({ key, code }) {
  if (/^[a-z\d]$/i.test(key)) return key.toLowerCase();
  return (/^[\p{L}\p{M}]$/u.test(key) ? /^(?:Key|Digit)(.)$/ : /^Digit(.)$/).exec(code)?.[1].toLowerCase();
}

document.addEventListener("keydown", (event) => {
  const letter = letterOf(event), links = document.querySelectorAll("nav a");
  if (event.key === "Escape" && !event.defaultPrevented) view.focus();
  if (isTyping(event) || event.defaultPrevented || event.repeat || event.altKey) return;
  if (letter === "z" && !event.shiftKey) undo();
  else if (event.ctrlKey || event.metaKey) return;
  else if (links[letter - 1]) links[letter - 1].click();
  else if (view.tag && tagKeys.has(letter)) view.tag(tagKeys.get(letter), event.shiftKey);
  else if (!view.press?.(event)) return;
  event.preventDefault();
});

function openView() {
  const parameters = new URLSearchParams(location.hash.slice(1).replace(/^c(\d+)$/, "categories=$1"));
  const name = Object.keys(views).find((own) => parameters.has(own)) ?? "questions";
  view = views[name];
  for (const section of document.querySelectorAll("[data-view]")) section.hidden = section.dataset.view !== name;
  for (const link of document.querySelectorAll("nav a")) link.setAttribute("aria-current", link.hash === `#${name}`);
  byId("palette").hidden = !view.tag;
  document.querySelector("aside").hidden = name === "categories";
  if (!document.activeElement.checkVisibility()) document.activeElement.blur();
  highlightTags();
  scrollTo(0, 0);
  view.open(parameters);
}

const linesAddress = (text) => `#${new URLSearchParams({ concordance: text })}`;

addEventListener("DOMContentLoaded", () => {
  const showLines = (text) => ((byId("found").hidden = true), byId("query").blur(), location.assign(linesAddress(text)));
  colourGroups(Math.min(8, (data.order.length + 1) >> 1));
  offerTags(data.tags);
  addEventListener("hashchange", openView);
  openView();
  wordSearch({ choose: ([shown, , text]) => showLines(text ?? shown), otherwise: showLines, advice: "Enter looks it up." });
  showProgress();
});
