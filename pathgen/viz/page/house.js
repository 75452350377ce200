// The house under the route: one floor's rooms, stairs and graph, and the objects that the text names.
import { camera, pixelOf } from "./camera.js";
import { data } from "./data.js";
import { add, emptied } from "./dom.js";

// The marks and lines that the map and its key share.

const STAR = "M0-13L3-4H12L5 2L8 11L0 5L-8 11L-5 2L-12-4H-3Z";
const SHAPES = {
  start: "M-7 0a7 7 0 1 0 14 0a7 7 0 1 0-14 0",
  heading: "M0-7V-24m-4 0h8L0-32Z",
  goal: STAR,
  "twin-goal": STAR,
  fork: "M0-6L6 0L0 6L-6 0Z",
  rise: "M0-9L8 6H-8Z",
  sink: "M0 9L8-6H-8Z",
  thing: "M-3-3h6v6h-6Z",
  walker: "M0-12L8 9L0 4L-8 9Z",
};
const DASHES = ["7 4", "9 4 1 4", "3 4", "14 5"];

export const through = (points) => `M${points.join("L")}`;

export function addLine(parent, points, name, more = {}) {
  return add(parent, "path", { d: through(points), class: name, ...more });
}

export function addMark(parent, shape, point, degrees = 0) {
  return add(parent, "path", { d: SHAPES[shape], class: shape, transform: `translate(${point}) rotate(${degrees})` });
}

export const walkLook = ({ agent, at }) => ({ stroke: agent.colour, "stroke-dasharray": DASHES[at % DASHES.length] });

const NAMED_ONCE_METRES = 1.5; // The chairs at one table share a name.

/** The floor's areas, and those on the others that the route enters or the text means. */
function areasShown({ house, episode, roomNodes }, floor) {
  const matters = (node) => episode.path.includes(node) || roomNodes.includes(node);
  return house.areas.filter((area) => area.floor === floor || (area.kind && area.nodes.some(matters)));
}

export function drawHouse(it, floor) {
  const world = emptied("world"), { positions, floors, links, stairs, track } = it.house;
  if (it.house.onMap) {
    const { href, width, height, matrix } = data.map;
    add(world, "image", { href, width, height, transform: `matrix(${matrix})`, class: "occupancy" });
  }
  const placesOf = (nodes) => nodes.map((node) => positions[node]);
  const isHere = (nodes) => nodes.some((node) => floors[node] === floor);
  const areas = areasShown(it, floor), outline = ({ rings }) => rings.map((ring) => `${through(ring)}Z`).join("");
  for (const area of areas.filter((area) => area.floor === floor)) {
    add(world, "path", { d: outline(area), class: "area", fill: area.tint, "data-kind": area.kind });
  }
  add(world, "path", { d: areas.filter((area) => area.floor !== floor).map(outline).join(""), class: "outline" });
  add(world, "path", { d: links.filter(isHere).map(placesOf).map(through).join(""), class: "link" });
  const spots = track ? [] : positions.filter((_, node) => floors[node] === floor);
  add(world, "path", { d: spots.map((spot) => through([spot, spot])).join(""), class: "spot" });
  // Treads that met those of the route would cross them.
  const climbed = it.episode.stairs, taken = climbed.flat();
  const others = stairs.filter((ends) => isHere(ends) && !ends.some((node) => taken.includes(node)));
  for (const ends of [...climbed, ...others]) {
    addLine(world, track?.ways[ends[0]] ?? placesOf(ends), isHere(ends) ? "treads" : "treads elsewhere");
  }
}

export function drawThings(layer, letters, { things }, floor) {
  const named = [];
  for (const { place } of things) letters.avoidMark(pixelOf(place), 4);
  for (const thing of things) {
    const point = pixelOf(thing.place), mark = addMark(layer, "thing", point);
    mark.classList.toggle("guessed", !thing.measured);
    mark.classList.toggle("elsewhere", thing.floor !== floor);
    add(mark, "title", {}, thing.name);
    const isNear = ([x, y]) => Math.hypot(x - point[0], y - point[1]) < NAMED_ONCE_METRES * camera.zoom;
    if (named.some(([name, at]) => name === thing.name && isNear(at))) continue;
    const spot = letters.beside(point, thing.name, [5, 10]);
    if (!spot) continue;
    const name = add(layer, "text", { x: spot[0], y: spot[1], class: "thing-name" }, thing.name);
    name.classList.toggle("elsewhere", thing.floor !== floor);
    named.push([thing.name, point]);
  }
}

/** Those that the text names, as near to the route as can be, or else the others. `callOut` finds
 * a place, on a line from its viewpoint, for a room that the text means and whose floor is full. */
export function nameRooms(layer, letters, it, floor, named, callOut) {
  const route = it.episode.path.map((node) => it.house.positions[node]);
  const offRoute = ([x, y]) => Math.min(...route.map(([x1, y1]) => Math.hypot(x - x1, y - y1)));
  for (const [words, x, y, isRoom] of it.house.onMap && named ? data.map.names : []) {
    const point = pixelOf([x, y]), spot = letters.beside(point, words, [5, 10]);
    if (!isRoom) addMark(layer, "thing", point);
    if (spot) add(layer, "text", { x: spot[0], y: spot[1], class: isRoom ? "room-name" : "thing-name" }, words);
  }
  for (const area of areasShown(it, floor)) {
    if (!area.kind || it.rooms.includes(area.kind) !== named) continue;
    const words = area.kind + (area.floor > floor ? " above" : area.floor < floor ? " below" : "");
    const spots = named ? [...area.spots].sort((a, b) => offRoute(a) - offRoute(b)) : area.spots;
    // The middle of a hallway is where the route runs.
    const nudged = [0, -12, 12].flatMap((down) => spots.map(pixelOf).map(([x, y]) => [x, y + down]));
    const meant = area.nodes.find((node) => it.roomNodes.includes(node));
    const spot = letters.among(nudged, words) ?? (meant === undefined ? null : callOut(meant, words));
    if (!spot) continue;
    const name = add(layer, "text", { x: spot[0], y: spot[1], class: "room-name" }, words);
    name.classList.toggle("named", named);
    name.classList.toggle("elsewhere", area.floor !== floor);
  }
}
