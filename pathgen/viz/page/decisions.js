// What the reviewer has decided. The browser keeps it, for every page and tab of the same data.
// A decision is true (accept, keep) or false (reject, drop), or else undefined.
import { data, instructions } from "./data.js";

const STORE = `pathgen-decisions-${data.review.data}`;
export const editKey = (it, { start, end, new: words }) => JSON.stringify([it.id, start, end, words]);
export const textKey = (it) => JSON.stringify([it.id]);

const unstored = new Map(); // Changes that the browser refused to store.
let decisions, byInstrId, onChange;

function stored() {
  try {
    return new Map(JSON.parse(localStorage.getItem(STORE)));
  } catch {
    return new Map(); // A browser may refuse a page on disk its storage.
  }
}

/** Another tab may have decided since, so this goes before each change and each save. */
function reload() {
  decisions = stored();
  for (const [key, yes] of unstored) {
    decisions.delete(key); // So that the latest comes last.
    if (yes !== undefined) decisions.set(key, yes);
  }
  byInstrId = new Map();
  for (const [key, yes] of decisions) {
    const [id, start, end, words] = JSON.parse(key);
    byInstrId.set(id, [...(byInstrId.get(id) ?? []), { key, id, start, end, new: words, yes }]);
  }
}

reload();

export function watchDecisions(show) {
  onChange = show;
  const refresh = () => (reload(), show());
  for (const name of ["storage", "focus"]) window.addEventListener(name, refresh);
  show();
}

/** Each change is a key and its decision. */
export function record(changes) {
  for (const [key, yes] of changes) unstored.set(key, yes);
  reload();
  try {
    localStorage.setItem(STORE, JSON.stringify([...decisions]));
    unstored.clear();
  } catch {} // They stay in `unstored`, and the page says so.
  onChange();
}

/** Of two edits of the same words, only one can be made. */
export function accepting(it, edit) {
  const rivals = decisionsOn(it).filter(({ start, end, yes }) => yes && (start === edit.start && end === edit.end || start < edit.end && edit.start < end));
  return [...rivals.map(({ key }) => [key, false]), [editKey(it, edit), true]];
}

export const decisionOf = (key) => decisions.get(key);
export const decisionsOn = (it) => byInstrId.get(it.id) ?? [];
export const allDecisions = () => [...byInstrId.values()].flat();
export const hasUnstored = () => unstored.size > 0;
export const editsOf = (it) => it.findings.filter((finding) => finding.new !== null);

/** The edits that were decided on another page of this data, and that this one does not propose. */
export function withdrawnOf(it) {
  const isWithdrawn = ({ key }) => key !== textKey(it) && !editsOf(it).some((edit) => editKey(it, edit) === key);
  return decisionsOn(it).filter(isWithdrawn).map(({ start, end, new: words }) => {
    return { start, end, old: it.text.slice(it.indexAt(start), it.indexAt(end)), new: words, step: null, isWithdrawn: true };
  });
}

export function findingsOf(it) {
  return [...it.findings.map((finding) => ({ ...finding })), ...withdrawnOf(it)].sort((a, b) => a.start - b.start || a.end - b.end);
}

export const hasCorrection = (it) => editsOf(it).some(({ old }) => old);

/** Keeping or dropping a text settles it, and so does a decision on each of its edits. */
export function isOpen(it) {
  if (!it.review || decisionOf(textKey(it)) !== undefined) return false;
  return (it.suspicion > 0 && !hasCorrection(it)) || editsOf(it).some((edit) => decisionOf(editKey(it, edit)) === undefined);
}

export const isDecided = (it) => decisionsOn(it).length > 0 && !isOpen(it);

/** A few words for a row of the list, or none. */
export function statusOf(it) {
  const made = decisionsOn(it), stays = decisionOf(textKey(it));
  if (stays === false) return "dropped";
  if (made.length && isOpen(it)) return "partly decided";
  return [...new Set(made.map(({ key, yes }) => (key === textKey(it) ? "kept" : yes ? "accepted" : "rejected")))].sort().join(", ");
}

/** What `repair` reads. An edit of a text that this page lacks has no `old`. */
export function decisionsFile() {
  reload();
  const olds = new Map(instructions.flatMap((it) => [...withdrawnOf(it), ...editsOf(it)].map((edit) => [editKey(it, edit), edit.old])));
  const ofEdits = allDecisions().filter((one) => one.key !== textKey(one)), ofTexts = allDecisions().filter((one) => one.key === textKey(one));
  return {
    ...data.review,
    source: data.name,
    decisions: ofEdits.map((one) => ({ instr_id: one.id, start: one.start, end: one.end, old: olds.get(one.key), new: one.new, accept: one.yes })),
    dropped: ofTexts.filter(({ yes }) => !yes).map(({ id }) => id),
    kept: ofTexts.filter(({ yes }) => yes).map(({ id }) => id),
  };
}
