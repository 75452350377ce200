// Playing: taking the next step at a steady pace, until it is the last or someone else takes one.
import { byId } from "./dom.js";

const STEP_MILLISECONDS = 200;
let timer = null;

export function pause() {
  clearInterval(timer);
  timer = null;
  byId("play").setAttribute("aria-pressed", false);
}

/** `advance` returns whether there is a step after the one that it took. */
export function playOrPause(advance) {
  if (timer) return pause();
  timer = setInterval(() => advance() || pause(), STEP_MILLISECONDS);
  byId("play").setAttribute("aria-pressed", true);
}
