/** The 3D view: the shown atoms, the latest frame, and what is marked on them. */
import { Camera, add, dot, scale } from "./camera.js";
import { byId, fitCanvas, themeColor } from "./dom.js";
import { cellCorners, drawMarks } from "./marks.js";
import { Renderer } from "./renderer.js";
import { rgb, styleAtoms } from "./styles.js";

const PICK_PIXELS = 9;

export class Scene {
  /** @param {Function} drawn is called once for each frame, when the next may come */
  constructor(drawn) {
    const canvas = byId("atoms");
    const gl = canvas.getContext("webgl2");
    const startRenderer = () => {
      this.renderer = gl && new Renderer(gl);
      this.restyle();
    };
    this.drawn = drawn;
    this.camera = new Camera();
    this.owed = 0;
    this.clear();
    startRenderer();
    canvas.addEventListener("webglcontextlost", (event) => event.preventDefault());
    canvas.addEventListener("webglcontextrestored", startRenderer);
    new ResizeObserver(() => this.redraw()).observe(canvas);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.restyle());
  }

  /** For another simulation. */
  clear() {
    this.atoms = { ids: [], bonds: new Int32Array(), kinds: new Uint8Array() };
    this.frame = this.drag = this.dragForce = null;
    this.groups = [];
    this.picked = -1;
    this.fitted = false;
    this.restyle();
  }

  restyle() {
    this.styled = false;
    this.redraw();
  }

  setAtoms(atoms) {
    this.nextAtoms = atoms;
  }

  setPositions(frame) {
    if (this.nextAtoms) [this.atoms, this.nextAtoms, this.styled] = [this.nextAtoms, null, false];
    this.frame = frame;
    // A view that followed the atoms being dragged would make them seem to stand still.
    if (!this.drag) this.camera.center = frame.center;
    if (!this.fitted) this.fit();
    this.owed++;
    this.redraw();
  }

  setGroups(groups) {
    const names = (list) => list.map((group) => group.atoms).join(" ");
    if (names(groups) !== names(this.groups)) this.styled = false;
    this.groups = groups;
    this.redraw();
  }

  /** Turns and zooms to show all of the shown atoms, and the cell too unless it is far larger. */
  fit() {
    if (!this.frame) return;
    const reach = (point) => Math.hypot(...add(point, this.frame.center, -1));
    let radius = 5;
    for (let j = 0; j < this.atoms.ids.length; j++) {
      radius = Math.max(radius, reach(this.positionOf(j)));
    }
    const cell = 0.85 * Math.max(...cellCorners(this.frame).map(reach));
    this.camera.reset(cell > 0.8 * radius && cell < 2 * radius ? cell : 1.1 * radius);
    this.fitted = true;
    this.redraw();
  }

  /** The place of the first shown atom whose id is at least this. */
  firstFrom(id) {
    let [low, high] = [0, this.atoms.ids.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.atoms.ids[middle] < id) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** -1 if the atom is not shown. */
  placeOf(id) {
    const place = this.firstFrom(id);
    return this.atoms.ids[place] === id ? place : -1;
  }

  positionOf(place) {
    return place < 0 ? null : Array.from(this.frame.xyz.subarray(3 * place, 3 * place + 3));
  }

  /** The runs of places of the shown atoms among ranges such as "0-21,40". */
  spansOf(ranges) {
    return ranges.split(",").map((range) => {
      const [first, last = first] = range.split("-").map(Number);
      return [this.firstFrom(first), this.firstFrom(last + 1)];
    });
  }

  meanOf(ranges) {
    const sum = [0, 0, 0];
    let count = 0;
    for (const [first, end] of this.spansOf(ranges)) {
      for (let i = 3 * first; i < 3 * end; i++) sum[i % 3] += this.frame.xyz[i];
      count += end - first;
    }
    return count ? scale(sum, 1 / count) : null;
  }

  /** The id of the atom under the pointer, or -1. A larger one comes before any thin one. */
  atomAt(x, y) {
    let [found, best] = [-1, -Infinity];
    const { camera } = this;
    const unit = camera.pixelsPerAngstrom;
    const pointer = add(
      camera.focus,
      camera.unproject(x - camera.size.width / 2, y - camera.size.height / 2),
    );
    for (let j = 0; this.frame && this.styled && j < this.atoms.ids.length; j++) {
      const away = add(this.positionOf(j), pointer, -1);
      const [right, up, height] = camera.axes.map((axis) => dot(axis, away));
      const radius = this.styles[4 * j + 3] / 100;
      const rank = height + (radius > 0.1 ? 1e6 : 0);
      const within = Math.max(radius, radius > 0.1 ? PICK_PIXELS / unit : 3 / unit);
      if (Math.hypot(right, up) < within && rank > best) [found, best] = [this.atoms.ids[j], rank];
    }
    return found;
  }

  redraw() {
    if (this.due) return;
    this.due = true;
    requestAnimationFrame(() => this.draw());
  }

  applyStyles() {
    const steered = new Uint8Array(this.atoms.ids.length);
    for (const group of this.groups) {
      for (const [first, end] of this.spansOf(group.atoms)) steered.fill(1, first, end);
    }
    this.styles = styleAtoms(this.atoms, steered, this.trace);
    this.styled = true;
    if (this.renderer) this.renderer.setAtoms(this.styles, this.atoms.bonds);
  }

  draw() {
    this.due = false;
    if (this.renderer && this.renderer.busy) {
      this.redraw();
      return;
    }
    this.camera.size = fitCanvas(byId("atoms"));
    if (!this.styled) this.applyStyles();
    if (this.renderer) {
      if (this.frame) this.renderer.setPositions(this.frame.xyz);
      this.renderer.draw(this.camera, scale(rgb(themeColor("panel")), 1 / 255));
    }
    drawMarks(byId("marks"), this);
    for (; this.owed > 0; this.owed--) this.drawn();
  }
}
