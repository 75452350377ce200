// Which part of the house is in sight. Places are in metres with y up, and pixels have y down.
import { byId } from "./dom.js";

const EDGE_PIXELS = 30, LEAST_METRES = 8;
// `zoom` is in pixels a metre. Until the user moves it, the camera keeps its `subject` in sight.
export const camera = { x: 0, y: 0, zoom: 30, width: 0, height: 0, subject: [], moved: false };
let redraw = () => {};

export function pixelOf([x, y]) {
  return [camera.width / 2 + (x - camera.x) * camera.zoom, camera.height / 2 - (y - camera.y) * camera.zoom];
}

export function fit(subject = camera.subject) {
  Object.assign(camera, { subject, moved: false });
  const { width, height } = byId("map").getBoundingClientRect();
  const [[x, across], [y, up]] = [0, 1].map((axis) => {
    const values = subject.map((place) => place[axis]), low = Math.min(...values), high = Math.max(...values);
    return [(low + high) / 2, Math.max(high - low + 2, LEAST_METRES)];
  });
  look(x, y, Math.min((width - EDGE_PIXELS) / across, (height - EDGE_PIXELS) / up));
}

export function pan(right, down) {
  camera.moved = true;
  look(camera.x + right / camera.zoom, camera.y - down / camera.zoom, camera.zoom);
}

/** The pixel that is this far from the middle stays in place. */
export function zoomBy(factor, right = 0, down = 0) {
  const zoom = bounded(camera.zoom * factor), shift = 1 / camera.zoom - 1 / zoom;
  camera.moved = true;
  look(camera.x + right * shift, camera.y - down * shift, zoom);
}

export const inSight = ([x, y]) => x >= 0 && y >= 0 && x <= camera.width && y <= camera.height;

export function keepInSight(place) {
  if (!inSight(pixelOf(place))) look(...place, camera.zoom);
}

const bounded = (zoom) => Math.max(0.1, Math.min(zoom, 1000));

function look(x, y, wanted) {
  const { width, height } = byId("map").getBoundingClientRect(), zoom = bounded(wanted);
  Object.assign(camera, { x, y, zoom, width, height });
  byId("world").setAttribute("transform", `translate(${pixelOf([0, 0])}) scale(${zoom} ${-zoom})`);
  const metres = [0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500].find((size) => size * zoom >= 40);
  byId("scale").textContent = `${metres} m`;
  byId("scale").style.width = `${metres * zoom}px`;
  redraw();
}

export function watchCamera(onMove) {
  const map = byId("map");
  const held = new Map(); // The last event of the mouse, or of each finger.
  const fromMiddle = ({ clientX, clientY }) => {
    const box = map.getBoundingClientRect();
    return [clientX - box.x - box.width / 2, clientY - box.y - box.height / 2];
  };
  redraw = onMove;
  map.addEventListener("pointerdown", (event) => {
    map.setPointerCapture(event.pointerId);
    held.set(event.pointerId, event);
  });
  map.addEventListener("lostpointercapture", ({ pointerId }) => held.delete(pointerId));
  map.addEventListener("pointermove", (event) => {
    const before = held.get(event.pointerId), other = [...held.values()].find((finger) => finger !== before);
    if (!before) return;
    held.set(event.pointerId, event);
    if (!other) return pan(before.clientX - event.clientX, before.clientY - event.clientY);
    const spread = ({ clientX, clientY }) => Math.hypot(clientX - other.clientX, clientY - other.clientY) || 1;
    zoomBy(spread(event) / spread(before), ...fromMiddle(other));
  });
  map.addEventListener("wheel", (event) => {
    event.preventDefault();
    zoomBy(Math.exp(-event.deltaY / 500), ...fromMiddle(event));
  }, { passive: false });
  byId("fit").onclick = () => fit();
  new ResizeObserver(([{ contentRect: { width, height } }]) => {
    if (!width || Math.hypot(width - camera.width, height - camera.height) < 1) return;
    if (camera.moved) pan(0, 0);
    else fit();
  }).observe(byId("stage"));
}
