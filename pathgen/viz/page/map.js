// The route, its twin, the agents' walks and their key. They are drawn anew when the camera moves.
import { camera, fit, inSight, pixelOf } from "./camera.js";
import { data } from "./data.js";
import { add, byId, counted, emptied } from "./dom.js";
import { addLine, addMark, drawHouse, drawThings, nameRooms, walkLook } from "./house.js";
import { distanceTo, halfSizeOf, Lettering } from "./lettering.js";

const CLEAR_PIXELS = 40; // Farther than this from other legs, one place for a number is as good as another.
// `lit` has `ways`, `nodes` and `things`. `walker` has a `node` and its `facing`, and a `place` if it is not at the node.
const shown = { it: null, floor: 0, lit: {}, walker: null };
let letters;

const pointOf = (node) => pixelOf(shown.it.house.positions[node]);
const fade = (nodes) => (nodes.some((node) => shown.it.house.floors[node] === shown.floor) ? "" : " elsewhere");
const edgeAt = (step) => shown.it.episode.path.slice(step, step + 2);
const gaitAt = (step) => shown.it.house.track?.gaits[step];
const piecesOf = (ways) => ways.flatMap(([, places]) => places.slice(1).map((end, at) => [places[at], end].map(pixelOf)));
const partWay = ([[x0, y0], [x1, y1]], part) => [x0 + part * (x1 - x0), y0 + part * (y1 - y0)];

/** Nothing for a viewpoint on the floor that is shown. */
function floorNote(node) {
  const up = shown.it.house.floors[node] - shown.floor;
  return up ? `, ${counted(Math.abs(up), "floor")} ${up > 0 ? "above" : "below"}` : "";
}

export function showMap(it) {
  Object.assign(shown, { it, floor: null, lit: {}, walker: null });
  const { track, onMap, isKnown, name } = it.house;
  byId("no-map").hidden = !track || onMap || isKnown || !name;
  byId("no-map").textContent = `No map is drawn. If ${name} is an occupancy map, write this page again with --scans and its .yaml file.`;
  const floors = emptied("floors"), count = Math.max(...it.house.floors) + 1;
  for (let floor = 0; floor < count && count > 1; floor++) {
    if (!floor) add(floors, "small", {}, "Floor");
    add(floors, "button", { value: floor }, floor + 1).onclick = () => updateMap({ floor });
  }
  setFloor(it.house.floors[it.episode.path[0]]);
  const { path, radius } = it.episode, { positions } = it.house, [x, y] = positions[path.at(-1)];
  const nodes = [path, it.roomNodes, it.twinPath ?? [], ...it.attempts.map(({ walk }) => walk ?? [])].flat();
  const ring = [-1, 1].map((side) => [x, y].map((at) => at + side * Math.max(radius - 1, 1)));
  fit([...[...new Set(nodes)].map((node) => positions[node]), ...it.things.map(({ place }) => place), ...ring]);
}

export function updateMap({ floor = shown.floor, ...changes }) {
  Object.assign(shown, changes);
  if (floor !== shown.floor) setFloor(floor);
  drawMap();
}

export const floorShown = () => shown.floor;

function setFloor(floor) {
  shown.floor = floor;
  drawHouse(shown.it, floor);
  for (const button of byId("floors").querySelectorAll("button")) {
    button.setAttribute("aria-pressed", Number(button.value) === floor);
  }
}

export function drawMap() {
  const { it, floor, walker } = shown, layer = emptied("over");
  letters = new Lettering();
  drawGlow(layer);
  drawLines(layer);
  const leaders = add(layer, "g");
  drawMarks(layer);
  // The labels that matter most choose their places first.
  numberLegs(layer, leaders);
  nameRooms(layer, letters, it, floor, true, (node, words) => callOut(leaders, node, words, "#666"));
  drawThings(layer, letters, it, floor);
  for (const tag of tagsOf(it)) drawTag(layer, leaders, ...tag);
  nameRooms(layer, letters, it, floor, false);
  for (const [step, words] of it.episode.flights) {
    const spot = letters.beside(partWay(edgeAt(step).map(pointOf), 0.5), words, [11, 18, 28]);
    if (spot) add(layer, "text", { x: spot[0], y: spot[1], class: "flight" }, words);
  }
  if (walker) markAt(layer, "walker", walker.node, walker.facing, walker.place);
}

