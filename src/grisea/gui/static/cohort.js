// Going through a cohort, and marking each scan.

import { $, fill, h, item, toggle } from "./dom.js";
import { complain } from "./notices.js";
import { post } from "./server.js";
import { resultSheet, show } from "./sheet.js";
import { state, update, watch } from "./state.js";

const SIGNS = { pass: "✓ pass", fail: "✕ fail" };

export function openCohort(cohort) {
  update({ cohort: { ...cohort, at: 0 } });
  return go(Math.max(cohort.scans.findIndex(({ mark }) => !mark), 0));
}

function go(at) {
  const { cohort } = state, scan = cohort.scans[at];
  if (!scan) return;
  complain(null);
  update({ cohort: { ...cohort, at } });
  return show(async () => resultSheet(await post("cohort/scan", { folder: cohort.path, name: scan.name })));
}

export const stepScan = (by) => go(state.cohort.at + by);

/** Not while the picture is still that of the scan before. */
const isShown = ({ name, status }) => status !== "ok" || state.sheet?.inputs === name;

async function store(scan, mark, note) {
  Object.assign(scan, await post("cohort/mark", { folder: state.cohort.path, name: scan.name, mark, note }));
  showList();
}

export async function markScan(mark) {
  const { scans, at } = state.cohort;
  if (!scans[at] || !isShown(scans[at])) return;
  const stored = store(scans[at], mark, $("#note").value);
  if (mark && scans[at + 1]) stepScan(1);
  await stored;
  if (state.cohort?.at === at) showReview();
}

function detail({ status, warnings, corrected }) {
  return [status !== "ok" && status, corrected && "corrected", ...warnings].filter(Boolean).join(", ");
}

function showList() {
  const { cohort } = state, scrolled = $("#cohort .list")?.scrollTop;
  $("#cohort").hidden = !cohort;
  $("#work").hidden = Boolean(cohort);
  if (!cohort) return;
  const { scans, at, name } = cohort, close = () => { update({ cohort: null }); show(() => null); };
  fill($("#cohort"),
    h("h2", {}, h("span.clip", { title: cohort.path }, name), h("button.quiet", { onclick: close }, "Close")),
    h("p.note", {}, `${scans.filter(({ mark }) => mark).length} of ${scans.length} marked. Marks and corrections enter the table at the next “grisea run … group”.`),
    h("div.list", {}, scans.map((scan, n) => item(n === at, () => go(n), scan.name, detail(scan),
      scan.mark ? h(`small.${scan.mark}`, {}, SIGNS[scan.mark]) : (scan.status !== "ok" || scan.warnings.length > 0) && h("b.doubt", {}, "!")))));
  $("#cohort .list").scrollTop = scrolled;
  $("#cohort .current")?.scrollIntoView({ block: "nearest" });
}

function showReview() {
  const scan = state.cohort?.scans[state.cohort.at];
  $("#review").hidden = !scan;
  if (!scan) return;
  const button = (mark, title) => toggle(scan.mark === mark, { onclick: () => markScan(scan.mark === mark ? null : mark) }, title);
  const onchange = (event) => scan.mark && store(scan, scan.mark, event.target.value);
  fill($("#review"),
    h("h2", {}, h("span.clip", {}, scan.name), h("small", {}, `${state.cohort.at + 1}\u00a0of\u00a0${state.cohort.scans.length}`)),
    h("div.row", {},
      h("button.narrow", { onclick: () => stepScan(-1), ariaLabel: "Previous scan" }, "←"), button("pass", "Pass (P)"),
      button("fail", "Fail (F)"), h("button.narrow", { onclick: () => stepScan(1), ariaLabel: "Next scan" }, "→")),
    h("div.row", {}, h("input", { id: "note", type: "text", placeholder: "A note, saved with the mark", value: scan.note ?? "", onchange })));
}

watch("cohort", () => { showList(); showReview(); });
watch("sizes", () => {
  const scan = state.cohort?.scans.find(({ name }) => name === state.sheet?.inputs);
  if (!scan) return;
  scan.corrected = state.sheet.changed > 0;
  showList();
});
