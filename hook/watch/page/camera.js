/** An orthographic camera, and the vectors that it works with. */

export const add = (a, b, times = 1) => a.map((x, c) => x + times * b[c]);
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
export const scale = (a, times) => a.map((x) => x * times);
export const cross = ([a, b, c], [x, y, z]) => [b * z - c * y, c * x - a * z, a * y - b * x];

export class Camera {
  constructor() {
    this.center = [0, 0, 0];
    this.size = { width: 1, height: 1 };
    this.reset(20);
  }

  /** Looks from the side, with z up, at a sphere of this radius. */
  reset(radius) {
    this.axes = [
      [1, 0, 0],
      [0, 0, 1],
      [0, -1, 0],
    ]; // right, up, and towards the viewer
    this.radius = this.depth = radius;
    this.pan = [0, 0, 0];
    this.rotate(-0.45, 0.3);
  }

  /** Turns the scene as a hand would that moved right and down by these angles. */
  rotate(right, down) {
    const turn = (axis, angle) => {
      const [a, b] = [this.axes[axis], this.axes[2]];
      this.axes[axis] = add(scale(a, Math.cos(angle)), b, Math.sin(angle));
      this.axes[2] = add(scale(b, Math.cos(angle)), a, -Math.sin(angle));
    };
    turn(0, right);
    turn(1, -down);
  }

  zoom(factor) {
    this.radius = Math.min(Math.max(this.radius / factor, 2), 1e5);
  }

  get pixelsPerAngstrom() {
    return Math.min(this.size.width, this.size.height) / (2 * this.radius);
  }

  get focus() {
    return add(this.center, this.pan);
  }

  /** A point's place on the canvas in CSS pixels, and its height towards the viewer. */
  project(point) {
    const [x, y, z] = this.axes.map((axis) => dot(axis, add(point, this.focus, -1)));
    const unit = this.pixelsPerAngstrom;
    return [this.size.width / 2 + x * unit, this.size.height / 2 - y * unit, z];
  }

  /** The move in space for one on the canvas. */
  unproject(right, down) {
    return scale(add(scale(this.axes[0], right), this.axes[1], -down), 1 / this.pixelsPerAngstrom);
  }
}
