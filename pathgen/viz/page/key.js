// The key to the marks that this instruction's map has.
import { add, emptied } from "./dom.js";
import { data } from "./data.js";
import { addLine, addMark, walkLook } from "./shapes.js";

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
  if (episode.path.length > 1) mark(`goal, ${data.radius} m`, "goal");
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
