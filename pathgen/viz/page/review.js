// Accepting or rejecting the edits that `pathgen repair` proposes.
import { add, byId, counted } from "./dom.js";
import { data } from "./data.js";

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