function drawGlow(layer) {
  const { ways = [], nodes = [], things = [] } = shown.lit;
  for (const [step, places] of ways) addLine(layer, places.map(pixelOf), "glow edge", { "data-step": step });
  for (const node of nodes) addLine(layer, [node, node].map(pointOf), "glow viewpoint", { "data-node": node });
  for (const { place } of things) addLine(layer, [place, place].map(pixelOf), "glow");
}

function drawLines(layer) {
  const { episode: { path, radius, forks }, twinPath, sentences, attempts } = shown.it;
  const [cx, cy] = pointOf(path.at(-1));
  if (path.length > 1) add(layer, "circle", { cx, cy, r: radius * camera.zoom, class: `ring${fade(path.slice(-1))}` });
  if (twinPath) drawWalk(layer, twinPath, "twin-route");
  for (const [step, ways] of forks) for (const way of ways) drawWalk(layer, [path[step], way], "other-way");
  for (const { ways, colour } of sentences) {
    for (const [step, places] of ways) {
      const points = places.map(pixelOf), backing = gaitAt(step) === "back" ? " backing" : "";
      addLine(layer, points, `leg${backing}${fade(edgeAt(step))}`, { stroke: colour, "data-step": step });
      letters.avoidLine(points);
    }
  }
  for (const attempt of attempts.filter(({ walk }) => walk)) {
    // Each keeps to its own lane, so that agents who take the same edge do not hide it or each other.
    const lane = (2 + 4 * (Math.floor(attempt.at / 2) + 1)) * (-1) ** attempt.at;
    drawWalk(layer, attempt.walk, "walk", walkLook(attempt), lane);
  }
}

/** An edge at a time, since those on other floors fade. It runs `lane` pixels to their right. */
function drawWalk(layer, nodes, name, look = {}, lane = 0) {
  nodes.slice(1).forEach((node, at) => {
    const ends = [nodes[at], node], [[x0, y0], [x1, y1]] = ends.map(pointOf);
    const part = lane / (Math.hypot(x1 - x0, y1 - y0) || 1), [dx, dy] = [(y0 - y1) * part, (x1 - x0) * part];
    const points = [[x0 + dx, y0 + dy], [x1 + dx, y1 + dy]];
    addLine(layer, points, name + fade(ends), look);
    letters.avoidLine(points);
  });
}

function markAt(layer, shape, node, degrees, place = shown.it.house.positions[node]) {
  addMark(layer, shape, pixelOf(place), degrees).classList.toggle("elsewhere", Boolean(fade([node])));
}

function drawMarks(layer) {
  const { episode: { path, forks, facing }, house: { track }, twinPath, sentences } = shown.it;
  const mark = (shape, node, radius) => {
    letters.avoidMark(pointOf(node), radius);
    markAt(layer, shape, node);
  };
  const heading = (node, degrees) => {
    const [x, y] = pointOf(node), radians = (degrees * Math.PI) / 180;
    letters.avoidMark([x + 23 * Math.sin(radians), y - 23 * Math.cos(radians)], 8);
    markAt(layer, "heading", node, degrees);
  };
  for (const [step] of forks) mark("fork", path[step], 6);
  if (twinPath) mark("twin-goal", twinPath.at(-1), 11);
  if (path.length > 1) mark("goal", path.at(-1), 11);
  heading(path[0], facing);
  if (track && track.lastFacing !== null) heading(path.at(-1), track.lastFacing);
  mark("start", path[0], 8);
  for (const { ways, colour } of sentences) {
    for (const [step, places] of ways.filter(([step]) => ["rise", "sink"].includes(gaitAt(step)))) {
      addMark(layer, gaitAt(step), pixelOf(places.at(-1))).setAttribute("fill", colour);
      letters.avoidMark(pixelOf(places.at(-1)), 8);
    }
  }
}

/** Each is tied to its leg where that is clearest of the others, and is nearer to it than to them. */
function numberLegs(layer, leaders) {
  const { episode: { path }, sentences } = shown.it;
  const legs = sentences.map(({ ways }) => piecesOf(ways));
  for (const [at, { number, colour, first, last }] of sentences.entries()) {
    const leg = legs[at], others = legs.filter((other) => other !== leg).flat();
    if (!number || !leg.length) continue;
    const points = [0.5, 0.25, 0.75].flatMap((part) => leg.map((line) => partWay(line, part))).filter(inSight);
    const clearance = (point) => Math.min(distanceTo(others, point), CLEAR_PIXELS);
    const point = points.find((it) => clearance(it) === CLEAR_PIXELS) ?? points.sort((a, b) => clearance(b) - clearance(a))[0];
    const isNearest = (place) => distanceTo(leg, place) + 2 < distanceTo(others, place);
    const spot = point && letters.beside(point, number, [6, 12, 20, 30], true, isNearest);
    if (!spot) continue;
    addLine(leaders, [point, spot], "tie", { stroke: colour, "stroke-width": 1.5 });
    const disc = add(layer, "g", { class: `number${fade(path.slice(first, last + 1))}`, transform: `translate(${spot})` });
    add(disc, "circle", { r: 8, fill: colour });
    add(disc, "text", {}, number);
  }
}

