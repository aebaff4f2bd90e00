// The line under the viewer: what lies under the mouse, or else under the cursor.

import { $, brief, fill, h, swatch } from "./dom.js";
import { flat, mapped } from "./grid.js";
import { state, watch } from "./state.js";

const pair = (name, ...value) => h("span", {}, h("small", {}, `${name} `), value);

function className(classes, code) {
  const found = classes.find((each) => each.code === code);
  return found ? [swatch(found.color), found.name] : "none";
}

function fractions(sheet, at) {
  if (sheet.changed && sheet.layer("labels/automatic")?.[at] !== sheet.labels[at]) return h("span.doubt", {}, "corrected");
  return sheet.classes.filter((each) => each.fraction).map(({ short, tag }) => {
    const share = sheet.layer(`fraction/${short}`)?.[at];
    return share !== undefined && pair(tag, `${Math.round(share / 2.55)}%`);
  });
}

function show() {
  const { sheet, other, stage, sequence } = state;
  if (!sheet) return fill($("#readout"));
  const { grid } = sheet, voxel = state.hover?.voxel ?? state.cursor, at = flat(grid, voxel);
  const indices = mapped(grid.to_file, voxel).slice(0, grid.is_picture ? 2 : 3);
  const scan = sheet.scans.find(({ key }) => key === sequence), value = scan && sheet.layer(`scan/${sequence}`)?.[at];
  const step = stage?.classes && !other && sheet.layer(`stage/${stage.key}`);
  fill($("#readout"),
    pair(grid.is_picture ? "Pixel" : "Voxel", indices.join(", ")),
    grid.oriented && !sheet.id && pair("mm", mapped(grid.affine, voxel).map((mm) => mm.toFixed(1)).join(", ")),
    typeof value === "number" && pair([scan.title, scan.note].filter(Boolean).join(", "), Math.abs(value) < 1e4 ? brief(value) : value.toFixed(0)),
    step && pair("Stage", className(stage.classes, step[at])),
    sheet.labels && pair(other ? "A" : "Label", className(sheet.classes, sheet.labels[at])),
    other ? pair("B", className(other.classes, other.labels[at])) : fractions(sheet, at));
}

watch("sheet other stage sequence cursor hover pixels sizes", show);
