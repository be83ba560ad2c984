// The recording page: choosing, adding, moving, labelling and deleting events. Each change is saved at once.
import { api } from "./site-requests.js";
import { draw } from "./charts.js";
import { distanceFigure, trajectoryFigure } from "./recording-figures.js";
import { coalesced, Timeline } from "./timeline.js";

const FIELDS = ["time", "direction", "label", "house", "device"];
const byId = (id) => document.getElementById(id);
const recording = JSON.parse(byId("recording").textContent);
const { events, classes, wiring } = recording;
const form = document.querySelector("#event form");
const url = (id) => `${recording.url}events/${id ? `${id}/` : ""}`;
const find = (id) => events.find((event) => event.id === id);
const fieldsOf = (event) => Object.fromEntries(FIELDS.map((name) => [name, event[name]]));
const undos = [];
let chosen;
let saving = Promise.resolve();

function say(text, bad = false) {
  byId("said").textContent = text;
  byId("said").classList.toggle("errorlist", bad);
}

const complain = (error) => say(error.message, true);
// Changes go out one after another, so that quick keys act on what the last one made.
const inTurn = (change) => (...values) => {
  saving = saving.then(() => change(...values)).catch((error) => {
    say(`Not saved. ${error.message}`, true);
    choose(chosen?.id);
  });
};

const drawCycle = coalesced(async () => {
  const event = chosen;
  const cycle = event && (await api("GET", `${url(event.id)}cycle/`).catch((error) => (error.status === 404 ? null : Promise.reject(error))));
  if (!cycle) return;
  for (const picture of document.querySelectorAll(".picture")) picture.hidden = Boolean(cycle.problem);
  byId("no-cycle").hidden = !cycle.problem;
  byId("no-cycle").firstChild.textContent = `It would be left out. ${cycle.problem}`;
  if (cycle.problem) return;
  const watts = wiring.units === "si" ? `, ${Number(cycle.power.toPrecision(3)).toLocaleString()} W` : "";
  byId("trajectory").previousSibling.textContent = `V-I trajectory${watts}`;
  await Promise.all([draw(byId("trajectory"), trajectoryFigure(cycle, wiring)), draw(byId("distances"), distanceFigure(cycle))]);
}, complain);

function listClasses() {
  byId("classes").replaceChildren(...classes.map((name) => new Option("", name)));
  const buttons = classes.slice(0, 9).map((name, k) => {
    const button = Object.assign(document.createElement("button"), { type: "button", onclick: () => relabel(name) });
    button.append(Object.assign(document.createElement("kbd"), { textContent: k + 1 }), ` ${name}`);
    return button;
  });
  document.querySelector(".quick").replaceChildren(...buttons);
}

function choose(id) {
  const same = id === chosen?.id;
  events.sort((a, b) => timeline.timeOf(a) - timeline.timeOf(b));
  chosen = find(id);
  [byId("event").hidden, byId("no-event").hidden] = [!chosen, Boolean(chosen)];
  timeline.mark(events, chosen?.id ?? null);
  if (!chosen) return;
  form.querySelector("h2").textContent = `Event ${events.indexOf(chosen) + 1} of ${events.length}`;
  const shown = { ...chosen, time: chosen.time === null ? "" : Number(chosen.time.toFixed(4)) };
  // An answer that arrives while the next field is being typed in must not wipe it.
  for (const name of FIELDS) if (!same || form.elements[name] !== document.activeElement) form.elements[name].value = shown[name];
  timeline.point(timeline.timeOf(chosen));
  drawCycle();
}

function step(direction) {
  const onChosen = chosen && timeline.timeOf(chosen) === timeline.cursor;
  const beyond = (event) => direction * (timeline.timeOf(event) - timeline.cursor) > 0;
  const target = onChosen ? events[events.indexOf(chosen) + direction] : direction > 0 ? events.find(beyond) : events.findLast(beyond);
  if (!target) return;
  choose(target.id);
  say(`${target.label || "Unlabelled"}, ${target.direction}, at ${timeline.timeOf(target).toFixed(2)} s.`);
}

