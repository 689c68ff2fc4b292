/** Small helpers for the document. All text from a run goes in as text, never as markup. */

/** @param {string} id */
export const byId = (id) => document.getElementById(id);

/**
 * @param {string} tag
 * @param {object} properties
 * @param {...(Node|string)} children
 */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** Leaves equal text alone, so that a screen reader does not say it again. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** @param {Array<[string, string]>} pairs */
export function setPairs(list, pairs) {
  const entry = ([name, value]) => make("div", {}, make("dt", {}, name), make("dd", {}, value));
  list.replaceChildren(...pairs.map(entry));
}

/** A colour of the theme, as #rrggbb. */
export function themeColor(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/** @param {?number} value */
export function short(value, digits = 4) {
  return Number.isFinite(value) ? String(Number(value.toPrecision(digits))) : "–";
}

/** Gives a canvas as many pixels as it shows, and returns its size in CSS pixels. */
export function fitCanvas(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const pixels = [width, height].map((size) => Math.round(size * devicePixelRatio));
  if (canvas.width !== pixels[0] || canvas.height !== pixels[1]) {
    [canvas.width, canvas.height] = pixels;
  }
  return { width, height };
}

/** A cleared 2D context that draws in CSS pixels. */
export function clearCanvas(canvas) {
  const { width, height } = fitCanvas(canvas);
  // This keeps it off the GPU, where long thin paths are slow and the atoms need the time.
  const pen = canvas.getContext("2d", { willReadFrequently: true });
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, width, height);
  pen.font = "11px system-ui, sans-serif";
  return { pen, width, height };
}
