/** The pointer and the keyboard on the 3D view: turning, zooming, picking and dragging. */
import { add } from "./camera.js";
import { byId, setText } from "./dom.js";

const RADIANS_PER_PIXEL = 0.008;
const KEY_PIXELS = 14;
const DRAG_MS = 30;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export class Gestures {
  /**
   * @param {import("./scene.js").Scene} scene
   * @param {Function} send
   */
  constructor(scene, send) {
    Object.assign(this, { scene, send, steers: false, hold: null });
    const canvas = byId("marks");
    canvas.onpointerdown = (event) => this.press(event);
    canvas.onpointermove = (event) => this.move(event);
    canvas.onpointerup = canvas.onpointercancel = canvas.onblur = () => this.letGo();
    canvas.oncontextmenu = (event) => event.preventDefault();
    canvas.onkeydown = (event) => this.key(event);
    canvas.onkeyup = (event) => event.key === "Shift" && !this.hold && this.letGo();
    canvas.onwheel = (event) => {
      event.preventDefault();
      scene.camera.zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.04 : 0.0015)));
      scene.redraw();
    };
    setInterval(() => this.renewDrag(), DRAG_MS);
  }

  pick(id) {
    this.scene.picked = id;
    if (id >= 0) this.send("pick", id);
    else setText(byId("picked"), "");
    this.scene.redraw();
  }

  /** Only an atom that is picked already is dragged, so that turning the view pushes nothing. */
  press(event) {
    const id = this.scene.atomAt(event.offsetX, event.offsetY);
    const pans = event.button !== 0 || event.ctrlKey;
    const drags = !pans && id >= 0 && (id === this.scene.picked || event.shiftKey);
    event.target.setPointerCapture(event.pointerId);
    this.hold = { at: [event.offsetX, event.offsetY], id, pans, moved: 0 };
    if (drags && this.steers) {
      this.pick(id);
      this.grab();
    }
  }

  move(event) {
    const { hold, scene } = this;
    if (!hold) return;
    const [right, down] = [event.offsetX - hold.at[0], event.offsetY - hold.at[1]];
    const { camera } = scene;
    hold.at = [event.offsetX, event.offsetY];
    hold.moved += Math.hypot(right, down);
    if (scene.drag) scene.drag.offset = add(scene.drag.offset, camera.unproject(right, down));
    else if (hold.pans) camera.pan = add(camera.pan, camera.unproject(right, down), -1);
    else camera.rotate(right * RADIANS_PER_PIXEL, down * RADIANS_PER_PIXEL);
    scene.redraw();
  }

  grab() {
    const { scene } = this;
    const start = scene.positionOf(scene.placeOf(scene.picked));
    if (!start) return;
    const extent = byId("grab").value;
    scene.drag = { start, offset: [0, 0, 0], unanswered: false };
    this.send("grab", extent ? `${extent} ${scene.picked}` : scene.selection);
  }

  /** The sidecar ends a drag that is not renewed. One request at a time keeps a slow link short. */
  renewDrag() {
    const { drag } = this.scene;
    if (!drag || drag.unanswered) return;
    drag.unanswered = true;
    this.send("drag", drag.offset.join(","));
  }

  answered({ request, error }) {
    if (error) this.letGo();
    else if (request === "drag" && this.scene.drag) this.scene.drag.unanswered = false;
  }

  letGo() {
    const { hold, scene } = this;
    if (scene.drag) this.send("release");
    else if (hold && hold.moved < 4) this.pick(hold.id);
    scene.drag = this.hold = null;
    scene.redraw();
  }

  pickNext(step) {
    const { ids } = this.scene.atoms;
    const place = this.scene.placeOf(this.scene.picked);
    if (ids.length) this.pick(ids[place < 0 ? 0 : (place + step + ids.length) % ids.length]);
  }

  arrow(event) {
    const { scene } = this;
    const [right, down] = ARROWS[event.key].map((sign) => sign * KEY_PIXELS);
    if (event.shiftKey && this.steers && !scene.drag) this.grab();
    if (scene.drag) scene.drag.offset = add(scene.drag.offset, scene.camera.unproject(right, down));
    else scene.camera.rotate(right * RADIANS_PER_PIXEL, down * RADIANS_PER_PIXEL);
  }

  key(event) {
    const { scene } = this;
    const actions = {
      "+": () => scene.camera.zoom(1.15),
      "=": () => scene.camera.zoom(1.15),
      "-": () => scene.camera.zoom(1 / 1.15),
      n: () => this.pickNext(1),
      p: () => this.pickNext(-1),
      r: () => scene.fit(),
      " ": () => byId("pause").hidden || byId("pause").click(),
      Escape: () => (scene.drag ? this.letGo() : this.pick(-1)),
    };
    const action = event.key in ARROWS ? () => this.arrow(event) : actions[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
    scene.redraw();
  }
}
