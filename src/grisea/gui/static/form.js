// Choosing a job, a method and its options, and running it.

import { $, fill, folded, h, segments, select, toggle } from "./dom.js";
import { mapped } from "./grid.js";
import { busy, complain } from "./notices.js";
import { addResults } from "./results.js";
import { chosenScans, showScan, takesOneScan } from "./scans.js";
import { messages, send } from "./server.js";
import { state, update, watch } from "./state.js";

const PIXEL_MM = { title: "Pixel, mm", kind: "number", default: "unknown" };
const VERBS = { tissue: "Segment tissue", tumor: "Find tumours", cord: "Segment the cord", strip: "Find the brain" };

function fields() {
  const own = state.about.jobs[state.job].methods[state.method].fields, [first] = chosenScans();
  const applies = { pixel_mm: first?.voxel_mm === null, dicom_seg: first?.is_dicom };
  return Object.entries({ pixel_mm: PIXEL_MM, ...own }).filter(([name]) => !(name in applies) || applies[name]);
}

/** A picture's scale stays with that picture, and a template is kept from method to method. */
const holderOf = (name) => (name === "pixel_mm" ? chosenScans()[0] : name in state.learned ? state.learned : state.options);

export function addTemplate(template) {
  const templates = [...state.templates.filter(({ path }) => path !== template.path), template];
  const job = template.option === "atlas" ? "tissue" : "cord";
  update({ templates, learned: { ...state.learned, [template.option]: template.path } });
  if (job !== state.job || state.method !== "model") choose({ job, method: "model" });
}

const choose = (changes) => update({ ...changes, options: {}, points: [], tool: "cursor" });
const pointField = () => fields().find(([, { kind }]) => kind.startsWith("point"));
const ownPoints = () => state.points.filter(({ scan }) => scan === chosenScans()[0]);

/** For pictures, seeds are a column and a row, and the cord's centre is a voxel. */
export function pick(voxel) {
  const [name, { kind }] = pointField(), { grid, scan } = state.sheet, inFile = mapped(grid.to_file, voxel);
  const indices = !grid.is_picture ? inFile : name === "center" ? voxel : inFile.slice(0, 2);
  const point = { scan, voxel, indices };
  if (kind === "points") return update({ cursor: voxel, points: [...ownPoints(), point] });
  update({ cursor: voxel, points: [point], tool: "cursor", options: { ...state.options, cluster: null } });
  runForm();
}

export function chooseCluster(cluster) {
  update({ job: "tumor", method: "kmeans", points: [], options: { ...state.options, cluster } });
  runForm();
}

async function beginPicking() {
  if (state.tool === "point") return update({ tool: "cursor" });
  const [first] = chosenScans();
  if (state.sheet?.scan !== first) await showScan(first);
  update({ tool: "point" });
}

/** The result remembers the scan that sets its grid, so that points can be clicked on it. */
async function run(form, scan = null) {
  if (state.running) return;
  complain(null);
  update({ running: true, tool: "cursor" });
  const work = async (say) => {
    for await (const { step, error, result, cancelled } of messages("run", form)) {
      if (error) throw new Error(error);
      if (result || cancelled) return result;
      say(step);
    }
    throw new Error("grisea stopped during the run.");
  };
  try {
    const result = await busy("Starting", work, () => send("cancel", "POST"));
    if (result) await addResults([{ ...result, scan }]);
  } finally {
    update({ running: false });
  }
}

function runForm() {
  const { job, method } = state, scans = chosenScans(), points = ownPoints().map(({ indices }) => indices);
  const value = (name, kind) =>
    (kind === "point" ? points[0] : kind === "points" ? points.length > 0 && points : holderOf(name)[name]) ?? null;
  const options = Object.fromEntries(fields().map(([name, { kind }]) => [name, value(name, kind)]));
  const sources = scans.map(({ path, series, role }) => ({ path, role, series: job === "cord" ? allEchoes(series, path) : series }));
  for (const scan of scans) scan.wasRun = true;
  return run({ job, method, options, scans: sources }, scans[0]);
}

