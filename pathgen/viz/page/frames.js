// The camera's frame beside the map, with the move that comes next.
import { data } from "./data.js";
import { add, byId, counted } from "./dom.js";

const { videos = [], moves, noRoom } = data.frames ?? {};
// Each episode has a Video of frames.py, or the reason why it has none.
videos.forEach((video, at) => (data.episodes[at][typeof video === "string" ? "whyNoFrames" : "video"] = video));
const lacking = data.frames ? data.episodes.filter(({ video }) => !video).length : 0;
if (data.frames) add(byId("frame"), "img", { id: "picture", alt: "What the camera sees at this step", decoding: "sync" });

export const framesCaution = lacking && `This page has no frames for ${counted(lacking, "episode")}. The list marks them, and each says why.`;

export function momentOf({ moments }, at) {
  const [pose, place, facing, next, step, picture] = moments[at];
  return { pose, place, facing, next, step, picture };
}

export function sayWhyNoFrames({ id, whyNoFrames }) {
  const remedy = whyNoFrames === noRoom ? ` To see these, write the page again with --id ${id}.` : "";
  byId("no-frames").hidden = !whyNoFrames;
  byId("no-frames").textContent = `The page has no frames for this episode. ${whyNoFrames?.replace(/`(\w+)=`/g, "--$1")}${remedy}`;
}

/** With no video, the map has all the room. */
export function showFrame(video, at) {
  for (const id of ["frame", "play", "scrub"]) byId(id).hidden = !video;
  if (!video) return;
  const { next, picture } = momentOf(video, at);
  byId("picture").src = `data:image/jpeg;base64,${video.jpegs[picture]}`;
  byId("move").textContent = `Next: ${moves[next]}`;
  Object.assign(byId("scrub"), { max: video.moments.length - 1, value: at });
}
