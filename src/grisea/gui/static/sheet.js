// A scan or a result as the viewer holds it: its description, and the arrays loaded so far.

import { cameraOn, finestMm, mainPlane, windowOf } from "./grid.js";
import { busy, complain } from "./notices.js";
import { get, post, send } from "./server.js";
import { announce, state, update } from "./state.js";

// What the page calls each class: on a button, and in full.
const WORDING = {
  GM: ["GM", "Grey matter"], WM: ["WM", "White matter"], CSF: ["CSF"], L: ["Lesion"], GMWM: ["GM+WM", "Undivided"],
  NET: ["Core", "Non-enhancing core"], ED: ["Oedema"], ET: ["Enhancing"], tumor: ["Tumour"], mask: ["Brain"],
};

class Sheet {
  #arrays = new Map();
  #loads = new Map();
  #windows = new Map();

  constructor(description, fetchLayer) {
    Object.assign(this, { classes: [], stages: [] }, description, { fetchLayer });
    for (const each of this.classes) {
      const [tag, name = tag] = WORDING[each.short] ?? [each.short, each.name];
      Object.assign(each, { tag, name });
    }
    this.focus ??= this.grid.shape.map((side) => [0, side]);
  }

  load(name) {
    if (!this.#loads.has(name)) this.#loads.set(name, this.#load(name));
    return this.#loads.get(name);
  }

  async #load(name) {
    const buffer = await (await this.fetchLayer(name)).arrayBuffer();
    const voxels = this.grid.shape.reduce((a, b) => a * b);
    this.#arrays.set(name, new (buffer.byteLength === voxels ? Uint8Array : Float32Array)(buffer));
    announce("pixels");
  }

  /** Such as "scan/t1". It is undefined until it has arrived. */
  layer(name) {
    this.load(name);
    return this.#arrays.get(name);
  }

  get labelsName() { return this.editable ? "labels/corrected" : "labels/automatic"; }
  get labels() { return this.id && this.layer(this.labelsName); }

  /** The values shown as black and as white, and those that the scan began with. */
  window(key) {
    const scan = key && this.layer(`scan/${key}`);
    if (scan && !this.#windows.has(key)) {
      const [low, high] = windowOf(scan, this.grid, this.focus, this.job === "tissue" && this.labels);
      this.#windows.set(key, { low, high, automatic: { low, high } });
    }
    return this.#windows.get(key);
  }
}

/** The sequence to show: the one before, or that in which this job's findings show best. */
function sequenceFor(sheet) {
  const keys = sheet.scans.map((scan) => scan.key);
  const before = state.sheet?.job === sheet.job ? [state.sequence] : [];
  const telling = sheet.job === "tumor" ? ["flair", "t1c", "t2"] : [];
  return [...before, ...telling].find((key) => keys.includes(key)) ?? keys[0] ?? null;
}

export const saving = { done: Promise.resolve() }; // corrections on their way to the server

export async function resultSheet(result) {
  await saving.done;
  const fetchLayer = (name) =>
    send(`results/${result.id}/layers/${name.split("/").map(encodeURIComponent).join("/")}`);
  return new Sheet({ ...result, ...await get(`results/${result.id}`) }, fetchLayer);
}

export async function scanSheet(scan) {
  const source = { path: scan.path, series: scan.series };
  const description = { scan, scans: [{ key: "scan", title: "Value" }], ...await post("scan", source) };
  return new Sheet(description, () => send("scan/voxels", "POST", source));
}

let latest = 0;

/** Show the sheet that `open` gives, unless another has been asked for meanwhile. */
export async function show(open) {
  const turn = ++latest;
  await busy("Opening", async () => {
    const sheet = await open();
    if (turn !== latest) return;
    const sequence = sheet && sequenceFor(sheet);
    await Promise.all([sheet?.id && sheet.load(sheet.labelsName), sequence && sheet.load(`scan/${sequence}`)]);
    if (turn === latest) update({ ...(sheet && viewOf(sheet)), sheet, sequence, other: null, hover: null });
  }).catch((error) => {
    if (turn !== latest) return;
    update({ sheet: null, other: null });
    complain(error.message);
  });
}

/** Another try at the same scan keeps the place. */
function viewOf(sheet) {
  const before = state.sheet;
  const keeps = {
    stage: sheet.stages.find((stage) => stage.key === state.stage?.key) ?? null,
    tool: state.tool === "brush" && !sheet.editable ? "cursor" : state.tool,
  };
  if (before?.center && before.source === sheet.source && before.job === sheet.job) return keeps;
  const camera = cameraOn(sheet.focus);
  const alike = before && mainPlane(before.grid) === mainPlane(sheet.grid) && !sheet.grid.shape.includes(1);
  const plane = alike ? state.plane : mainPlane(sheet.grid);
  const brush = { code: 1, radius: 3 * finestMm(sheet.grid) };
  const style = sheet.job === "tissue" ? "fill" : "outlines";
  const look = before?.job === sheet.job ? {} : { hidden: new Set(), style, brush };
  return { ...keeps, ...look, camera, plane, cursor: sheet.center ?? camera.center.map(Math.round) };
}
