// Finding where a label hides the least. All is in pixels.
import { camera, inSight } from "./camera.js";

const COVERED = 100; // The cost of hiding a label or a mark. That of hiding a dot of a line is 1.
const WAYS = [0, 6, 3, 9, 1, 5, 7, 11, 2, 4, 8, 10].map((at) => [Math.cos, Math.sin].map((f) => f((at * Math.PI) / 6)));
const ruler = document.createElement("canvas").getContext("2d");
ruler.font = "bold 12px system-ui, sans-serif";

export const halfSizeOf = (text) => [Math.max(ruler.measureText(text).width / 2 + 2, 8), 8];

/** From a point to the nearest of some straight lines. */
export function distanceTo(lines, [x, y]) {
  return Math.min(...lines.map(([[x0, y0], [x1, y1]]) => {
    const [dx, dy] = [x1 - x0, y1 - y0], along = ((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy || 1);
    const part = Math.max(0, Math.min(along, 1));
    return Math.hypot(x0 + part * dx - x, y0 + part * dy - y);
  }));
}

export class Lettering {
  dots = [];
  boxes = [[45, camera.height - 18, 45, 18]]; // Middles and half sizes. This one is the scale bar.

  avoidLine(points) {
    points.slice(1).forEach(([x1, y1], at) => {
      const [x0, y0] = points[at], count = Math.min(Math.ceil(Math.hypot(x1 - x0, y1 - y0) / 5), 200);
      for (let dot = 0; dot < count; dot++) {
        this.dots.push([x0 + ((x1 - x0) * dot) / count, y0 + ((y1 - y0) * dot) / count]);
      }
    });
  }

  avoidMark(point, radius) {
    this.boxes.push([...point, radius, radius]);
  }

  /** A place at one of these distances from a point, and one that `suits` if any does. Null out of sight. */
  beside([x, y], text, gaps, needed = false, suits = () => true) {
    if (!inSight([x, y])) return null;
    const [w, h] = halfSizeOf(text);
    const around = (gap) => WAYS.map(([dx, dy]) => {
      const far = gap + 1 / Math.max(Math.abs(dx) / w, Math.abs(dy) / h);
      return [x + far * dx, y + far * dy];
    });
    const places = gaps.flatMap(around);
    return this.among(places.filter(suits), text) ?? this.among(places, text, needed);
  }

  /** The clearest of these places, or null if none is clear. Earlier ones are preferred. */
  among(places, text, needed = false) {
    const [w, h] = halfSizeOf(text);
    const costs = places.map(([x, y], at) => {
      if (x < w || y < h || x + w > camera.width || y + h > camera.height) return 9 * COVERED;
      const hides = ([x1, y1, w1 = 3, h1 = 3]) => Math.abs(x - x1) < w + w1 && Math.abs(y - y1) < h + h1;
      return this.dots.filter(hides).length + COVERED * this.boxes.filter(hides).length + at / 10;
    });
    const least = Math.min(...costs), place = places[costs.indexOf(least)];
    if (least >= COVERED && !needed) return null;
    this.boxes.push([...place, w, h]);
    return place;
  }
}
