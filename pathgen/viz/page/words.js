// The chosen instruction's words, its twin's, and what the agents made of it.
import { data, linkTo } from "./data.js";
import { findingsOf } from "./decisions.js";
import { add, byId, emptied } from "./dom.js";
import { showReview } from "./review.js";
import { addWithHits, hitsIn } from "./search.js";
import { pointAt, stepToSentence, stopPointing } from "./steps.js";

export function showWords(it, terms) {
  const focused = byId("main").contains(document.activeElement) && document.activeElement.matches("a");
  byId("title").textContent = [it.id, it.house.name].filter(Boolean).join(" in ");
  const siblings = emptied("siblings"), panel = emptied("remarks"), findings = findingsOf(it);
  for (const other of it.episode.instructions.length > 1 ? it.episode.instructions : []) {
    const link = add(siblings, "a", { href: linkTo(other.link), title: `${other.id}: ${other.text}` }, other.index);
    if (other === it) link.setAttribute("aria-current", "true");
  }
  addSentences(emptied("chosen"), it, terms, findings).forEach(([words, sentence], at) => {
    words.className = sentence.edges.length ? "sentence" : "sentence still";
    words.style.cssText = `--colour: ${sentence.colour}; border-color: var(--colour)`;
    if (sentence.number) words.dataset.number = sentence.number;
    words.onmouseenter = () => pointAt(at);
    words.onmouseleave = stopPointing;
    words.onclick = () => stepToSentence(at);
  });
  showReview(panel, it, findings);
  if (it.twin) {
    const twin = add(panel, "p", { id: "twin", dir: "auto" });
    add(twin, "a", { href: linkTo(it.twin.link) }, `Twin ${it.twin.id}`);
    addSentences(twin, it.twin, terms, []);
  }
  for (const attempt of it.attempts) {
    const line = add(panel, "p", { class: "attempt" });
    add(line, "b", {}, `${attempt.agent.letter}: ${attempt.agent.name} `).style.color = attempt.agent.colour;
    line.append(outcomeOf(attempt));
  }
  if (it.estimated) add(panel, "p", { class: "note" }, "The steps of each sentence are estimated.");
  panel.scrollTop = byId("chosen").scrollTop = 0;
  // The link that led here is gone, and the focus would go with it.
  if (focused) (siblings.querySelector("[aria-current]") ?? panel.querySelector("a"))?.focus();
}

/** Returns each sentence with its element. Each finding gets the `element` that marks its word. */
function addSentences(parent, it, terms, findings) {
  const hits = hitsIn(it.text, terms), { sentences } = it;
  const waiting = findings.map((finding) => ({ start: it.indexAt(finding.start), end: it.indexAt(finding.end), finding }));
  let done = 0;
  return sentences.map((sentence, at) => {
    const words = sentence.pieces.map(([piece]) => piece).join(""), element = add(parent, "span");
    const start = Math.max(it.text.indexOf(words, done), done), end = start + words.length;
    const later = waiting.findIndex((mark) => mark.start > end || (mark.start === end && mark.end > end));
    const marks = waiting.splice(0, later < 0 || at === sentences.length - 1 ? Infinity : later);
    const addUpTo = (holder, index) => {
      addWithHits(holder, words.slice(done - start, Math.max(index, done) - start), hits, done);
      done = Math.max(index, done);
    };
    done = start;
    let last;
    for (const mark of [...marks, ...differences(sentence, start)].sort((a, b) => a.start - b.start)) {
      // Marks that overlap share an element.
      if (!last || mark.start >= done) {
        addUpTo(element, mark.start);
        last = add(element, "span", { class: !mark.finding ? "differs" : mark.finding.old ? "suspect" : "addition" });
        addUpTo(last, mark.end);
      }
      if (mark.finding) mark.finding.element = last;
    }
    addUpTo(element, end);
    if (!/[。！？．；]$/.test(words)) parent.append(" ");
    return [element, sentence];
  });
}

/** Where a sentence that begins at `start` differs from its twin's. */
function* differences({ pieces }, start) {
  for (const [words, mark] of pieces) {
    if (mark === "differs") yield { start, end: start + words.length };
    start += words.length;
  }
}

function outcomeOf({ walk, success, metres, departure, step }) {
  if (!walk) return "has no run for this instruction.";
  if (success === null) return "is not scored, since there is no goal.";
  const how = departure ? `First departure: ${data.departures[departure]}${step ? `, at step ${step}` : ""}` : "It kept to the route";
  return `${success ? "succeeds" : "fails"}, ${metres} from the goal. ${how}.`;
}
