/** Joins the link to the view and the panels, and says how the run and the link stand. */
import { Biases } from "./biases.js";
import { byId, make, setPairs, setText, short } from "./dom.js";
import { Gestures } from "./gestures.js";
import { Link } from "./link.js";
import { Scene } from "./scene.js";

const PLAYBACK_MS = 1000 / 30;
const UNANSWERED_MS = 3000;
const KEYS =
  "Drag or arrows turn, right-drag moves, wheel or + − zoom, click or N P pick, R resets the view";
const STEERING_KEYS = "; drag a picked atom, or hold Shift with the arrows, to pull it";

const page = { watch: {}, name: "", run: null, wish: ["atoms", "", ""], playing: true };
const awaitedSettings = [];
const send = (...words) => link.send(...words);
const scene = new Scene(() => send("drawn"));
const gestures = new Gestures(scene, send);
const biases = new Biases();

function tell(state, notice = "") {
  const text =
    notice || (scene.renderer ? "" : "This browser has no WebGL 2, so atoms are not drawn.");
  setText(byId("state"), state);
  setText(byId("notice"), text);
  byId("notice").hidden = !text;
}

function open(name) {
  if (name !== page.name) {
    scene.clear();
    biases.update([]);
  }
  page.name = name;
  page.statusAt = performance.now();
  document.title = `${name} · mdtug watch`;
  send("open", name);
}

function set(client, assignment, answered) {
  awaitedSettings.push(answered);
  send("set", client, assignment);
}

function listRuns(names, chosen) {
  const list = byId("runs");
  if ([...list.options].map((option) => option.value).join("\n") !== names.join("\n")) {
    list.replaceChildren(...names.map((name) => make("option", { value: name }, name)));
  }
  if (document.activeElement !== list) list.value = chosen;
}

function takeRuns(watch) {
  const names = watch.runs.map((run) => run.name);
  const stored = watch.stored_frames > 0;
  page.watch = watch;
  page.trouble = "";
  gestures.steers = watch.steer;
  byId("grab-label").hidden = !watch.steer;
  byId("pause").hidden = !watch.steer && !stored;
  byId("frame").hidden = !stored;
  byId("frame").max = watch.stored_frames - 1;
  setText(
    byId("keys"),
    `${KEYS}${watch.steer ? `${STEERING_KEYS} (up to ${watch.max_force} kcal/mol/Å)` : ""}.`,
  );
  if (stored) {
    const file = watch.open.split("/").pop();
    document.body.className = "stored";
    listRuns([file], file);
    showPlayback();
    return;
  }
  if (!page.name && names.length) open(names[0]);
  listRuns(page.name && !names.includes(page.name) ? [page.name, ...names] : names, page.name);
  if (!page.name) tell("waiting", "No simulation is running yet. It will appear here.");
  else if (performance.now() - page.statusAt > UNANSWERED_MS)
    tell("waiting", "The run does not answer.");
}

function showPace(run) {
  const share = (run.hook_us_per_step * run.steps_per_second) / 1e4;
  setPairs(byId("pace"), [
    ["step", run.step.toLocaleString("en")],
    ["steps/s", short(run.steps_per_second, 3)],
    ["in the hook", `${short(run.hook_us_per_step, 3)} µs/step (${short(share, 2)}%)`],
    ["in the sidecar", `${short(run.sidecar_us_per_step, 3)} µs/step`],
  ]);
}

function takeStatus({ link: state, note, run }) {
  page.statusAt = performance.now();
  page.run = run;
  if (state === "ended")
    tell("ended", "The run has ended. If it starts again, it will appear here.");
  else if (!run) tell("waiting", `Waiting: ${note}.`);
  if (!run) return;
  const still =
    scene.frame || run.state === "running" ? "" : "The picture comes with the run's next steps.";
  tell(run.state, note || run.refusal || still);
  setText(byId("pause"), run.state === "paused" ? "Resume" : "Pause");
  if (!("step" in run)) return;
  const own = run.clients.filter((client) => client.client > 0);
  const drag = run.clients.find((client) => client.type === "drag");
  showPace(run);
  scene.dragForce = drag && drag.force;
  scene.setGroups(own.flatMap((client) => client.groups || []));
  biases.update(own, run.step, page.watch.steer ? set : null);
}

function showPlayback() {
  tell(page.playing ? "playing" : "paused");
  setText(byId("pause"), page.playing ? "Pause" : "Play");
}

function takePositions(frame) {
  scene.setPositions(frame);
  if (!page.watch.stored_frames) return;
  setPairs(byId("pace"), [
    ["frame", `${frame.number + 1} of ${page.watch.stored_frames}`],
    ["step", frame.step.toLocaleString("en")],
    ["time", `${short(frame.time, 6)} ps`],
  ]);
}

/** The next frame is asked for only once the last has come, so none is skipped. */
function play() {
  const slider = byId("frame");
  const count = page.watch.stored_frames;
  if (!count || !page.playing || !scene.frame || scene.frame.number !== slider.valueAsNumber)
    return;
  slider.value = (slider.valueAsNumber + 1) % count;
  send("seek", slider.value);
}

function takeView(view) {
  page.wish = [view.trace ? "trace" : "atoms", view.select, view.center];
  Object.assign(scene, { trace: view.trace, selection: view.select });
  ["style", "select", "center"].forEach((id, i) => {
    if (document.activeElement !== byId(id) || !byId(id).value) byId(id).value = page.wish[i];
  });
  scene.restyle();
}

function takeAnswer(answer) {
  const { request, error } = answer;
  if (request === "grab" || request === "drag") gestures.answered(answer);
  if (request === "set") awaitedSettings.shift()(error);
  else if (error || !["drag", "release"].includes(request)) setText(byId("refusal"), error || "");
}

const link = new Link({
  opened() {
    awaitedSettings.length = 0;
    send("show", ...page.wish);
    if (page.name) open(page.name);
    if (page.watch.stored_frames) send("seek", byId("frame").value);
  },
  lost(refused) {
    if (refused)
      page.trouble = "This address no longer works. Open the one that mdtug watch printed last.";
    gestures.letGo();
    tell("link lost", page.trouble || "The link to mdtug watch is lost. Trying again…");
  },
  full() {
    page.trouble = "mdtug watch has as many viewers as it takes. Trying again…";
  },
  runs: takeRuns,
  status: takeStatus,
  profiles: (message) => biases.showProfiles(message.biases),
  view: takeView,
  atoms: (atoms) => scene.setAtoms(atoms),
  positions: takePositions,
  answer: takeAnswer,
  atom({ name, resname, resid, chain, index }) {
    setText(
      byId("picked"),
      `${resname} ${resid} ${name}${chain ? `, chain ${chain}` : ""} · index ${index}`,
    );
  },
});

byId("runs").onchange = (event) => open(event.target.value);
byId("style").onchange = () => byId("show").requestSubmit();
byId("frame").oninput = (event) => send("seek", event.target.value);
byId("show").onsubmit = (event) => {
  event.preventDefault();
  send("show", ...["style", "select", "center"].map((id) => byId(id).value.trim()));
};
byId("pause").onclick = () => {
  if (page.watch.stored_frames) {
    page.playing = !page.playing;
    showPlayback();
  } else {
    send(page.run && page.run.state === "paused" ? "resume" : "pause");
  }
};
setInterval(play, PLAYBACK_MS);
