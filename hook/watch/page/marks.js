/** What is drawn over the atoms: the cell, groups with their targets and forces, and a drag. */
import { add, cross, dot } from "./camera.js";
import { clearCanvas, short, themeColor } from "./dom.js";

function line(pen, from, to) {
  pen.beginPath();
  pen.moveTo(from[0], from[1]);
  pen.lineTo(to[0], to[1]);
  pen.stroke();
}

function ring(pen, [x, y], radius) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.stroke();
}

function use(pen, color, width, dashes = []) {
  pen.strokeStyle = pen.fillStyle = themeColor(color);
  pen.lineWidth = width;
  pen.setLineDash(dashes);
}

function label(pen, text, [x, y]) {
  pen.save();
  pen.font = "600 12px system-ui, sans-serif";
  pen.strokeStyle = themeColor("panel");
  pen.lineWidth = 4;
  pen.setLineDash([]);
  pen.strokeText(text, x + 13, y + 4);
  pen.fillText(text, x + 13, y + 4);
  pen.restore();
}

/** @param {{cell: number[][], center: number[]}} frame */
export function cellCorners({ cell, center }) {
  const corner = (bits) => cell.reduce((at, v, k) => add(at, v, ((bits >> k) & 1) - 0.5), center);
  return [0, 1, 2, 3, 4, 5, 6, 7].map(corner);
}

function drawCell(pen, camera, frame) {
  const corners = cellCorners(frame).map((corner) => camera.project(corner));
  use(pen, "faint", 0.6);
  corners.forEach((corner, bits) => {
    for (const bit of [1, 2, 4]) if (!(bits & bit)) line(pen, corner, corners[bits | bit]);
  });
}

/** The periodic image of a point that is in the cell around `near`. */
function imageNear(point, near, cell) {
  const axes = cell.map((vector, k) =>
    dot(vector, vector) ? vector : [0, 1, 2].map((c) => +(c === k)),
  );
  const volume = dot(axes[0], cross(axes[1], axes[2]));
  return cell.reduce((moved, vector, k) => {
    const normal = cross(axes[(k + 1) % 3], axes[(k + 2) % 3]);
    return add(moved, vector, Math.round(dot(normal, add(near, point, -1)) / volume) || 0);
  }, point);
}

/** Its length grows with the force's logarithm, so that any force can be seen. */
function drawForce(pen, camera, point, force, labelled = true) {
  const size = Math.sqrt(dot(force, force));
  if (!(size > 1e-3)) return;
  const length = (24 + 24 * Math.log1p(size)) / camera.pixelsPerAngstrom;
  const [from, to] = [point, add(point, force, length / size)].map((at) => camera.project(at));
  const angle = Math.atan2(to[1] - from[1], to[0] - from[0]);
  use(pen, "force", 3);
  line(pen, from, to);
  for (const side of [-0.45, 0.45]) {
    line(pen, to, [to[0] - 12 * Math.cos(angle + side), to[1] - 12 * Math.sin(angle + side)]);
  }
  if (labelled) label(pen, `${short(size, 3)} kcal/mol/Å`, to);
}

function drawGroup(pen, scene, group) {
  const { camera, frame } = scene;
  const center = imageNear(group.center, scene.meanOf(group.atoms) || frame.center, frame.cell);
  drawForce(pen, camera, center, group.force, Boolean(group.to_target));
  use(pen, "text", 2);
  ring(pen, camera.project(center), 4);
  if (!group.to_target) return;
  const target = camera.project(add(center, group.to_target));
  use(pen, "series-1", 2);
  ring(pen, target, 9);
  label(pen, "target", [target[0] - 68, target[1] - 12]);
  use(pen, "series-1", 1.5, [4, 3]);
  line(pen, camera.project(center), target);
}

export function drawMarks(canvas, scene) {
  const { pen } = clearCanvas(canvas);
  const { camera, frame, drag } = scene;
  if (!frame) return;
  pen.lineCap = pen.lineJoin = "round";
  drawCell(pen, camera, frame);
  for (const group of scene.groups) if (group.center) drawGroup(pen, scene, group);
  const picked = scene.positionOf(scene.placeOf(scene.picked));
  if (!picked) return;
  use(pen, "series-0", 2);
  ring(pen, camera.project(picked), Math.max(8, 0.7 * camera.pixelsPerAngstrom));
  if (!drag) return;
  use(pen, "series-0", 2, [5, 4]);
  line(pen, camera.project(picked), camera.project(add(drag.start, drag.offset)));
  if (scene.dragForce) drawForce(pen, camera, picked, scene.dragForce);
}
