// The camera's frame beside the map, with the move that comes next.
import { data } from "./data.js";
import { byId, counted } from "./dom.js";

const { films = [], moves, noRoom } = data.frames ?? {};
// Each episode has a Film of frames.py, or the reason why it has none.
films.forEach((film, at) => (data.episodes[at][typeof film === "string" ? "whyNoFrames" : "film"] = film));
const lacking = data.frames ? data.episodes.filter(({ film }) => !film).length : 0;

export const framesCaution = lacking && `This page has no frames for ${counted(lacking, "episode")}. The list marks them, and each says why.`;

export function momentOf({ moments }, at) {
  const [pose, place, facing, next, step, picture] = moments[at];
  return { pose, place, facing, next, step, picture };
}

export function sayWhyNoFrames({ id, whyNoFrames }) {
  const remedy = whyNoFrames === noRoom ? ` To see these, write the page again with --id ${id}, or with a lower --limit.` : "";
  byId("no-frames").hidden = !whyNoFrames;
  byId("no-frames").textContent = `This episode has no frames here: ${whyNoFrames}.${remedy}`;
}

/** With no film, the map has all the room. */
export function showFrame(film, at) {
  for (const id of ["frame", "play", "scrub"]) byId(id).hidden = !film;
  if (!film) return;
  const { next, picture } = momentOf(film, at);
  byId("picture").src = `data:image/jpeg;base64,${film.jpegs[picture]}`;
  byId("move").textContent = `Next: ${moves[next]}`;
  Object.assign(byId("scrub"), { max: film.moments.length - 1, value: at });
}
