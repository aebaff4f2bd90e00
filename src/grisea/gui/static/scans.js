// The list of scans, and which sequence each is.

import { $, brief, fill, h, item, select } from "./dom.js";
import { scanSheet, show } from "./sheet.js";
import { state, update, watch } from "./state.js";

export const takesOneScan = () => !state.about.jobs[state.job].roles;

/** Those that a run would take. The first sets the grid. */
export function chosenScans() {
  if (takesOneScan()) return state.scan ? [state.scan] : [];
  const order = state.about.jobs[state.job].roles;
  return state.scans.filter(({ role }) => order.includes(role)).sort((a, b) => order.indexOf(a.role) - order.indexOf(b.role));
}

export function showScan(scan) {
  update({ scan });
  return show(() => scanSheet(scan));
}

/**
 * A guess is taken only if it is the one of its kind. So that two people's scans are not mixed,
 * those from before are set aside once they have been run, or if there is now a second T1, say.
 */
export function addScans(found) {
  const again = (old) => found.some(({ path, series }) => path === old.path && series === old.series);
  const earlier = state.scans.filter((old) => !again(old));
  const rivals = (scan) => found.filter(({ guess }) => guess === scan.guess).length > 1;
  const oneFolder = new Set(found.filter(({ guess }) => guess).map(({ path }) => path.replace(/[^/\\]*$/, ""))).size < 2;
  for (const scan of found) scan.role = scan.guess && oneFolder && !scan.person && !rivals(scan) ? scan.guess : "";
  if (earlier.some(({ role, wasRun }) => role && (wasRun || found.some(({ guess }) => guess === role))))
    for (const old of earlier) old.role = "";
  update({ scans: [...earlier, ...found] });
  return found.find(({ role }) => role) ?? found.find(({ guess }) => guess) ?? found[0];
}

function assign(scan, role) {
  for (const other of state.scans) if (other.role === role) other.role = "";
  Object.assign(scan, { role, wasRun: false });
  update({ scans: state.scans });
}

function details({ shape, voxel_mm: mm, echo_ms: echo, person, warnings }) {
  const sizes = mm && `${[...new Set(mm.map((side) => brief(Number(side.toFixed(2)))))].join("×")} mm`;
  const sides = (mm ? shape : shape.slice(0, 2)).join("×");
  return [person && `person ${person}`, sides, sizes, echo && `TE ${echo}`, ...warnings].filter(Boolean).join(" · ");
}

function showList() {
  const { scans, about } = state, unset = !chosenScans().length;
  const roles = [["", unset ? "Choose…" : "Unused"], ...(about.jobs[state.job].roles ?? []).map((role) => [role, about.roles[role]])];
  const isCurrent = (scan) => scan === (takesOneScan() ? state.scan : !state.sheet?.id && state.sheet?.scan);
  const scrolled = $("#scans").scrollTop;
  $("#clear").hidden = !scans.length;
  fill($("#scans"), scans.map((scan, n) =>
    item(isCurrent(scan), () => showScan(scan), scan.name, details(scan),
      !takesOneScan() && select(roles, scan.role, (role) => assign(scan, role),
        { id: `role-${n}`, className: unset ? "unset" : "", ariaLabel: `Sequence of ${scan.name}` }))),
    !scans.length && h("p.note", {}, "Drop them anywhere, or choose:"));
  $("#scans").scrollTop = scrolled;
}

$("#clear").onclick = () => {
  update({ scans: [], scan: null, points: [] });
  if (!state.sheet?.id) show(() => null);
};
watch("about scans scan job sheet", showList);
