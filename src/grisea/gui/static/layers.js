// What a pane shows. Each function paints one slice: `slice` cuts a volume, and `width` is its own.

import { drawFill, drawGray, drawOutlines } from "./draw.js";
import { state } from "./state.js";

export const DIFFERENCES = [
  { code: 1, name: "Only in A", color: "#FF8A3D" },
  { code: 2, name: "Only in B", color: "#4DD2FF" },
  { code: 3, name: "Another class", color: "#F062F0" },
];
const OUTERMOST_FIRST = { tissue: [3, 1], cord: [3, 2], tumor: [2, 3], strip: [] }; // by code

function scan(pen, slice, width) {
  const range = state.sheet.window(state.sequence);
  if (range) drawGray(pen, slice(state.sheet.layer(`scan/${state.sequence}`)), width, range);
}

function shownClasses(sheet) {
  const depth = ({ code }) => [...OUTERMOST_FIRST[sheet.job], code].indexOf(code);
  return sheet.classes.filter(({ code }) => !state.hidden.has(code)).sort((a, b) => depth(a) - depth(b));
}

export const labelled = (sheet) => (pen, slice, width) => {
  scan(pen, slice, width);
  if (!sheet.labels || state.style === "off") return;
  const drawing = [pen, slice(sheet.labels), width, shownClasses(sheet)];
  if (state.style === "fill") drawFill(...drawing, state.opacity);
  else drawOutlines(...drawing, Math.min(2.5 * state.opacity, 1));
};

export const staged = (sheet, { key, classes }) => (pen, slice, width) => {
  if (key === "input") return scan(pen, slice, width);
  const volume = sheet.layer(`stage/${key}`);
  if (!volume) return;
  if (!classes) return drawGray(pen, slice(volume), width, { low: 0, high: 1 });
  scan(pen, slice, width);
  drawFill(pen, slice(volume), width, classes, classes.length > 1 ? 1 : 0.6);
};

/** Among the classes that are switched on. A tumour that either left undivided counts as one. */
export const difference = (a, b) => (pen, slice, width) => {
  scan(pen, slice, width);
  const whole = a.job === "tumor" && Math.min(a.classes.length, b.classes.length) === 1;
  const shown = (code) => (state.hidden.has(code) ? 0 : whole ? Math.sign(code) : code);
  const ours = slice(a.labels).map(shown), theirs = slice(b.labels).map(shown);
  const codes = ours.map((code, n) => (code === theirs[n] ? 0 : !theirs[n] ? 1 : !code ? 2 : 3));
  drawFill(pen, codes, width, DIFFERENCES, 0.9);
};
