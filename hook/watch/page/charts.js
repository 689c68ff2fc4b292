/** Line charts, and the picture of a free energy. */
import { clearCanvas, make, setText, short, themeColor } from "./dom.js";
import { rgb } from "./styles.js";

const MARGIN = { left: 46, right: 6, top: 6, bottom: 17 };
const MOST_POINTS = 800;

function rangeOf(values) {
  const finite = values.filter(Number.isFinite);
  const low = finite.reduce((a, b) => Math.min(a, b), Infinity);
  const high = finite.reduce((a, b) => Math.max(a, b), -Infinity);
  if (!finite.length) return [0, 1];
  return high - low > 1e-9 * Math.abs(high) ? [low, high] : [low - 0.5, high + 0.5];
}

function ticksOf([low, high], most) {
  const decade = 10 ** Math.floor(Math.log10((high - low) / most));
  const step = [1, 2, 5, 10].map((n) => n * decade).find((size) => (high - low) / size <= most);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
}

/** Draws the axes, and gives the maps from values to the canvas. */
function drawAxes(canvas, xRange, yRange) {
  const { pen, width, height } = clearCanvas(canvas);
  const map =
    ([low, high], from, to) =>
    (value) =>
      from + ((to - from) * (value - low)) / (high - low);
  const x = map(xRange, MARGIN.left, width - MARGIN.right);
  const y = map(yRange, height - MARGIN.bottom, MARGIN.top);
  pen.textAlign = "right";
  for (const tick of ticksOf(yRange, 4)) {
    pen.fillStyle = themeColor("line");
    pen.fillRect(MARGIN.left, Math.round(y(tick)), width - MARGIN.left - MARGIN.right, 1);
    pen.fillStyle = themeColor("faint");
    pen.fillText(short(tick, 5), MARGIN.left - 5, y(tick) + 4);
  }
  pen.textAlign = "center";
  for (const tick of ticksOf(xRange, 4)) pen.fillText(short(tick, 12), x(tick), height - 2);
  return { pen, x, y };
}

function drawLine({ pen, x, y }, xs, ys, color, dashes = []) {
  pen.strokeStyle = themeColor(color);
  pen.lineWidth = dashes.length ? 1.2 : 1.6;
  pen.setLineDash(dashes);
  pen.beginPath();
  ys.forEach((value, i) => {
    if (Number.isFinite(value))
      pen[Number.isFinite(ys[i - 1]) ? "lineTo" : "moveTo"](x(xs[i]), y(value));
  });
  pen.stroke();
}

class Figure {
  constructor(className = "") {
    this.caption = make("figcaption");
    this.canvas = make("canvas", { role: "img" });
    this.element = make("figure", { className }, this.caption, this.canvas);
  }

  name(text) {
    setText(this.caption, text);
    this.canvas.ariaLabel = text;
  }
}

/** A quantity against the step, perhaps with its target. It keeps all of the run that it has seen,
 * ever more thinly. */
export class History extends Figure {
  constructor(color) {
    super();
    Object.assign(this, { color, rows: [], stride: 1, offered: 0 });
  }

  add(name, unit, step, value, target) {
    this.name(
      `${name} ${short(value)} ${unit}${Number.isFinite(target) ? `, target ${short(target)}` : ""}`,
    );
    // The engine has gone back to a checkpoint, or has made no step.
    while (this.rows.length && this.rows[this.rows.length - 1][0] >= step) this.rows.pop();
    if (this.offered++ % this.stride === 0) this.rows.push([step, value, target]);
    if (this.rows.length > MOST_POINTS) {
      this.rows = this.rows.filter((_, i) => i % 2 === 0);
      this.stride *= 2;
    }
    // Drawing waits for the screen, so that a slow browser draws less, and does not fall behind.
    cancelAnimationFrame(this.drawing);
    this.drawing = requestAnimationFrame(() => this.draw());
  }

  draw() {
    const [steps, values, targets] = [0, 1, 2].map((column) => this.rows.map((row) => row[column]));
    const axes = drawAxes(this.canvas, rangeOf(steps), rangeOf([...values, ...targets]));
    drawLine(axes, steps, targets, "series-1", [4, 3]);
    drawLine(axes, steps, values, this.color);
    this.canvas.dataset.points = this.rows.length;
  }
}

const pointsOf = ({ first, spacing, count }) =>
  Array.from({ length: count }, (_, i) => first + i * spacing);
export const unitOf = ({ unit }) => ({ A: "Å", deg: "°" })[unit] || unit;
const titleOf = (axis) => (axis.unit ? `${axis.name} (${unitOf(axis)})` : axis.name);

export class Profile extends Figure {
  constructor() {
    super("tall");
  }

  show(profile) {
    this.canvas.hidden = !profile.axes;
    if (!profile.axes) this.name(`No free energy yet: ${profile.note}`);
    else if (profile.axes.length === 1) this.drawCurve(profile);
    else this.drawSurface(profile);
  }

  drawCurve({ axes: [axis], free_energy: energies, error, method }) {
    this.name(`Free energy (kcal/mol) along ${titleOf(axis)}, with its standard error; ${method}`);
    const xs = pointsOf(axis);
    const band = [-1, 1].map((sign) =>
      energies.map((f, i) => (f === null ? f : f + sign * error[i])),
    );
    const axes = drawAxes(this.canvas, rangeOf(xs), rangeOf(band.flat()));
    for (const edge of band) drawLine(axes, xs, edge, "faint", [2, 3]);
    drawLine(axes, xs, energies, "series-2");
  }

  drawSurface({ axes: [across, up], free_energy: energies, method }) {
    const [low, high] = rangeOf(energies);
    this.name(
      `Free energy over ${titleOf(across)} and ${titleOf(up)}, from 0 (strongest colour) ` +
        `to ${short(high - low, 3)} kcal/mol; ${method}`,
    );
    const [xs, ys] = [across, up].map(pointsOf);
    const edges = (axis, points) => [
      axis.first - axis.spacing / 2,
      points[axis.count - 1] + axis.spacing / 2,
    ];
    const { pen, x, y } = drawAxes(this.canvas, edges(across, xs), edges(up, ys));
    const [deep, shallow] = ["series-2", "line"].map(themeColor).map(rgb);
    const [width, height] = [x(across.spacing) - x(0), y(0) - y(up.spacing)];
    energies.forEach((energy, p) => {
      if (energy === null) return;
      const part = (energy - low) / (high - low);
      const [left, top] = [
        x(xs[Math.floor(p / up.count)]) - width / 2,
        y(ys[p % up.count]) - height / 2,
      ];
      pen.fillStyle = `rgb(${deep.map((c, i) => c + part * (shallow[i] - c))})`;
      pen.fillRect(left, top, width + 0.5, height + 0.5);
    });
  }
}
