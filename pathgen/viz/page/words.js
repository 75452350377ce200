// The chosen instruction's words, its twin's, and what the audit and the agents made of it.
import { add, byId, emptied } from "./dom.js";
import { data } from "./data.js";
import { linkTo } from "./address.js";
import { showEdits } from "./review.js";
import { addWithHits, hitsIn } from "./search.js";
import { pointAt, stepToEndOf, stopPointing } from "./steps.js";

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
