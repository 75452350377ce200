// The list of instructions, and the search box and menus that filter it.
import { data, instructions, linkTo } from "./data.js";
import { add, byId, counted, emptied, numeral } from "./dom.js";

// Finding words in a text, and marking them.

/** A pattern for each word or "quoted phrase". */
export function termsOf(query = "") {
  const terms = [...query.matchAll(/["“”]([^"“”]*)["“”]?|[^\s"“”]+/g)].map(([all, quoted]) => quoted ?? all);
  const escaped = (term) => term.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/\s+/g, "\\s+");
  return terms.filter((term) => term.trim()).map((term) => new RegExp(escaped(term), "gi"));
}

export const hasAll = (text, terms) => terms.every((term) => text.search(term) >= 0);

/** The start and end of each hit, in order. */
export function hitsIn(text, terms) {
  const hits = terms.flatMap((term) => [...text.matchAll(term)]);
  return hits.map((hit) => [hit.index, hit.index + hit[0].length]).sort(([a], [b]) => a - b);
}

/** Append `words`, which begin at `offset` of the text that has these hits. */
export function addWithHits(parent, words, hits, offset = 0) {
  let done = 0;
  for (const hit of hits) {
    const [start, end] = hit.map((at) => Math.min(Math.max(at - offset, done), words.length));
    if (start === end) continue;
    parent.append(words.slice(done, start));
    add(parent, "mark", {}, words.slice(start, end));
    done = end;
  }
  parent.append(words.slice(done));
}

// The search box and the menus, and which instructions pass them.

const FIELDS = ["search", "scan", "turns", "stairs", "audit", "outcome"];
const outcomeTests = new Map();

export function fillMenus() {
  for (const name of [...new Set(data.houses.map((house) => house.name))].filter(Boolean).sort()) {
    add(byId("scan"), "option", { value: name }, name);
  }
  for (const value of [...new Set(data.episodes.map(({ turns }) => turns))].sort((a, b) => a - b)) {
    add(byId("turns"), "option", { value }, counted(value, "turn"));
  }
  data.agents.forEach(addOutcomes);
  byId("outcome").hidden = !data.agents.length;
}

function addOutcomes({ name, letter }, index) {
  const group = add(byId("outcome"), "optgroup", { label: `${letter}: ${name}` });
  const offer = (key, words, test) => {
    add(group, "option", { value: `${letter}-${key}` }, `${letter} ${words}`);
    outcomeTests.set(`${letter}-${key}`, ({ attempts }) => test(attempts[index], attempts));
  };
  offer("succeeds", "succeeds", (it) => it.success);
  offer("fails", "fails", (it) => it.success === false);
  for (const [kind, words] of Object.entries(data.departures)) {
    offer(kind, `fails: ${words}`, (it) => it.success === false && it.departure === kind);
  }
  data.agents.forEach((other, at) => {
    const test = (it, all) => it.success && all[at].success === false;
    if (at !== index) offer(`beats-${other.letter}`, `succeeds and ${other.letter} fails`, test);
  });
  offer("missing", "has no run", (it) => !it.walk);
}

export const readFilters = () => Object.fromEntries(FIELDS.map((id) => [id, byId(id).value]));

/** A value that a menu lacks is dropped. */
export function setFilters(filters) {
  for (const id of FIELDS) {
    if (byId(id).value !== (filters[id] ?? "")) byId(id).value = filters[id] ?? "";
    if (byId(id).selectedIndex < 0) byId(id).value = "";
  }
}

export function passing({ search, scan, turns, stairs, audit, outcome }) {
  const terms = termsOf(search);
  const tests = [
    scan && ((it) => it.house.name === scan),
    turns && ((it) => it.episode.turns === Number(turns)),
    stairs && ((it) => (it.episode.stairs.length > 0) === (stairs === "yes")),
    audit && ((it) => it.suspicion),
    outcomeTests.get(outcome),
    terms.length && ((it) => hasAll(`${it.id} ${it.episode.id} ${it.house.name} ${it.text}`, terms)),
  ].filter(Boolean);
  const found = instructions.filter((it) => tests.every((test) => test(it)));
  return audit ? found.sort((a, b) => b.suspicion - a.suspicion) : found;
}

