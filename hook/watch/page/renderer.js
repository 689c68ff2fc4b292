/** Draws atoms and bonds in WebGL 2, each as one quad that is shaded like a sphere or a rod. */

const ROW = 2048; // atoms in a row of the textures
const LARGEST_RADIUS = 2.55; // a style's fourth byte is a radius in hundredths of an angstrom

const VERTEX = `#version 300 es
uniform highp sampler2D positions, styles;
uniform mat3 axes;
uniform vec3 focus;
uniform vec2 toClip;
uniform bool rods;
layout(location = 0) in ivec2 bond;
out vec2 corner;
out vec3 place;
out float along;
flat out vec3 colorA, colorB;
flat out vec2 across;
flat out float radius;

ivec2 texel(int i) { return ivec2(i % ${ROW}, i / ${ROW}); }
vec3 seen(int i) { return (texelFetch(positions, texel(i), 0).xyz - focus) * axes; }

void main() {
  ivec2 ends = rods ? bond : ivec2(gl_InstanceID);
  vec4 styleA = texelFetch(styles, texel(ends.x), 0), styleB = texelFetch(styles, texel(ends.y), 0);
  vec3 a = seen(ends.x), b = seen(ends.y);
  corner = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0 - 1.0;
  colorA = styleA.rgb;
  colorB = styleB.rgb;
  radius = ${LARGEST_RADIUS} * min(styleA.a, styleB.a);
  along = corner.x;
  across = vec2(0.0);
  place = a + vec3(corner * radius, 0.0);
  if (rods) {
    // A longer bond crosses the cell's boundary.
    radius *= distance(a, b) > 9.0 ? 0.0 : 0.75;
    across = normalize(vec2(a.y - b.y, b.x - a.x) + 1e-6);
    place = (corner.x < 0.0 ? a : b) + vec3(across * corner.y * radius, 0.0);
  }
  gl_Position = vec4(place.xy * toClip, 0.0, 1.0);
}`;

const FRAGMENT = `#version 300 es
precision highp float;
uniform bool rods;
uniform float depth;
uniform vec3 background;
in vec2 corner;
in vec3 place;
in float along;
flat in vec3 colorA, colorB;
flat in vec2 across;
flat in float radius;
out vec4 color;

void main() {
  vec2 side = rods ? across * corner.y : corner;
  if (dot(side, side) > 1.0) discard;
  vec3 normal = vec3(side, sqrt(1.0 - dot(side, side)));
  float height = (place.z + radius * normal.z) / depth;
  float lit = max(dot(normal, normalize(vec3(-0.4, 0.55, 0.75))), 0.0);
  vec3 shaded = (along < 0.0 ? colorA : colorB) * (0.5 + 0.55 * lit) + 0.2 * pow(lit, 40.0);
  color = vec4(mix(shaded, background, clamp(0.1 - 0.55 * height, 0.0, 0.65)), 1.0);
  gl_FragDepth = 0.5 - 0.5 * height / (1.0 + abs(height));
}`;

function makeProgram(gl) {
  const program = gl.createProgram();
  for (const [type, text] of [
    [gl.VERTEX_SHADER, VERTEX],
    [gl.FRAGMENT_SHADER, FRAGMENT],
  ]) {
    const shader = gl.createShader(type);
    gl.shaderSource(shader, text);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  if (!gl.getProgramParameter(program, gl.LINK_STATUS)) {
    throw new Error(gl.getProgramInfoLog(program));
  }
  return program;
}

export class Renderer {
  /** @param {WebGL2RenderingContext} gl */
  constructor(gl) {
    this.gl = gl;
    this.program = makeProgram(gl);
    this.count = this.bondCount = 0;
    gl.useProgram(this.program);
    gl.enable(gl.DEPTH_TEST);
    ["positions", "styles"].forEach((name, unit) => {
      gl.activeTexture(gl.TEXTURE0 + unit);
      gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());
      gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.NEAREST);
      gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MAG_FILTER, gl.NEAREST);
      gl.uniform1i(this.uniform(name), unit);
    });
    gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
    gl.vertexAttribIPointer(0, 2, gl.INT, 0, 0);
    gl.vertexAttribDivisor(0, 1);
    gl.vertexAttribI4i(0, 0, 0, 0, 0);
  }

  uniform(name) {
    return this.gl.getUniformLocation(this.program, name);
  }

  upload(unit, values, channels, ...[inside, format, type]) {
    const rows = Math.floor(values.length / channels / ROW) + 1;
    const padded = new values.constructor(rows * ROW * channels);
    padded.set(values);
    this.gl.activeTexture(this.gl.TEXTURE0 + unit);
    this.gl.texImage2D(this.gl.TEXTURE_2D, 0, inside, ROW, rows, 0, format, type, padded);
  }

  /**
   * @param {Uint8Array} styles red, green, blue and radius of each atom
   * @param {Int32Array} bonds
   */
  setAtoms(styles, bonds) {
    const { gl } = this;
    this.upload(1, styles, 4, gl.RGBA8, gl.RGBA, gl.UNSIGNED_BYTE);
    gl.bufferData(gl.ARRAY_BUFFER, bonds, gl.STATIC_DRAW);
    this.count = styles.length / 4;
    this.bondCount = bonds.length / 2;
  }

  /** @param {Float32Array} xyz */
  setPositions(xyz) {
    this.upload(0, xyz, 3, this.gl.RGB32F, this.gl.RGB, this.gl.FLOAT);
  }

  /** Whether the GPU is still at the last picture. Another would only queue behind it. */
  get busy() {
    const { gl, fence } = this;
    return Boolean(fence) && gl.getSyncParameter(fence, gl.SYNC_STATUS) === gl.UNSIGNALED;
  }

  /** @param {number[]} background red, green and blue, from 0 to 1 */
  draw(camera, background) {
    const { gl } = this;
    const unit = 2 * camera.pixelsPerAngstrom;
    gl.viewport(0, 0, gl.canvas.width, gl.canvas.height);
    gl.clearColor(...background, 1);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    gl.uniformMatrix3fv(this.uniform("axes"), false, camera.axes.flat());
    gl.uniform3fv(this.uniform("focus"), camera.focus);
    gl.uniform2f(this.uniform("toClip"), unit / camera.size.width, unit / camera.size.height);
    gl.uniform1f(this.uniform("depth"), camera.depth);
    gl.uniform3fv(this.uniform("background"), background);
    gl.uniform1i(this.uniform("rods"), 0);
    gl.disableVertexAttribArray(0);
    gl.drawArraysInstanced(gl.TRIANGLE_STRIP, 0, 4, this.count);
    gl.uniform1i(this.uniform("rods"), 1);
    gl.enableVertexAttribArray(0);
    if (this.bondCount) gl.drawArraysInstanced(gl.TRIANGLE_STRIP, 0, 4, this.bondCount);
    gl.deleteSync(this.fence || null);
    this.fence = gl.fenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0);
  }
}
