// Laying out the panes and the strip of stages, and drawing them when something changes.

import { $, fill, h, toggle } from "./dom.js";
import { planesOf } from "./grid.js";
import { difference, labelled, staged } from "./layers.js";
import { Pane } from "./pane.js";
import { listen } from "./pointer.js";
import { methodTitle } from "./results.js";
import { state, update, watch } from "./state.js";

let panes = [], thumbnails = [], frame = 0;

function redraw() {
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(() => [...panes, ...thumbnails].forEach((pane) => pane.draw()));
}

function panesAlong(axis) {
  const { sheet, other, stage } = state;
  if (!other) return [new Pane(axis, stage ? staged(sheet, stage) : labelled(sheet))];
  return [
    new Pane(axis, labelled(sheet), { title: `A: ${methodTitle(sheet)}` }),
    new Pane(axis, labelled(other), { title: `B: ${methodTitle(other)}` }),
    new Pane(axis, difference(sheet, other), { title: "Difference" }),
  ];
}

function layOut() {
  const { sheet, other, plane } = state;
  const rest = sheet && !state.single ? planesOf(sheet.grid).filter((axis) => axis !== plane) : [];
  panes = sheet ? [plane, ...rest].flatMap(panesAlong) : [];
  panes.forEach(listen);
  $("#panes").className = `${other ? "compared" : "alone"} ${rest.length ? "three" : ""}`;
  $("#panes").hidden = !sheet;
  $("#welcome").hidden = Boolean(sheet || state.cohort);
  fill($("#panes"), panes.map((pane) => pane.canvas));
  layOutStages();
  redraw();
}

function layOutStages() {
  const { sheet, other } = state, own = sheet && !other ? sheet.stages : [];
  const input = { key: "input", title: "Input" };
  const choices = own.length ? [input, ...own, null] : [];
  thumbnails = choices.map((stage) => new Pane(state.plane, stage ? staged(sheet, stage) : labelled(sheet), { bare: true }));
  $("#stages").hidden = !own.length;
  fill($("#stages"), choices.map((stage, n) => {
    const title = stage?.title ?? "Tumour";
    const onclick = () => update({ stage, tool: state.tool === "brush" ? "cursor" : state.tool });
    return toggle(stage?.key === state.stage?.key, { onclick, title }, thumbnails[n].canvas, h("span.clip", {}, title));
  }));
}

watch("sheet other stage plane single cohort", layOut);
watch("pixels window sequence cursor camera mirrored style opacity hidden tool brush points", redraw);
watch("hover", () => state.tool === "brush" && redraw());
new ResizeObserver(redraw).observe($("#stage"));
