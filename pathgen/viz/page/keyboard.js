// The keys. A menu or the search box keeps its own.
import { byId, revealRoute } from "./dom.js";
import { focusList, rowAway } from "./list.js";
import { fit, pan, zoomBy } from "./camera.js";
import { decide } from "./review.js";
import { stepBy } from "./steps.js";

const PAN_PIXELS = 60, ZOOM = 1.4;
const REPEAT_MILLISECONDS = 80; // Browsers refuse an address that changes much faster.

export function watchKeys(choose) {
  let last = 0;
  const move = (rows) => (event) => {
    if (event.repeat && event.timeStamp - last < REPEAT_MILLISECONDS) return;
    last = event.timeStamp;
    if (rowAway(rows)) choose(rowAway(rows));
    focusList();
    revealRoute();
  };
  const anywhere = { ArrowUp: move(-1), ArrowDown: move(1), "/": () => byId("search").focus() };
  const inList = { Home: move(-Infinity), End: move(Infinity), PageUp: move(-10), PageDown: move(10) };
  const onMap = {
    ArrowLeft: () => stepBy(-1),
    ArrowRight: () => stepBy(1),
    "Shift ArrowLeft": () => pan(-PAN_PIXELS, 0),
    "Shift ArrowRight": () => pan(PAN_PIXELS, 0),
    "Shift ArrowUp": () => pan(0, -PAN_PIXELS),
    "Shift ArrowDown": () => pan(0, PAN_PIXELS),
    "+": () => zoomBy(ZOOM),
    "=": () => zoomBy(ZOOM),
    "-": () => zoomBy(1 / ZOOM),
    0: () => fit(),
  };
  const ofEdits = { a: () => decide(true), A: () => decide(true), r: () => decide(false), R: () => decide(false) };

  function keysAt(target) {
    if (target.matches("select")) return {};
    if (target.matches("input")) return { Enter: focusList };
    return { ...anywhere, ...(byId("list").contains(target) && inList), ...(!byId("main").hidden && { ...onMap, ...ofEdits }) };
  }

  // A choice from an open menu gives the arrows back. Arrows on a closed one go on choosing.
  let keyIsDown = false;
  // Not as onkeyup or onpointerdown, which cancel the event when they return false.
  for (const name of ["keyup", "pointerdown"]) document.addEventListener(name, () => (keyIsDown = false));
  document.addEventListener("change", ({ target }) => target.matches("select") && !keyIsDown && target.blur());

  document.onkeydown = (event) => {
    keyIsDown = event.key.startsWith("Arrow") || event.key.length === 1 && event.key !== " ";
    if (event.altKey || event.ctrlKey || event.metaKey || event.isComposing) return;
    const name = event.shiftKey && event.key.startsWith("Arrow") ? `Shift ${event.key}` : event.key;
    const action = keysAt(event.target)[name];
    if (!action) return;
    event.preventDefault();
    action(event);
    if (name in onMap) revealRoute();
  };
}