async function create(fields, event = {}) {
  events.push(Object.assign(event, await api("POST", url(), fields)));
  choose(event.id);
  say("Added.");
  return event;
}

async function destroy(event) {
  await api("DELETE", url(event.id));
  const place = events.indexOf(event);
  events.splice(place, 1);
  choose((events[place] ?? events.at(-1))?.id);
  say("Deleted. Press u to undo.");
}

async function update(event, fields) {
  Object.assign(event, await api("PATCH", url(event.id), fields));
  if (event.label && !classes.some((name) => name.toLowerCase() === event.label.toLowerCase())) {
    classes.push(event.label);
    listClasses();
  }
  choose(chosen?.id);
  say("Saved.");
}

async function change(event, fields) {
  if (!event) return;
  const before = fieldsOf(event);
  await update(event, fields);
  undos.push(() => update((chosen = event), before));
}

const relabel = inTurn((label) => label && change(chosen, { label }));
const nudge = inTurn((direction) => {
  const time = chosen && timeline.timeOf(chosen) + direction * Math.max(timeline.period, timeline.span / 500);
  return change(chosen, { time: Math.min(Math.max(time, 0), recording.duration) });
});
const add = inTurn(async (time) => {
  const { house = "" } = chosen ?? {};
  const event = await create({ time, house });
  undos.push(() => destroy(event));
});
const actions = {
  add: () => add(timeline.cursor),
  remove: inTurn(async (event = chosen) => {
    if (!event) return;
    await destroy(event);
    undos.push(() => create(fieldsOf(event), event));
  }),
  undo: inTurn(() => undos.pop()?.()),
  earlier: () => nudge(-1),
  later: () => nudge(1),
  type: inTurn(() => form.elements.label.select()),
  previous: inTurn(() => step(-1)),
  next: inTurn(() => step(1)),
  in: () => timeline.zoom(0.5),
  out: () => timeline.zoom(2),
  all: () => timeline.show(0, recording.duration),
  left: () => timeline.point(timeline.cursor - timeline.span / 50),
  right: () => timeline.point(timeline.cursor + timeline.span / 50),
  previousFile: inTurn(() => document.querySelector("a[rel=prev]")?.click()),
  nextFile: inTurn(() => document.querySelector("a[rel=next]")?.click()),
};
const KEYS = {
  ...{ p: "previous", n: "next", "+": "in", "=": "in", "-": "out", 0: "all", ArrowLeft: "left", ArrowRight: "right" },
  ...{ "[": "previousFile", "]": "nextFile", a: "add", Delete: "remove", Backspace: "remove", u: "undo", Enter: "type" },
};

const move = inTurn((id, time) => change((chosen = find(id)), { time }));
const timeline = new Timeline(recording, { choose, error: complain, add: actions.add, move });

timeline.track.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const name = (event.shiftKey && { ArrowLeft: "earlier", ArrowRight: "later" }[event.key]) || KEYS[event.key];
  const action = /^[1-9]$/.test(event.key) ? () => relabel(classes[event.key - 1]) : actions[name];
  if (!action) return;
  event.preventDefault();
  action();
});
document.addEventListener("click", ({ target, detail }) => {
  const button = target.closest("[data-do], .quick button");
  actions[button?.dataset.do]?.();
  // After a click with the mouse, the keys go on working.
  if (button && detail) timeline.track.focus({ preventScroll: true });
});
form.addEventListener("change", ({ target: { name, value } }) => {
  inTurn(change)(chosen, { [name]: name === "time" ? (value === "" ? null : Number(value)) : value });
});
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("keydown", ({ key, target }) => {
  if (key === "Escape" && target.name) target.value = chosen[target.name] ?? "";
  if ((key === "Enter" || key === "Escape") && target.name) timeline.track.focus({ preventScroll: true });
});
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
  timeline.show();
  drawCycle();
});

listClasses();
timeline.show();
choose(events[0]?.id);
timeline.track.focus({ preventScroll: true });
