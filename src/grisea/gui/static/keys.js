// The keyboard. index.html lists these keys for the user.

import { redo, undo } from "./brush.js";
import { markScan, stepScan } from "./cohort.js";
import { $ } from "./dom.js";
import { complain } from "./notices.js";
import { resetView, stepSlice, zoomBy } from "./pointer.js";
import { stepResult } from "./results.js";
import { state, update } from "./state.js";
import { resizeBrush, toggleBrush } from "./toolbar.js";

let styleBefore = "fill";

function hideOverlay() {
  if (state.style === "off") return update({ style: styleBefore });
  styleBefore = state.style;
  update({ style: "off" });
}

function nextSequence() {
  const keys = state.sheet.scans.map(({ key }) => key);
  if (keys.length) update({ sequence: keys[(keys.indexOf(state.sequence) + 1) % keys.length] });
}

const step = (by) => (state.cohort ? stepScan(by) : stepResult(by));
const slice = (by) => stepSlice(state.hover?.axis ?? state.plane, by);

const ALWAYS = {
  arrowleft: () => step(-1),
  arrowright: () => step(1),
  escape: () => { complain(null); update({ tool: "cursor" }); },
  "?": () => $("#keys").showModal(),
};
const IN_COHORT = { p: () => markScan("pass"), f: () => markScan("fail"), u: () => markScan(null) };
const IN_VIEWER = {
  arrowup: () => slice(1),
  arrowdown: () => slice(-1),
  "+": () => zoomBy(1.25),
  "=": () => zoomBy(1.25),
  "-": () => zoomBy(0.8),
  0: resetView,
  o: () => update({ style: state.style === "outlines" ? "fill" : "outlines" }),
  h: hideOverlay,
  s: nextSequence,
  b: toggleBrush,
  "[": () => resizeBrush(-1),
  "]": () => resizeBrush(1),
};

addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase(), { target } = event;
  const typing = target.matches("select, [type=text], [type=number]") || (target.type === "range" && key.startsWith("arrow"));
  if (typing && ["escape", "enter"].includes(key) && target.id === "note") return target.blur();
  if (typing || $("dialog[open]")) return;
  const action = event.ctrlKey || event.metaKey ? { z: event.shiftKey ? redo : undo, y: redo }[key]
    : !event.altKey && { ...ALWAYS, ...state.sheet && IN_VIEWER, ...state.cohort && !event.repeat && IN_COHORT }[key];
  if (!action) return;
  event.preventDefault();
  action();
});
