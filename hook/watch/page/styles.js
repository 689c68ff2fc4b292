/** The colour and radius of each atom. */
import { themeColor } from "./dom.js";

const [ELEMENT, TRACE, WATER] = [7, 8, 32]; // the bits of a kind
const [UNKNOWN, HYDROGEN, CARBON, OTHER] = [0, 1, 2, 7];

/** @param {string} color as #rrggbb */
export const rgb = (color) => [1, 3, 5].map((at) => parseInt(color.slice(at, at + 2), 16));

const mix = (a, b, part) => a.map((x, c) => x + part * (b[c] - x));

/**
 * @param {{kinds: Uint8Array, bonds: Int32Array}} atoms
 * @param {Uint8Array} steered
 * @param {boolean} trace
 */
export function styleAtoms({ kinds, bonds }, steered, trace) {
  const names = ["carbon", "hydrogen", "water", "steered", "series-0", "series-1"];
  const [carbon, hydrogen, water, marked, first, last] = names.map(themeColor).map(rgb);
  const others = ["#4f7df2", "#ee4b4b", "#e3c73c", "#ef8f35", "#a96fe0"].map(rgb);
  const elements = [carbon, hydrogen, carbon, ...others];
  const bonded = new Uint8Array(kinds.length);
  for (const end of bonds) bonded[end] = 1;
  const solvated = kinds.some((kind) => !(kind & WATER));
  const traced = trace ? kinds.reduce((sum, kind) => sum + Boolean(kind & TRACE), 0) : 0;
  const styles = new Uint8Array(4 * kinds.length);
  let along = 0;
  kinds.forEach((kind, j) => {
    const element = kind & ELEMENT;
    let [color, radius] = [elements[element], element === HYDROGEN ? 0.22 : 0.36];
    if (trace && kind & TRACE) [color, radius] = [mix(first, last, along++ / traced), 0.6];
    else if (kind & WATER && solvated) [color, radius] = [water, 0.07];
    else if (!bonded[j] && element !== HYDROGEN) radius = element === OTHER ? 0.9 : 0.6;
    if (steered[j]) {
      const plain = element === CARBON || element === UNKNOWN || kind & (WATER | TRACE);
      [color, radius] = [plain ? marked : color, Math.max(radius, 0.22)];
    }
    styles.set(color, 4 * j);
    styles[4 * j + 3] = 100 * radius;
  });
  return styles;
}