/** Each has a node, words and a colour. */
function* tagsOf(it) {
  const { episode: { path }, attempts, findings, twinPath } = it;
  if (fade([path[0]])) yield [path[0], "start", "#222"];
  if (path.length > 1 && fade(path.slice(-1))) yield [path.at(-1), "goal", "#222"];
  for (const { agent: { letter, colour }, walk, metres, departure, step } of attempts) {
    if (walk) yield [walk.at(-1), `${letter} stops${metres ? `, ${metres}` : ""}`, colour];
    if (departure && departure !== "stopped_early") yield [path[step], `${letter} leaves`, colour];
  }
  for (const finding of findings.filter(({ step }) => step !== null)) {
    yield finding.old ? [path[finding.step], `${it.nameOf(finding)}?`, "#b2182b"] : [path[finding.step], "add a turn?", "#00694c"];
  }
  if (twinPath) yield [twinPath.at(-1), "twin's goal", "#666"];
}

/** A place for words, on a line from their viewpoint, since several may speak of one. */
function callOut(leaders, node, words, colour) {
  const point = pointOf(node), spot = letters.beside(point, words, [16, 28, 44, 64, 90], true);
  if (!spot) return null;
  const look = { stroke: colour, fill: colour };
  addLine(leaders, [point, spot], `leader${fade([node])}`, look);
  letters.avoidLine([point, spot]);
  add(leaders, "circle", { cx: point[0], cy: point[1], r: 3.5, class: `pin${fade([node])}`, ...look });
  return spot;
}

function drawTag(layer, leaders, node, about, colour) {
  const words = about + floorNote(node), spot = callOut(leaders, node, words, colour);
  if (!spot) return;
  const [w, h] = halfSizeOf(words), look = { stroke: colour, fill: colour };
  const tag = add(layer, "g", { class: `tag${fade([node])}`, transform: `translate(${spot})`, ...look });
  add(tag, "rect", { x: -w, y: -h, width: 2 * w, height: 2 * h, rx: 4 });
  add(tag, "text", {}, words);
}

// The key to the marks that this instruction's map has.

export function showKey({ episode, house, things, twinPath, attempts }) {
  const key = emptied("key");
  const entry = (words, draw) => {
    const item = add(key, "span");
    draw(add(item, "svg", { viewBox: "-18 -13 36 26" }));
    item.append(words);
  };
  const mark = (words, shape) => entry(words, (svg) => addMark(svg, shape, [0, 0]));
  const line = (words, name, look) => entry(words, (svg) => addLine(svg, [[-15, 0], [15, 0]], name, look));

  entry("start, heading", (svg) => ["heading", "start"].map((shape) => addMark(svg, shape, [-12, 0], 90)));
  if (episode.path.length > 1) mark(`goal, ${episode.radius} m`, "goal");
  if (house.track?.gaits.includes("back")) line("backing up", "leg backing", { stroke: "#222" });
  if (house.track?.gaits.includes("rise")) mark("rising", "rise");
  if (house.track?.gaits.includes("sink")) mark("descending", "sink");
  if (twinPath) line("twin", "twin-route");
  if (episode.forks.length) mark("counterfactual turn", "fork");
  if (things.length) mark("object in the text", "thing");
  if (house.stairs.length || episode.stairs.length) line("stairs", "treads");
  if (episode.path.some((node) => house.floors[node] !== house.floors[episode.path[0]])) {
    line("other floor", "leg elsewhere", { stroke: "#222" });
  }
  const walked = attempts.filter(({ walk }) => walk);
  for (const attempt of walked) line(`${attempt.agent.letter}: ${attempt.agent.name}`, "walk", walkLook(attempt));
  if (walked.length) {
    entry("leaves the route; stops, with metres to go", (svg) => {
      addLine(svg, [[-10, 0], [15, 0]], "leader", { stroke: "#222" });
      add(svg, "circle", { cx: -10, r: 5 });
    });
  }
}
