// The chosen instruction's words, its twin's, and what the audit and the agents made of it.
import { data, linkTo } from "./data.js";
import { add, byId, counted, emptied } from "./dom.js";
import { addWithHits, hitsIn } from "./list.js";
import { pointAt, stepToEndOf, stopPointing } from "./steps.js";

// Accepting or rejecting the edits that `pathgen repair` proposes.

const STORE = `pathgen-decisions-${data.review.data}`;
const proposed = new Map(Object.entries(data.edits));
const keyOf = (id, { start, end, new: words }) => JSON.stringify([id, start, end, words]);
let lines = [];

function stored() {
  try {
    return new Map(JSON.parse(localStorage.getItem(STORE)));
  } catch {
    return new Map(); // A browser may refuse a page on disk its storage.
  }
}

const accepts = stored();

function decisionsMade() {
  const ofText = ([id, edits]) =>
    edits.map((edit) => {
      const { start, end, old } = edit;
      return { instr_id: id, start, end, old, new: edit.new, accept: accepts.get(keyOf(id, edit)) };
    });
  return [...proposed].flatMap(ofText).filter(({ accept }) => accept !== undefined);
}

function showDecisions() {
  for (const { key, edit, buttons, state } of lines) {
    const accept = accepts.get(key);
    buttons.forEach((button, at) => button.setAttribute("aria-pressed", accept === !at));
    const unasked = edit.clear ? "It will be made unless you reject it." : "It will be made only if you accept it.";
    state.textContent = accept === undefined ? unasked : accept ? "Accepted." : "Rejected.";
  }
  const total = [...proposed.values()].flat().length;
  byId("decided").textContent = `${decisionsMade().length} of ${counted(total, "edit")} decided`;
}

function decideOn(key, accept) {
  for (const [other, value] of stored()) accepts.set(other, value); // Another tab may have decided some.
  accepts.set(key, accept);
  try {
    localStorage.setItem(STORE, JSON.stringify([...accepts]));
  } catch {
    byId("save").textContent = "Save decisions (a reload loses them)";
  }
  showDecisions();
}

/** Decides on the chosen text's first open edit, or changes the decision on its last. */
export function decide(accept) {
  const line = lines.find(({ key }) => !accepts.has(key)) ?? lines.at(-1);
  if (line) decideOn(line.key, accept);
}

export function showEdits(panel, it) {
  lines = (proposed.get(it.id) ?? []).map((edit) => {
    const key = keyOf(it.id, edit), line = add(panel, "p", { class: "edit" }, `Change “${edit.old}” to “${edit.new}”? `);
    const buttons = ["Accept (A)", "Reject (R)"].map((name) => add(line, "button", {}, name));
    buttons.forEach((button, at) => button.addEventListener("click", () => decideOn(key, !at)));
    return { key, edit, buttons, state: add(line, "span", { class: "note" }) };
  });
  showDecisions();
}

export function watchReview() {
  byId("review").hidden = !proposed.size;
  showDecisions();
  byId("save").addEventListener("click", () => {
    const file = JSON.stringify({ ...data.review, source: data.name, decisions: decisionsMade() }, null, 1);
    const href = URL.createObjectURL(new Blob([file], { type: "application/json" }));
    Object.assign(document.createElement("a"), { href, download: "decisions.json" }).click();
  });
}

export function showWords(it, terms) {
  const focused = byId("main").contains(document.activeElement) && document.activeElement.matches("a");
  byId("title").textContent = [it.id, it.house.name].filter(Boolean).join(" in ");
  const siblings = emptied("siblings"), panel = emptied("words");
  for (const other of it.episode.instructions.length > 1 ? it.episode.instructions : []) {
    const link = add(siblings, "a", { href: linkTo(other.link), title: `${other.id}: ${other.text}` }, other.index);
    if (other === it) link.setAttribute("aria-current", "true");
  }
  addSentences(add(panel, "p", { id: "chosen", dir: "auto" }), it, terms).forEach(([words, sentence], at) => {
    words.className = sentence.edges.length ? "sentence" : "sentence still";
    words.style.cssText = `--colour: ${sentence.colour}; border-color: var(--colour)`;
    if (sentence.number) words.dataset.number = sentence.number;
    words.onmouseenter = () => pointAt(at);
    words.onmouseleave = stopPointing;
    words.onclick = () => stepToEndOf(sentence);
  });
  if (it.twin) {
    const twin = add(panel, "p", { id: "twin", dir: "auto" });
    add(twin, "a", { href: linkTo(it.twin.link) }, `Twin ${it.twin.id}`);
    addSentences(twin, it.twin, terms);
  }
  for (const { word, evidence, suspicion } of it.suspects) {
    add(panel, "p", { class: "evidence" }, `“${word}” is suspect (${suspicion.toFixed(2)}): ${evidence}.`);
  }
  showEdits(panel, it);
  for (const attempt of it.attempts) {
    const line = add(panel, "p", { class: "attempt" });
    add(line, "b", {}, `${attempt.agent.letter}: ${attempt.agent.name} `).style.color = attempt.agent.colour;
    line.append(outcomeOf(attempt));
  }
  if (it.estimated) add(panel, "p", { class: "note" }, "The steps of each sentence are estimated.");
  panel.scrollTop = 0;
  // The link that led here is gone, and the focus would go with it.
  if (focused) (siblings.querySelector("[aria-current]") ?? panel.querySelector("a"))?.focus();
}

/** Returns each sentence with its element. */
function addSentences(parent, it, terms) {
  const hits = hitsIn(it.text, terms);
  let offset = 0;
  return it.sentences.map((sentence) => {
    const element = add(parent, "span");
    for (const [words, mark] of sentence.pieces) {
      addWithHits(mark ? add(element, "span", { class: mark }) : element, words, hits, offset);
      offset += words.length;
    }
    if (!/[。！？．；]$/.test(element.textContent)) parent.append(" ");
    offset += 1;
    return [element, sentence];
  });
}

function outcomeOf({ walk, success, metres, departure, step }) {
  if (!walk) return "has no run for this instruction.";
  if (success === null) return "is not scored, since there is no goal.";
  const how = departure ? `First departure: ${data.departures[departure]}${step ? `, after step ${step}` : ""}` : "It kept to the route";
  return `${success ? "succeeds" : "fails"}, ${metres} from the goal. ${how}.`;
}
