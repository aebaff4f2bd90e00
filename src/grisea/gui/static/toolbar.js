// The controls above the viewer.

import { historyOf, redo, revert, undo } from "./brush.js";
import { $, brief, clamp, fill, h, segments, swatch, toggle } from "./dom.js";
import { PLANES, finestMm, planesOf } from "./grid.js";
import { resetView } from "./pointer.js";
import { announce, state, update, watch } from "./state.js";

const STYLES = [["fill", "Fill"], ["outlines", "Outlines"], ["off", "Off"]];

const slider = (title, id, [min, max, step], value, change) =>
  h("label", {}, title, h("input", { type: "range", id, min, max, step, value, oninput: (event) => change(event.target.valueAsNumber) }));

export function toggleBrush() {
  const { sheet, other, tool, style } = state;
  if (!sheet?.editable || other) return;
  if (tool === "brush") return update({ tool: "cursor" });
  update({ tool: "brush", stage: null, style: style === "off" ? "fill" : style });
}

/** From one voxel across to about thirty. */
function radii() {
  const finest = finestMm(state.sheet.grid);
  return [finest / 2, finest * 15, finest / 2];
}

export function resizeBrush(steps) {
  const [least, most, step] = radii();
  update({ brush: { ...state.brush, radius: clamp(state.brush.radius + steps * step, least, most) } });
}

// The window's sliders are relative to the automatic one: its width by octaves, its level by widths.
function changeWindow() {
  const range = state.sheet.window(state.sequence), { low, high } = range.automatic;
  const half = (high - low) / 2 * 2 ** $("#width").valueAsNumber;
  const level = (high + low) / 2 + (high - low) * $("#level").valueAsNumber;
  Object.assign(range, { low: level - half, high: level + half });
  announce("window");
}

function showWindow() {
  const range = state.sheet?.window(state.sequence);
  if (!range || !$("#width")) return;
  const { low, high, automatic } = range, span = automatic.high - automatic.low;
  $("#width").value = Math.log2((high - low) / span);
  $("#level").value = (high + low - automatic.high - automatic.low) / 2 / span;
  $("#range").textContent = `${brief(low)} to ${brief(high)}`;
}

function showToolbar() {
  const { sheet, other } = state;
  $("#toolbar").hidden = !sheet;
  if (!sheet) return;
  const planes = planesOf(sheet.grid), views = [["all", "3 planes"], ...planes.map((axis) => [axis, PLANES[axis].name])];
  const choosePlane = (plane) => update(plane === "all" ? { single: false } : { plane, single: true });
  const sides = state.mirrored ? "R | L" : "L | R";
  fill($("#toolbar"),
    h("div.line", {},
      sheet.scans.length > 1 && segments(sheet.scans.map(({ key, title }) => [key, title]), state.sequence, (sequence) => update({ sequence })),
      planes.length > 1 && segments(views, state.single ? state.plane : "all", choosePlane),
      sheet.id && segments(STYLES, state.style, (style) => update({ style })),
      sheet.editable && !other && toggle(state.tool === "brush", { className: "last", onclick: toggleBrush, title: "Correct the labels (B)" }, "Brush")),
    h("div.line", {},
      sheet.id && slider("Opacity", "opacity", [0, 1, 0.05], state.opacity, (opacity) => update({ opacity })),
      state.sequence && [
        slider("Window", "width", [-4, 2, 0.02], 0, changeWindow),
        slider("Level", "level", [-1, 1, 0.01], 0, changeWindow),
        h("small", { id: "range" }),
      ],
      h("span.last", {},
        sheet.grid.oriented && h("button.quiet", { onclick: () => update({ mirrored: !state.mirrored }), title: "Swap the sides of the screen" }, sides),
        h("button.quiet", { onclick: resetView, title: "Zoom and window (0)" }, "Reset view"))));
  showWindow();
}

function showBrush() {
  const { sheet, brush } = state, active = sheet && state.tool === "brush";
  $("#brushbar").hidden = !active;
  if (!active) return;
  const [least, most] = radii(), history = historyOf(sheet);
  if (brush.code && !sheet.classes.some(({ code }) => code === brush.code)) brush.code = sheet.classes[0].code;
  brush.radius = clamp(brush.radius, least, most);
  const paints = sheet.classes.map(({ code, tag, color }) => [code, [swatch(color), tag]]);
  const size = h("small");
  const resize = (radius) => {
    brush.radius = radius;
    size.textContent = `${brief(2 * radius)} ${sheet.grid.has_mm ? "mm" : "px"}`;
  };
  resize(brush.radius);
  fill($("#brushbar"),
    segments([...paints, [0, "Erase"]], brush.code, (code) => update({ brush: { ...brush, code } })),
    slider("Size", "radius", radii(), brush.radius, resize), size,
    h("div.segments.last", {},
      h("button", { onclick: undo, disabled: !history.undo.length }, "Undo"),
      h("button", { onclick: redo, disabled: !history.redo.length }, "Redo"),
      h("button", { onclick: revert, disabled: !sheet.changed, title: "Back to the automatic labels" }, "Revert")));
}

watch("sheet other sequence plane single style tool mirrored", showToolbar);
watch("window pixels", showWindow);
watch("sheet tool brush sizes", showBrush);
