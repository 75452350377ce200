// Stepping along the route or an agent's walk, and lighting the words and edges that go together.
// Step k is the move from the walk's place k, with the turn onto it, as in the audit's evidence.
// An episode with frames is stepped through by its actions instead, of which a step has many.
import { keepInSight } from "./camera.js";
import { data } from "./data.js";
import { add, byId, revealIn } from "./dom.js";
import { momentOf, sayWhyNoFrames, showFrame } from "./frames.js";
import { floorShown, updateMap } from "./map.js";
import { pause, playOrPause } from "./play.js";

const SHORTEST_METRES = 0.05; // An edge shorter than this has no bearing.
const walking = { it: null, step: 0, floorBefore: null };

/** The route counts as a walk that never leaves it. */
const attemptNow = () => walking.it.attempts[byId("walker").value] ?? { walk: walking.it.episode.path };
const videoNow = () => (byId("walker").value ? undefined : walking.it.episode.video);
const lastStep = () => (videoNow()?.moments ?? attemptNow().walk ?? [0]).length - 1;

export function watchSteps() {
  data.agents.forEach(({ letter, name }, value) => add(byId("walker"), "option", { value }, `${letter}: ${name}`));
  byId("walker").hidden = !data.agents.length;
  byId("walker").onchange = () => stepTo(0);
  byId("back").onclick = () => stepBy(-1);
  byId("ahead").onclick = () => stepBy(1);
  byId("scrub").oninput = ({ target }) => stepTo(target.valueAsNumber);
  byId("play-key").hidden = !data.frames;
  byId("play").onclick = () => {
    if (walking.step === lastStep()) stepTo(0);
    playOrPause(() => {
      goTo(walking.step + 1);
      return walking.step < lastStep();
    });
  };
}

export function startSteps(it) {
  Object.assign(walking, { it, step: 0, floorBefore: null });
  pause();
  sayWhyNoFrames(it.episode);
  showStep();
  revealLit();
}

const revealLit = () => revealIn(byId("chosen"), byId("chosen").querySelector(".lit"));

export const stepBy = (steps) => stepTo(walking.step + steps);

export function stepOnRoute(step) {
  byId("walker").value = "";
  const video = videoNow();
  stepTo(video ? video.moments.findIndex((_, at) => momentOf(video, at).step >= step) : step);
}

export function stepToSentence(index) {
  byId("walker").value = "";
  const { edges, first } = walking.it.sentences[index], video = videoNow();
  stepTo(video ? video.begins[walking.it.index][index] : edges.length ? Math.min(...edges) : first);
}

function stepTo(step) {
  pause();
  goTo(step);
}

function goTo(step) {
  const { walk } = attemptNow(), { floors, positions } = walking.it.house;
  walking.step = Math.max(0, Math.min(step, lastStep()));
  walking.floorBefore = null;
  const moment = videoNow() && momentOf(videoNow(), walking.step), node = walk?.[moment?.step ?? walking.step];
  showStep(walk && floors[node]);
  revealLit();
  if (walk) keepInSight(moment?.place ?? positions[node]);
}

function showStep(floor) {
  showFrame(videoNow(), walking.step);
  if (videoNow()) showMoment(videoNow(), floor);
  else showPlace(floor);
}

function showMoment(video, floor) {
  const { it, step: at } = walking, { pose, place, facing, step } = momentOf(video, at), last = lastStep();
  const lastPose = it.house.track.poses.at(-1), count = last === lastPose && at === pose ? "" : ` · after ${at} of ${last} actions`;
  byId("step").textContent = byId("step").title = `Step ${pose} of ${lastPose}${count}`;
  byId("back").disabled = byId("ahead").disabled = false;

  // A sentence that has no actions to itself is lit with those that it speaks of.
  const begins = video.begins[it.index], latest = begins.findLastIndex((begin) => begin <= at);
  const joins = (index) => begins[index] === (begins[index + 1] ?? last) && (begins[index] === at || it.sentences[index].edges.includes(step));
  lightWords(begins.map((_, index) => index === latest || joins(index)));
  updateMap({ floor, walker: { node: it.episode.path[step], place, facing }, lit: {} });
}

function showPlace(floor) {
  const { it: { house, sentences }, step } = walking, { agent, walk, step: left } = attemptNow();
  const node = walk?.[step], room = house.areas.find(({ nodes }) => nodes.includes(node))?.kind;
  // A trajectory's steps are its logged poses, of which the stepper visits those of the outline.
  const numberOf = (at) => house.track?.poses[walk[at]] ?? at;
  const where = walk && [`Step ${numberOf(step)} of ${numberOf(walk.length - 1)}`, room, !house.track && house.viewpoints[node]];
  const facts = where || [`${agent.letter} has no run`];
  byId("step").textContent = byId("step").title = facts.filter(Boolean).join(" · ");
  byId("back").disabled = byId("ahead").disabled = !walk;

  // The words speak of a walk only until it leaves the route.
  const { path } = walking.it.episode, isThere = Boolean(walk) && step <= (left ?? Infinity) && step < path.length;
  const onRoute = isThere && step < Math.min(left ?? Infinity, path.length - 1, walk.length - 1);
  lightWords(sentences.map(({ edges, first }) => (edges.length ? onRoute && edges.includes(step) : isThere && first === step)));
  const walker = step ? { node, facing: facingAfter(walk.slice(0, step + 1)) } : null;
  updateMap({ floor, walker, lit: { ways: onRoute ? [walking.it.wayAt(step)] : [] } });
}

function facingAfter(nodes) {
  const { track } = walking.it.house;
  if (track) return track.facings.slice(0, nodes.length).findLast((facing) => facing !== null) ?? walking.it.episode.facing;
  const places = nodes.map((node) => walking.it.house.positions[node]);
  for (let at = places.length - 1; at > 0; at--) {
    const [dx, dy] = [0, 1].map((axis) => places[at][axis] - places[at - 1][axis]);
    if (Math.hypot(dx, dy) >= SHORTEST_METRES) return (Math.atan2(dx, dy) * 180) / Math.PI;
  }
  return walking.it.episode.facing;
}

/** Light a sentence's edges, or else its viewpoint, and its objects, on the floor where it ends. */
export function pointAt(index) {
  const { it } = walking, { sentences } = it, { spokenOf: ways, last, things } = sentences[index], node = it.episode.path[last];
  walking.floorBefore ??= floorShown();
  lightWords(sentences.map((_, at) => at === index));
  const lit = { ways, nodes: ways.length ? [] : [node], things: things.map((at) => it.thing(at)) };
  updateMap({ floor: it.house.floors[node], lit });
}

export function stopPointing() {
  showStep(walking.floorBefore ?? undefined);
  walking.floorBefore = null;
}

function lightWords(lit) {
  byId("chosen").querySelectorAll(".sentence").forEach((words, at) => words.classList.toggle("lit", lit[at]));
}