/** The cord is segmented on all the echoes of a series: 3.1 and 3.2 are given as 3. */
function allEchoes(series, path) {
  const whole = series?.split(".")[0];
  const parts = state.scans.filter((scan) => scan.path === path && scan.series?.split(".")[0] === whole);
  return series && new Set(parts.map((scan) => scan.echo_ms)).size === parts.length ? whole : series;
}

function control([name, { title, kind, choices, hint, default: placeholder }]) {
  const id = `option-${name}`, value = holderOf(name)[name], points = ownPoints();
  const set = (given) => { holderOf(name)[name] = given; };
  if (kind.startsWith("point")) {
    const said = kind === "point" ? points[0]?.indices.join(", ") : `${points.length} seed${points[1] ? "s" : ""}`;
    return h("div.row", {},
      toggle(state.tool === "point", { id, onclick: beginPicking, disabled: !chosenScans().length || state.running }, title),
      points.length > 0 && h("button.quiet", { onclick: () => update({ points: [] }), title: `Forget ${said}` }, kind === "point" ? "Forget" : `${said} ✕`));
  }
  const listed = kind === "choice" ? Object.entries(choices)
    : kind === "learned" && [["", placeholder], ...state.templates.filter(({ option }) => option === name).map((one) => [one.path, one.name])];
  const input = listed ? select(listed, value ?? "", (given) => set(given || null), { id })
    : kind === "switch" ? h("input", { id, type: "checkbox", checked: value, onchange: (event) => set(event.target.checked) })
    : h("input", { id, type: "number", step: kind === "whole" ? 1 : "any", placeholder, value: value ?? "",
      oninput: (event) => set(event.target.value === "" ? null : event.target.valueAsNumber) });
  return h("label.field", { title: hint ?? "" }, title, input);
}

function advice() {
  const scans = chosenScans(), { roles } = state.about;
  if (!state.scans.length) return null;
  if (takesOneScan()) return scans.length ? `On ${scans[0].name}.` : "Click the scan to use.";
  if (!scans.length) return "First choose which sequence each scan is.";
  return `On ${scans.map(({ role }) => roles[role]).join(", ")}.`;
}

function show() {
  const { about: { jobs }, job, method } = state, titles = (table) => Object.entries(table).map(([key, { title }]) => [key, title]);
  const isAdvanced = ([name]) => job === "tissue" && name !== "pixel_mm" && !(name in state.learned);
  const advanced = fields().filter(isAdvanced), open = fields().filter((field) => !isAdvanced(field));
  const ready = chosenScans().length > 0 && !state.running;
  const form = h("form", { onsubmit: (event) => { event.preventDefault(); if (ready) runForm(); } },
    h("label.field.wide", {}, "Method", select(titles(jobs[job].methods), method, (chosen) => choose({ method: chosen }), { id: "method" })),
    open.map(control),
    advanced.length > 0 && folded("Options", advanced.map(control)),
    h("div.row", {}, h("button.primary", { id: "run", disabled: !ready }, VERBS[job])));
  for (const button of form.querySelectorAll("button:not(#run)")) button.type = "button";
  fill($("#form"), segments(titles(jobs), job, (chosen) => choose({ job: chosen, method: "model" })), form, h("p.note", {}, advice()));
  $("#sample").disabled = state.running;
  $("#hint").hidden = state.tool !== "point";
  $("#hint").textContent = `${pointField()?.[1].title}. Esc stops.`;
}

$("#sample").onclick = () => run({ job: "demo" });
watch("about scans scan job method options templates points running tool", show);
watch("sheet scans scan", () => {
  if (state.tool === "point" && state.sheet?.scan !== chosenScans()[0]) update({ tool: "cursor" });
});
