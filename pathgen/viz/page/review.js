// Reviewing the chosen text: a line for each suspect word and edit, and one to keep or drop it.
import { accepting, decisionOf, decisionsOn, editKey, hasCorrection, record, textKey } from "./decisions.js";
import { add, byId, revealIn } from "./dom.js";
import { stepOnRoute } from "./steps.js";

// Each finding has its word's `element` and its `line`. The keys decide on the `active` one.
const inHand = { it: null, findings: [], active: null, choices: [], verdict: null };

export function showReview(panel, it, findings) {
  Object.assign(inHand, { it, findings, active: null, choices: [], verdict: null });
  for (const finding of findings) addFinding(panel, finding);
  if (it.suspicion || decisionOf(textKey(it)) !== undefined) {
    const why = !it.suspicion ? "This text is no longer suspect." : hasCorrection(it) ? "The text as a whole:" : "No correction is proposed for this suspect.";
    inHand.verdict = add(panel, "div", { class: "verdict" }, why);
    const states = ["It stays unless you drop it.", "Kept.", "Dropped."];
    addChoice(inHand.verdict, textKey(it), ["Keep (K)", "Drop (D)"], states, decideText);
  }
  panel.classList.toggle("reviewing", panel.children.length > 0);
  showDecisions();
}

function addFinding(panel, finding) {
  const { it } = inHand, { old, element, evidence, suspicion } = finding, name = it.nameOf(finding);
  const line = (finding.line = add(panel, "div", { class: old ? "finding" : "finding adds" }));
  if (finding.new !== null) {
    finding.key = editKey(it, finding);
    line.classList.add("edit");
    add(line, "p", {}, old ? `Change ${name} to “${finding.new}”?` : `Add “${finding.new.replace(/^[,\s]+|[,\s]+$/g, "")}”?`);
  }
  const standing = finding.proved ? "Proved" : `${finding.key ? "Suspect" : `${name.replace(/^t/, "T")} is suspect`} (${suspicion?.toFixed(2)})`;
  const why = finding.isWithdrawn ? "This page does not propose it, but your decision stands" : old ? `${standing}: ${evidence}` : `Left out: ${evidence}`;
  add(line, "p", { class: "evidence" }, `${why}.`);
  if (finding.key) {
    const states = ["Not made unless you accept it.", "Accepted.", "Rejected."];
    addChoice(line, finding.key, ["Accept (A)", "Reject (R)"], states, (yes) => decideOn(finding, yes));
  }
  line.onclick = element.onclick = (event) => {
    event.stopPropagation(); // The word's sentence would step to its own start.
    activate(finding);
  };
  line.addEventListener("focusin", ({ target }) => target.matches(":focus-visible") && activate(finding));
  line.onmouseenter = line.onmouseleave = ({ type }) => void element.classList.toggle("pointed", type === "mouseenter");
}

/** `states` has the words for undecided, yes and no. */
function addChoice(line, key, names, states, decide) {
  const row = add(line, "p", { class: "choice" });
  const [yes, no, back] = [...names, "Undo"].map((name) => add(row, "button", {}, name));
  yes.onclick = () => decide(true);
  no.onclick = () => decide(false);
  back.onclick = () => record([[key, undefined]]);
  inHand.choices.push({ key, yes, no, back, states, state: add(row, "span", { class: "note" }) });
}

export function showDecisions() {
  for (const { key, yes, no, back, states, state } of inHand.choices) {
    const decision = decisionOf(key);
    yes.setAttribute("aria-pressed", decision === true);
    no.setAttribute("aria-pressed", decision === false);
    back.hidden = decision === undefined;
    state.textContent = states[decision === undefined ? 0 : decision ? 1 : 2];
  }
  for (const { element } of inHand.findings) {
    const sharing = inHand.findings.filter((other) => other.element === element && other.key);
    const accepted = sharing.find(({ key }) => decisionOf(key));
    element.dataset.new = (accepted ?? sharing[0])?.new ?? "";
    element.classList.toggle("accepted", Boolean(accepted));
    element.classList.toggle("rejected", sharing.length > 0 && sharing.every(({ key }) => decisionOf(key) === false));
  }
  byId("chosen").classList.toggle("dropped", Boolean(inHand.it) && decisionOf(textKey(inHand.it)) === false);
}

/** Light a finding's word and line, and go to the step of which its evidence speaks. */
function activate(finding, steps = true) {
  inHand.active = finding;
  for (const { element, line } of inHand.findings) {
    element.classList.toggle("active", element === finding.element);
    line.classList.toggle("active", line === finding.line);
  }
  if (steps && finding.step !== null) stepOnRoute(finding.step);
  revealIn(byId("chosen"), finding.element);
  revealIn(byId("remarks"), finding.line);
}

const firstOpen = () => inHand.findings.find(({ key }) => key && decisionOf(key) === undefined);

/** Someone who is following an agent's walk stays on it. */
export function startReview() {
  const first = firstOpen() ?? inHand.findings.find(({ key }) => key) ?? inHand.findings[0];
  if (first) activate(first, !byId("walker").value);
}

function decideOn(finding, yes) {
  record(yes ? accepting(inHand.it, finding) : [[finding.key, false]]);
}

/** Decide on the active edit, and go on to the text's next open one. */
export function decideEdit(yes) {
  if (!inHand.active?.key) return;
  decideOn(inHand.active, yes);
  activate(firstOpen() ?? inHand.active);
}

export function decideText(stays) {
  if (!inHand.verdict) return;
  record([[textKey(inHand.it), stays]]);
  revealIn(byId("remarks"), inHand.verdict);
}

/** Take back the latest decision on this text. */
export function undo() {
  const latest = decisionsOn(inHand.it).at(-1), finding = latest && inHand.findings.find(({ key }) => key === latest.key);
  if (latest) record([[latest.key, undefined]]);
  if (finding) activate(finding);
}
