// Finding words in a text, and marking them.
import { add } from "./dom.js";

/** A pattern for each word or "quoted phrase". */
export function termsOf(query = "") {
  const terms = [...query.matchAll(/["“”]([^"“”]*)["“”]?|[^\s"“”]+/g)].map(([all, quoted]) => quoted ?? all);
  const escaped = (term) => term.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/\s+/g, "\\s+");
  return terms.filter((term) => term.trim()).map((term) => new RegExp(escaped(term), "gi"));
}

export const hasAll = (text, terms) => terms.every((term) => text.search(term) >= 0);

/** The start and end of each hit, in order. */
export function hitsIn(text, terms) {
  const hits = terms.flatMap((term) => [...text.matchAll(term)]);
  return hits.map((hit) => [hit.index, hit.index + hit[0].length]).sort(([a], [b]) => a - b);
}

/** Append `words`, which begin at `offset` of the text that has these hits. */
export function addWithHits(parent, words, hits, offset = 0) {
  let done = 0;
  for (const hit of hits) {
    const [start, end] = hit.map((at) => Math.min(Math.max(at - offset, done), words.length));
    if (start === end) continue;
    parent.append(words.slice(done, start));
    add(parent, "mark", {}, words.slice(start, end));
    done = end;
  }
  parent.append(words.slice(done));
}
