// The search box and the menus, and which instructions pass them.
import { data, instructions } from "./data.js";
import { isDecided, isOpen, withdrawnOf } from "./decisions.js";
import { add, byId, counted } from "./dom.js";
import { hasAll, termsOf } from "./search.js";

const FIELDS = ["search", "scan", "turns", "stairs", "audit", "outcome"];
const outcomeTests = new Map();
const auditTests = {
  suspects: (it) => it.suspicion,
  undecided: isOpen,
  decided: isDecided,
  withdrawn: (it) => withdrawnOf(it).length,
};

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
    auditTests[audit],
    outcomeTests.get(outcome),
    terms.length && ((it) => hasAll(`${it.id} ${it.episode.id} ${it.house.name} ${it.text}`, terms)),
  ].filter(Boolean);
  const found = instructions.filter((it) => tests.every((test) => test(it)));
  return audit ? found.sort((a, b) => b.suspicion - a.suspicion) : found;
}
