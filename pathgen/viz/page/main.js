// The page as a whole: its keys, and what it does when its address changes.
import { fit, pan, watchCamera, zoomBy } from "./camera.js";
import { data, instructionOf, linkTo, readAddress } from "./data.js";
import { byId, revealRoute } from "./dom.js";
import { drawRows, fillMenus, focusList, passing, readFilters, rowAway, setFilters, showList, termsOf } from "./list.js";
import { drawMap, showKey, showMap } from "./map.js";
import { startSteps, stepBy, watchSteps } from "./steps.js";
import { decide, showWords, watchReview } from "./words.js";

// The keys. A menu or the search box keeps its own.

const PAN_PIXELS = 60, ZOOM = 1.4;
const REPEAT_MILLISECONDS = 80; // Browsers refuse an address that changes much faster.

export function watchKeys(choose) {
  let last = 0;
  const move = (rows) => (event) => {
    if (event.repeat && event.timeStamp - last < REPEAT_MILLISECONDS) return;
    last = event.timeStamp;
    if (rowAway(rows)) choose(rowAway(rows));
    focusList();
    revealRoute();
  };
  const anywhere = { ArrowUp: move(-1), ArrowDown: move(1), "/": () => byId("search").focus() };
  const inList = { Home: move(-Infinity), End: move(Infinity), PageUp: move(-10), PageDown: move(10) };
  const onMap = {
    ArrowLeft: () => stepBy(-1),
    ArrowRight: () => stepBy(1),
    "Shift ArrowLeft": () => pan(-PAN_PIXELS, 0),
    "Shift ArrowRight": () => pan(PAN_PIXELS, 0),
    "Shift ArrowUp": () => pan(0, -PAN_PIXELS),
    "Shift ArrowDown": () => pan(0, PAN_PIXELS),
    "+": () => zoomBy(ZOOM),
    "=": () => zoomBy(ZOOM),
    "-": () => zoomBy(1 / ZOOM),
    0: () => fit(),
  };
  const ofEdits = { a: () => decide(true), A: () => decide(true), r: () => decide(false), R: () => decide(false) };

  function keysAt(target) {
    if (target.matches("select")) return {};
    if (target.matches("input")) return { Enter: focusList };
    return { ...anywhere, ...(byId("list").contains(target) && inList), ...(!byId("main").hidden && { ...onMap, ...ofEdits }) };
  }

  // A choice from an open menu gives the arrows back. Arrows on a closed one go on choosing.
  let keyIsDown = false;
  // Not as onkeyup or onpointerdown, which cancel the event when they return false.
  for (const name of ["keyup", "pointerdown"]) document.addEventListener(name, () => (keyIsDown = false));
  document.addEventListener("change", ({ target }) => target.matches("select") && !keyIsDown && target.blur());

  document.onkeydown = (event) => {
    keyIsDown = event.key.startsWith("Arrow") || event.key.length === 1 && event.key !== " ";
    if (event.altKey || event.ctrlKey || event.metaKey || event.isComposing) return;
    const name = event.shiftKey && event.key.startsWith("Arrow") ? `Shift ${event.key}` : event.key;
    const action = keysAt(event.target)[name];
    if (!action) return;
    event.preventDefault();
    action(event);
    if (name in onMap) revealRoute();
  };
}

// The page shows what its address says. Choosing and filtering only change the address.

const current = { hash: null, chosen: null, query: null, matches: [] };

function matchesNow() {
  const filters = readFilters(), query = JSON.stringify(filters);
  if (query !== current.query) Object.assign(current, { query, matches: passing(filters) });
  return current.matches;
}

function follow() {
  if (location.hash === current.hash) return;
  const { id, filters } = readAddress(), before = current.chosen;
  setFilters(filters);
  const matches = matchesNow(), terms = termsOf(filters.search);
  const opening = (!location.hash && instructionOf(data.open)) || matches[0];
  const wanted = id ? instructionOf(id) : opening, chosen = matches.length ? wanted : undefined;
  Object.assign(current, { hash: location.hash, chosen });
  showList(matches, chosen, terms);
  document.title = chosen ? `${chosen.id} · ${data.name}` : data.name;
  byId("main").hidden = !chosen;
  byId("notice").hidden = Boolean(chosen);
  if (!chosen) {
    byId("notice").textContent = matches.length ? unknown(id) : "No instruction passes this search and these filters.";
    return;
  }
  showWords(chosen, terms);
  if (chosen !== before) {
    showKey(chosen);
    showMap(chosen);
  }
  startSteps(chosen);
}

function unknown(id) {
  const advice = data.total > data.episodes.length ? "It holds a sample: see --id and --limit." : "Choose one from the list.";
  return `This page has no path_id or instr_id ${id}. ${advice}`;
}

function choose({ link }) {
  location.hash = linkTo(link);
  follow();
}

/** The chosen instruction stays if it passes, unless the worst is to come first. */
function refilter({ target }) {
  const last = current.chosen ?? instructionOf(readAddress().id); // The address keeps it while none passes.
  const matches = matchesNow(), stays = matches.includes(last) && target.value !== "suspects";
  const next = (stays ? last : matches[0]) ?? last;
  const link = linkTo(next?.link ?? "", readFilters());
  // Back undoes a search as a whole, and not letter by letter.
  if (target === byId("search") && readAddress().filters.search) location.replace(link);
  else location.hash = link;
  follow();
}

for (const [name, value] of Object.entries(data.look)) document.body.style.setProperty(`--${name}`, value);
byId("name").textContent = byId("name").title = data.name;
byId("terms").hidden = !data.terms;
fillMenus();
watchSteps();
watchReview();
watchCamera(drawMap);
watchKeys(choose);
byId("search").oninput = byId("filters").onchange = refilter;
byId("list").onscroll = window.onresize = drawRows;
byId("rows").onclick = revealRoute;
window.onhashchange = follow;
follow();