// The list of instructions. Only the rows in sight exist, and only one is a stop for Tab.

const ROW_PIXELS = 48, SPARE_ROWS = 5, BEFORE_HIT = 12;
// `place` is the row from which the arrows go on.
const listed = { matches: [], terms: [], chosen: null, place: -1 };

/** A look at a sibling or a twin keeps the place, if the list lacks it or has it far away. */
function placeOf(chosen, matches) {
  const isKin = (it) => it && [chosen?.episode, chosen?.twin?.episode].includes(it.episode);
  const exact = matches.indexOf(chosen), { place } = listed;
  if (matches !== listed.matches || !isKin(matches[place])) return exact < 0 ? matches.findIndex(isKin) : exact;
  const near = Math.abs(exact - place) <= chosen.episode.instructions.length;
  return exact >= 0 && (near || byId("list").contains(document.activeElement)) ? exact : place;
}

export function showList(matches, chosen, terms) {
  Object.assign(listed, { matches, terms, chosen, place: placeOf(chosen, matches) });
  const sample = data.total > data.episodes.length ? `, from a sample of ${counted(data.total, "episode")}` : "";
  byId("count").textContent = `${numeral(matches.length)} of ${counted(instructions.length, "instruction")}${sample}`;
  byId("rows").style.height = `${matches.length * ROW_PIXELS}px`;
  const list = byId("list"), top = Math.max(listed.place, 0) * ROW_PIXELS;
  list.scrollTop = Math.min(top, Math.max(list.scrollTop, top + ROW_PIXELS - list.clientHeight));
  drawRows();
}

/** The instruction that is this many rows from the chosen one, or the nearest to it. */
export function rowAway(rows) {
  return listed.matches[Math.max(0, Math.min(listed.place + rows, listed.matches.length - 1))];
}

export const focusList = () => byId("rows").querySelector('[tabindex="0"]')?.focus({ preventScroll: true });

export function drawRows() {
  const { scrollTop, clientHeight } = byId("list"), stop = Math.max(listed.place, 0);
  const first = Math.floor(scrollTop / ROW_PIXELS) - SPARE_ROWS;
  const near = Array.from({ length: clientHeight / ROW_PIXELS + 2 * SPARE_ROWS }, (_, at) => first + at);
  const focused = byId("list").contains(document.activeElement), rows = emptied("rows");
  for (const place of [...new Set([stop, ...near])].sort((a, b) => a - b)) {
    if (!listed.matches[place]) continue;
    const row = addRow(rows, listed.matches[place]);
    row.tabIndex = place === stop ? 0 : -1;
    row.style.cssText = `top: ${place * ROW_PIXELS}px; height: ${ROW_PIXELS}px`;
    row.classList.toggle("place", place === listed.place);
    if (listed.matches[place] === listed.chosen) row.setAttribute("aria-current", "true");
  }
  if (focused) focusList();
}

function addRow(rows, it) {
  const row = add(rows, "a", { href: linkTo(it.link) }), about = add(row, "small");
  for (const { agent, success } of it.attempts) {
    if (typeof success !== "boolean") continue;
    const title = `${agent.name} ${success ? "succeeds" : "fails"}`;
    add(about, "b", { title }, `${agent.letter}${success ? "✓" : "✗"}`).style.color = agent.colour;
  }
  const suspect = it.suspicion && `suspect ${it.suspicion.toFixed(2)}`;
  const facts = [it.id, suspect, counted(it.episode.turns, "turn"), it.episode.stairs.length && "stairs", it.house.name];
  const line = facts.filter(Boolean).join(" · ");
  addWithHits(about, line, hitsIn(line, listed.terms));

  // A row is short, so it starts at the word before the first hit.
  const hits = hitsIn(it.text, listed.terms);
  const from = hits[0]?.[0] > BEFORE_HIT ? it.text.lastIndexOf(" ", hits[0][0] - BEFORE_HIT / 2) + 1 : 0;
  addWithHits(add(row, "span", {}, from ? "…" : ""), it.text.slice(from), hits, from);
  return row;
}
