/** The WebSocket to mdtug watch, which is opened again whenever it is lost. */

const RETRY_MS = 1000;
const SILENCE_MS = 6000; // the server speaks each second
const ATOMS_MESSAGE = 1;

function decodeAtoms(buffer) {
  const [, count, bondCount] = new Uint32Array(buffer, 0, 4);
  const ids = new Int32Array(buffer, 16, count);
  const bonds = new Int32Array(buffer, 16 + 4 * count, 2 * bondCount);
  const kinds = new Uint8Array(buffer, 16 + 4 * count + 8 * bondCount, count);
  return { type: "atoms", ids, bonds, kinds };
}

function decodePositions(buffer) {
  const head = Array.from(new Float64Array(buffer, 8, 19));
  const [number, step, time] = head;
  const [low, unit] = [head.slice(15, 18), head[18]];
  const packed = new Uint16Array(buffer, 160);
  const xyz = new Float32Array(packed.length);
  for (let i = 0; i < packed.length; i++) xyz[i] = low[i % 3] + unit * packed[i];
  const cell = [3, 6, 9].map((start) => head.slice(start, start + 3));
  return { type: "positions", number, step, time, cell, center: head.slice(12, 15), xyz };
}

function decode(data) {
  if (typeof data === "string") return JSON.parse(data);
  const [type] = new Uint32Array(data, 0, 1);
  return type === ATOMS_MESSAGE ? decodeAtoms(data) : decodePositions(data);
}

export class Link {
  /** @param {Object<string, Function>} handlers by message type, and `opened` and `lost` */
  constructor(handlers) {
    this.handlers = handlers;
    this.connect();
    setInterval(() => this.check(), RETRY_MS);
  }

  connect() {
    const socket = new WebSocket(new URL("socket", document.baseURI).href.replace("http", "ws"));
    socket.binaryType = "arraybuffer";
    socket.onopen = () => this.handlers.opened();
    socket.onclose = () => this.drop();
    socket.onmessage = ({ data }) => {
      const message = decode(data);
      this.heardAt = performance.now();
      // A hidden tab's timers are slowed to one a minute, but its messages are not.
      if (message.type === "runs") this.send("alive");
      this.handlers[message.type](message);
    };
    this.socket = socket;
    this.heardAt = performance.now();
  }

  check() {
    if (!this.socket) this.connect();
    else if (performance.now() - this.heardAt > SILENCE_MS) this.drop();
    else this.send("alive");
  }

  async drop() {
    this.socket.onclose = this.socket.onmessage = null;
    this.socket.close();
    this.socket = null;
    this.handlers.lost(false);
    const answer = await fetch("link.js").catch(() => null);
    if (answer && answer.status === 403) this.handlers.lost(true);
  }

  /** @param {...(string|number)} words */
  send(...words) {
    if (!this.socket || this.socket.readyState !== WebSocket.OPEN) return;
    this.socket.send(words.map((word) => String(word).replace(/\t/g, " ")).join("\t"));
  }
}
