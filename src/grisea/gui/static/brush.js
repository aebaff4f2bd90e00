// Correcting labels. Each stroke is saved at once, and can be undone.

import { PLANES, flat, within } from "./grid.js";
import { complain } from "./notices.js";
import { post } from "./server.js";
import { saving } from "./sheet.js";
import { announce, state } from "./state.js";

const histories = new Map(); // by result. A step has the labels that restore its voxels
const unsaved = new Map(); // by sheet: the voxels whose labels the server may not have

export function historyOf({ id }) {
  if (!histories.has(id)) histories.set(id, { undo: [], redo: [] });
  return histories.get(id);
}

/** A disc in one slice. Classes that are switched off are not painted over. */
export function beginStroke(axis) {
  const { sheet, hidden, brush: { code, radius } } = state, { grid, labels } = sheet;
  const { across, up } = PLANES[axis], [wide, high] = [across, up].map((a) => grid.voxel_mm[a]);
  const before = new Map();
  let last = null;

  function dab(center) {
    for (let i = -Math.floor(radius / wide); i * wide <= radius; i++)
      for (let j = -Math.floor(radius / high); j * high <= radius; j++) {
        const voxel = center.with(across, center[across] + i).with(up, center[up] + j), at = flat(grid, voxel);
        if (Math.hypot(i * wide, j * high) > radius || !within(grid, voxel)) continue;
        if (labels[at] === code || hidden.has(labels[at])) continue;
        before.set(at, labels[at]);
        labels[at] = code;
      }
  }

  function reach(voxel) {
    const from = last ?? voxel, steps = Math.max(1, ...voxel.map((at, a) => Math.abs(at - from[a])));
    for (let n = 1; n <= steps; n++) dab(from.map((at, a) => Math.round(at + (voxel[a] - at) * n / steps)));
    last = voxel;
    announce("pixels");
  }

  function end() {
    if (before.size) record(sheet, before);
  }
  return { reach, end };
}

function record(sheet, step) {
  historyOf(sheet).undo.push(step);
  historyOf(sheet).redo.length = 0;
  save(sheet, step);
}

/** Apply a step, and return the one that takes it back. */
function apply({ labels }, step) {
  const back = new Map();
  for (const [at, code] of step) {
    back.set(at, labels[at]);
    labels[at] = code;
  }
  return back;
}

function travel(from, to) {
  const { sheet } = state, history = sheet?.editable && historyOf(sheet), step = history && history[from].pop();
  if (!step) return;
  history[to].push(apply(sheet, step));
  save(sheet, step);
}

export const undo = () => travel("undo", "redo");
export const redo = () => travel("redo", "undo");

/** Back to the automatic labels, as a step that can be undone. */
export async function revert() {
  const { sheet } = state, step = new Map();
  await sheet.load("labels/automatic");
  const { labels } = sheet;
  sheet.layer("labels/automatic").forEach((code, at) => code !== labels[at] && step.set(at, code));
  if (step.size) record(sheet, apply(sheet, step));
}

export const isUnsaved = (sheet) => unsaved.has(sheet);

/** One request at a time. What could not be saved goes with the next stroke. */
function save(sheet, step) {
  unsaved.set(sheet, new Set([...unsaved.get(sheet) ?? [], ...step.keys()]));
  announce("pixels", "sizes");
  saving.done = saving.done.then(async () => {
    const sent = unsaved.get(sheet);
    if (!sent) return;
    const body = new Blob([Uint32Array.from(sent), Uint8Array.from(sent, (at) => sheet.labels[at])]);
    Object.assign(sheet, await post(`results/${sheet.id}/correction`, body));
    if (unsaved.get(sheet) === sent) unsaved.delete(sheet);
    announce("sizes");
  }).catch((error) => complain(`The correction is not saved. ${error.message}`));
}

addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());
