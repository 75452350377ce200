// What viewer.py wrote, with names for its arrays' parts, and the address that chooses from it.
import { byId } from "./dom.js";

export const data = JSON.parse(byId("data").textContent);
export const isSample = !data.onlySuspects && data.total > data.episodes.length;

class Instruction {
  constructor(episode, index) {
    this.episode = episode;
    this.index = index;
    this.house = data.houses[episode.house];
    [this.id, this.rawSentences, this.rooms, this.roomNodes, this.estimated, this.rawAttempts, this.spaced, this.review] =
      episode.said[index];
  }

  // These are made on demand, so that a large page opens quickly.

  get text() {
    const wordsOf = ([pieces]) => pieces.map(([words]) => words).join("");
    return (this.spaced ??= this.rawSentences.map(wordsOf).join(" "));
  }

  get sentences() {
    return this.rawSentences.map(([pieces, number, colour, first, last, steps, things, driven]) => {
      const ways = driven ?? Array.from({ length: last - first }, (_, at) => this.wayAt(first + at));
      const leg = ways.map(([step]) => step), others = steps.filter((step) => !leg.includes(step));
      const spokenOf = [...ways, ...[...new Set(others)].map((step) => this.wayAt(step))];
      return { pieces, number, colour, first, last, things, ways, spokenOf, edges: spokenOf.map(([step]) => step) };
    });
  }

  /** A way is a step of the route, and the places along it. */
  wayAt(step) {
    const { track, positions } = this.house;
    return [step, track?.ways[step] ?? this.episode.path.slice(step, step + 2).map((node) => positions[node])];
  }

  get things() {
    return [...new Set(this.sentences.flatMap(({ things }) => things))].map((at) => this.thing(at));
  }

  thing(at) {
    const [name, floor, x, y, measured] = this.house.things[at];
    return { name, floor, place: [x, y], measured };
  }

  /** Its suspect words and proposed edits, as `Finding` in review.py has them. */
  get findings() {
    return this.review?.findings ?? [];
  }

  /** It is 0 unless the audit flags the text. */
  get suspicion() {
    return this.review?.suspicion ?? 0;
  }

  /** Python's offsets count an emoji once, and JavaScript's count it twice. */
  indexAt(offset) {
    return [...this.text].slice(0, offset).join("").length;
  }

  /** A finding's word, and which one it is if the text has it more than once: the 2nd “left”. */
  nameOf({ start, old }) {
    const words = (text) => ` ${text.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "  ").trim()} `;
    const countIn = (text) => words(text).split(words(old)).length - 1;
    const place = countIn(this.text.slice(0, this.indexAt(start))) + 1;
    const ending = { one: "st", two: "nd", few: "rd" }[new Intl.PluralRules("en", { type: "ordinal" }).select(place)];
    return countIn(this.text) > 1 ? `the ${place}${ending ?? "th"} “${old}”` : `“${old}”`;
  }

  /** One for each agent. That of an agent with no run has no `walk`. */
  get attempts() {
    return data.agents.map((agent, at) => {
      const [walk, success, metres, departure, step] = this.rawAttempts[at] ?? [];
      return { agent, at, walk, success, metres, departure, step };
    });
  }

  get twin() {
    const others = byPathId.get(this.episode.twin);
    return others?.[this.index] ?? others?.[0];
  }

  /** The twin's path, if it can be drawn on this map. */
  get twinPath() {
    return this.twin?.house === this.house ? this.twin.episode.path : null;
  }
}

for (const episode of data.episodes) episode.instructions = episode.said.map((_, at) => new Instruction(episode, at));
export const instructions = data.episodes.flatMap((episode) => episode.instructions);

// An instruction's `link` is its id. Where a file repeats an id, the later ones get ~2, ~3 and so on.
const byLink = new Map(), byPathId = new Map(), uses = new Map();
for (const it of instructions) {
  uses.set(it.id, (uses.get(it.id) ?? 0) + 1);
  it.link = uses.get(it.id) > 1 ? `${it.id}~${uses.get(it.id)}` : it.id;
  byLink.set(it.link, it);
  if (!byPathId.has(it.episode.id)) byPathId.set(it.episode.id, it.episode.instructions);
}

/** By an instr_id, or by a path_id for its first. */
export const instructionOf = (id) => byLink.get(id) ?? byPathId.get(id)?.[0];

// The address says what is shown: page.html#4332_1?search=kitchen&stairs=yes

export function readAddress() {
  const [id, ...query] = location.hash.slice(1).split("?");
  return { id: decoded(id), filters: Object.fromEntries(new URLSearchParams(query.join("?"))) };
}

export function linkTo(id, filters = readAddress().filters) {
  const query = String(new URLSearchParams(Object.entries(filters).filter(([, value]) => value)));
  return `#${encodeURIComponent(id)}${query && "?"}${query}`;
}

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text; // Typed by hand, with a bare %.
  }
}
