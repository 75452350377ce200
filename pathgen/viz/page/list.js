// The list of instructions. Only the rows in sight exist, and only one is a stop for Tab.
import { data, instructions, isSample, linkTo } from "./data.js";
import { statusOf } from "./decisions.js";
import { add, byId, counted, emptied, numeral } from "./dom.js";
import { addWithHits, hitsIn } from "./search.js";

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
  const whole = counted(data.total, "episode");
  const sample = isSample ? `, from a sample of ${whole}` : data.onlySuspects ? `, from an audit of ${whole}` : "";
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

/** The next instruction that passes a test. The search goes round from the last row to the first. */
export function nextRow(test) {
  const { matches, place } = listed;
  return matches.find((it, at) => at > place && test(it)) ?? matches.find(test);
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
  if (statusOf(it)) add(about, "b", { class: "status" }, statusOf(it));
  const suspect = it.suspicion && `suspect ${it.suspicion.toFixed(2)}`;
  const facts = [it.id, suspect, counted(it.episode.turns, "turn"), it.episode.stairs.length && "stairs", it.episode.whyNoFrames && "no frames", it.house.name];
  const line = facts.filter(Boolean).join(" · ");
  addWithHits(about, line, hitsIn(line, listed.terms));

  // A row is short, so it starts at the word before the first hit.
  const hits = hitsIn(it.text, listed.terms);
  const from = hits[0]?.[0] > BEFORE_HIT ? it.text.lastIndexOf(" ", hits[0][0] - BEFORE_HIT / 2) + 1 : 0;
  addWithHits(add(row, "span", {}, from ? "…" : ""), it.text.slice(from), hits, from);
  return row;
}
