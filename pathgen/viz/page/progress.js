// The review as a whole: how far it has come, what it leaves out, and saving it.
import { data, instructions, isSample } from "./data.js";
import { accepting, allDecisions, decisionOf, decisionsFile, editKey, editsOf, hasUnstored, isOpen, record, withdrawnOf } from "./decisions.js";
import { add, byId, counted, emptied, numeral } from "./dom.js";
import { framesCaution } from "./frames.js";

const toReview = instructions.filter((it) => it.review), idsHeld = new Set(instructions.map(({ id }) => id));
const repeatedIds = new Set(instructions.filter(({ id, link }) => id !== link).map(({ id }) => id));
const repeated = toReview.find(({ id }) => repeatedIds.has(id));

function provedAndOpen() {
  const isWaiting = (it, edit) => edit.proved && decisionOf(editKey(it, edit)) === undefined;
  return toReview.filter(isOpen).flatMap((it) => editsOf(it).filter((edit) => isWaiting(it, edit)).map((edit) => [it, edit]));
}

export function showProgress() {
  const open = toReview.filter(isOpen).length, proved = provedAndOpen().length;
  byId("review").hidden = byId("review-keys").hidden = !toReview.length && !allDecisions().length;
  byId("decided").textContent = `${numeral(toReview.length - open)} of ${counted(toReview.length, "text")} decided`;
  byId("proved").textContent = `Accept ${counted(proved, "proved edit")}`;
  byId("next").hidden = !open;
  byId("proved").hidden = !proved;

  const withdrawn = instructions.flatMap(withdrawnOf).length;
  const elsewhere = allDecisions().filter(({ id }) => !idsHeld.has(id)).length;
  byId("withdrawn").hidden = !withdrawn;
  const cautions = emptied("cautions");
  for (const words of [
    isSample && "Only the sample was audited. To review every suspect, write the page with --suspects.",
    data.leftOut && `This page lacks ${counted(data.leftOut, "more episode")} to review. Raise --limit.`,
    framesCaution,
    withdrawn && `Saving includes ${counted(withdrawn, "decision")} on edits that are not proposed here. See “No longer proposed” in the menu.`,
    elsewhere && `Saving includes ${counted(elsewhere, "decision")} on texts that this page lacks.`,
    repeated && `Several texts have the id ${repeated.id}, so repair cannot follow a decision on it. Give each a different id first.`,
    hasUnstored() && "This browser does not store your decisions. Save them before you leave.",
  ]) {
    if (words) add(cautions, "p", {}, words);
  }
}

export function watchProgress() {
  byId("proved").onclick = () => record(provedAndOpen().flatMap(([it, edit]) => accepting(it, edit)));
  byId("save").onclick = () => {
    const file = new Blob([JSON.stringify(decisionsFile(), null, 1)], { type: "application/json" });
    Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: "decisions.json" }).click();
  };
}
