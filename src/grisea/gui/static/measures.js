// Beside the viewer: the classes, sizes and warnings of a result, or of two.

import { areaChart } from "./charts.js";
import { $, fill, folded, h, swatch, toggle } from "./dom.js";
import { chooseCluster } from "./form.js";
import { DIFFERENCES } from "./layers.js";
import { methodTitle } from "./results.js";
import { chosenScans } from "./scans.js";
import { state, update, watch } from "./state.js";

// The sizes that are always shown. Others are folded away.
const NAMES = {
  GM: "Grey matter", WM: "White matter", CSF: "CSF", brain: "Brain", intracranial: "Intracranial", excluded: "Excluded",
  brain_parenchymal_fraction: "Brain fraction", lesion: "Lesions", lesion_count: "Lesion count",
  whole: "Whole tumour", non_enhancing: "Non-enhancing core", edema: "Oedema", enhancing: "Enhancing",
  cord_mm2: "Cord", gm_mm2: "Grey matter", wm_mm2: "White matter", mask: "Brain mask",
};
const DIGITS = { fraction: 3, count: 0, pixels: 0 };

function number({ value, unit }) {
  return value?.toFixed(DIGITS[unit] ?? (value < 10 ? 2 : 1)) ?? "n/a";
}

function change(size, from) {
  const by = size?.value != null && from != null && size.value - from;
  const text = by ? number({ ...size, value: Math.abs(by) }) : 0;
  return Number(text) ? (by > 0 ? "+" : "−") + text : "";
}

const row = (name, ...cells) => h("tr", {}, h("th", {}, name), cells.map((cell) => h("td", {}, cell)));
const table = (head, rows) => h("table", {}, h("thead", {}, row(...head)), h("tbody", {}, rows));

function sizeTable(sheet, other) {
  const unit = sheet.sizes[0].unit.replace("mm2", "mm²");
  const title = `${sheet.job === "cord" ? "Mean area" : unit === "ml" ? "Volume" : "Area"}, ${unit}`;
  const theirs = ({ name }) => other?.sizes.find((size) => size.name === name);
  const known = sheet.sizes.filter((size) => size.automatic !== null || theirs(size)?.value);
  const [rows, more] = [true, false].map((main) => known.filter(({ name }) => name in NAMES === main).map((size) => {
    const second = theirs(size), name = NAMES[size.name] ?? size.name[0].toUpperCase() + size.name.slice(1).replaceAll("_", " ");
    const cells = other ? [second ? number(second) : "n/a", change(second, size.value)]
      : sheet.changed ? [h("span.doubt", {}, change(size, size.automatic))] : [];
    return Object.assign(row(name, number(size), ...cells), { id: `size-${size.name}` });
  }));
  const times = other && row("Time, s", sheet.seconds.toFixed(1), other.seconds.toFixed(1), "");
  return [
    table(other ? [title, "A", "B", "B − A"] : [title, "", ...sheet.changed ? ["Edit"] : []], [rows, times]),
    more.length > 0 && folded("More volumes", h("table", {}, more)),
  ];
}

function classSwitches(sheet, other) {
  const classes = new Map([...other?.classes ?? [], ...sheet.classes].map((each) => [each.code, each]));
  const flip = (code) => {
    const hidden = new Set(state.hidden);
    if (!hidden.delete(code)) hidden.add(code);
    update({ hidden });
  };
  return h("div.classes", {}, [...classes.values()].map(({ code, name, tag, color }) =>
    toggle(!state.hidden.has(code), { id: `class-${code}`, onclick: () => flip(code), title: `Show or hide: ${name}` }, swatch(color), tag)));
}

function clusterChoice(sheet) {
  const clusters = sheet.stages.find(({ key }) => key === "clusters")?.classes;
  return clusters && sheet.scan && sheet.scan === chosenScans()[0] && [
    h("p.note", {}, "Take another cluster for the tumour:"),
    h("div.classes", {}, clusters.map(({ code, color }) =>
      h("button", { id: `cluster-${code}`, onclick: () => chooseCluster(code) }, swatch(color), code))),
  ];
}

const warning = (name, message) => h("p.warning", {}, h("b", {}, `${name} `), message);

function warnings({ warnings, missing }, prefix = "") {
  const lost = (name) => `A result does not hold its scan. Drop ${name} here, or start grisea gui with its folder too.`;
  return [
    warnings.map(({ name, message }) => warning(prefix + name, message)),
    missing.map((name) => warning(`${prefix}no-scan`, lost(name))),
  ];
}

function comparison(sheet, other) {
  return [
    h("h2", {}, "Two results"),
    h("p.note", {}, `A: ${methodTitle(sheet)}`, h("br"), `B: ${methodTitle(other)}`),
    classSwitches(sheet, other), sizeTable(sheet, other),
    h("p"), table(["Overlap", "Dice"], other.overlaps.map(({ code, dice }) =>
      row(sheet.classes.find((each) => each.code === code)?.name ?? NAMES.whole, dice.toFixed(3)))),
    h("p.note", {}, DIFFERENCES.map(({ name, color }) => [swatch(color), `${name} \u2002`])),
    warnings(sheet, "A: "), warnings(other, "B: "),
  ];
}

function single(sheet) {
  return [
    h("h2", {}, h("span.clip", { title: methodTitle(sheet) }, methodTitle(sheet)), h("small", {}, `${sheet.seconds.toFixed(1)}\u00a0s`)),
    sheet.verdict && !sheet.changed && h("p.verdict", {}, sheet.verdict),
    warnings(sheet), classSwitches(sheet), sizeTable(sheet),
    sheet.areas && areaChart(sheet), clusterChoice(sheet),
    !sheet.warnings.length && h("p.note", {}, "No warnings."),
  ];
}

function show() {
  const { sheet, other } = state;
  $("#right").hidden = !sheet?.id && !state.cohort;
  fill($("#measures"), sheet?.id && (other ? comparison(sheet, other) : single(sheet)));
}

watch("sheet other hidden sizes cohort scans", show);
