// The keyboard.
import { fit, pan, zoomBy } from "./camera.js";
import { byId, revealRoute } from "./dom.js";
import { focusList, rowAway } from "./list.js";
import { decideEdit, decideText, undo } from "./review.js";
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
    p: () => byId("play").hidden || byId("play").click(),
  };
  const ofReview = {
    a: () => decideEdit(true),
    r: () => decideEdit(false),
    k: () => decideText(true),
    d: () => decideText(false),
    u: undo,
    n: () => byId("next").click(),
  };

  // A menu stays focused after use. It keeps its arrows only for someone who came by the keyboard.
  let pointedAt = null, arrowIsDown = false;
  document.addEventListener("pointerdown", ({ target }) => ([pointedAt, arrowIsDown] = [target.closest("select"), false]));
  document.addEventListener("focusout", ({ target }) => target === pointedAt && document.hasFocus() && (pointedAt = null));
  document.addEventListener("keyup", () => (arrowIsDown = false));
  document.addEventListener("change", ({ target }) => target.matches("select") && !arrowIsDown && target.blur());

  function keysAt(target) {
    const isShown = !byId("main").hidden, reviewing = isShown && !byId("review").hidden && ofReview;
    if (target === byId("search")) return { Enter: focusList };
    if (target.matches("select") && target !== pointedAt) return { Enter: focusList, Escape: focusList, ...reviewing };
    return { ...anywhere, ...(byId("list").contains(target) && inList), ...(isShown && onMap), ...reviewing };
  }

  document.onkeydown = (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey || event.isComposing) return;
    const { key, target } = event;
    arrowIsDown = key.startsWith("Arrow");
    const name = event.shiftKey && arrowIsDown ? `Shift ${key}` : key.length === 1 ? key.toLowerCase() : key;
    const action = keysAt(target)[name];
    if (!action) return;
    event.preventDefault();
    if (event.repeat && name in ofReview) return; // A held key would decide on edits unseen.
    if (target.matches("select")) target.blur();
    action(event);
    if (name in onMap || name in ofReview) revealRoute();
  };
}
