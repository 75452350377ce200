// The page shows what its address says. Choosing and filtering only change the address.
import { watchCamera } from "./camera.js";
import { data, instructionOf, isSample, linkTo, readAddress } from "./data.js";
import { isOpen, watchDecisions } from "./decisions.js";
import { byId, revealRoute } from "./dom.js";
import { fillMenus, passing, readFilters, setFilters } from "./filters.js";
import { watchKeys } from "./keys.js";
import { drawRows, nextRow, showList } from "./list.js";
import { drawMap, showKey, showMap } from "./map.js";
import { showProgress, watchProgress } from "./progress.js";
import { showDecisions, startReview } from "./review.js";
import { termsOf } from "./search.js";
import { startSteps, watchSteps } from "./steps.js";
import { showWords } from "./words.js";

const current = { hash: null, chosen: null, query: null, matches: [] };

/** A row that is decided stays until the filters change, so that the decision can be taken back. */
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
    const nothing = data.episodes.length ? "No instruction passes this search and these filters." : "The audit found nothing to review.";
    byId("notice").textContent = matches.length ? unknown(id) : nothing;
    return;
  }
  showWords(chosen, terms);
  if (chosen !== before) {
    showKey(chosen);
    showMap(chosen);
  }
  startSteps(chosen);
  startReview();
}

function unknown(id) {
  const held = isSample ? "a sample: see --id and --limit" : data.onlySuspects && "only the episodes with something to review";
  const advice = held ? `It holds ${held}.` : "Choose one from the list.";
  return `This page has no path_id or instr_id ${id}. ${advice}`;
}

function choose({ link }) {
  location.hash = linkTo(link);
  follow();
}

/** The chosen instruction stays if it passes, unless the worst is to come first. */
function refilter({ target }) {
  const last = current.chosen ?? instructionOf(readAddress().id); // The address keeps it while none passes.
  const matches = matchesNow(), stays = matches.includes(last) && !(target === byId("audit") && target.value);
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
watchProgress();
watchDecisions(() => [showDecisions, showProgress, drawRows].forEach((show) => show()));
watchCamera(drawMap);
watchKeys(choose);
byId("search").oninput = byId("filters").onchange = refilter;
byId("list").onscroll = window.onresize = drawRows;
byId("next").onclick = () => nextRow(isOpen) && choose(nextRow(isOpen));
byId("rows").onclick = revealRoute;
window.onhashchange = follow;
follow();
