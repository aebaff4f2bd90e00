// What the mouse does in a pane.

import { beginStroke } from "./brush.js";
import { clamp } from "./dom.js";
import { pick } from "./form.js";
import { cameraOn, nearest, within } from "./grid.js";
import { announce, state, update } from "./state.js";

const WHEEL_PIXELS = 40; // of a touchpad's scrolling for each slice; a wheel's notch is more

export function stepSlice(axis, by) {
  const cursor = nearest(state.sheet.grid, state.cursor.with(axis, state.cursor[axis] + by));
  const hover = state.hover && { ...state.hover, voxel: state.hover.voxel.with(axis, cursor[axis]) };
  update({ cursor, hover });
}

/** Keeping `place` where it is on the screen. */
export function zoomBy(factor, place = state.cursor) {
  const { center, size, zoom } = state.camera, next = clamp(zoom * factor, 0.1, 40);
  const moved = center.map((at, axis) => place[axis] + (at - place[axis]) * zoom / next);
  update({ camera: { center: moved, size, zoom: next } });
}

export function resetView() {
  const range = state.sheet.window(state.sequence);
  if (range) Object.assign(range, range.automatic);
  update({ camera: cameraOn(state.sheet.focus) });
  announce("window");
}

// Each of these begins a drag, and returns what to do as the mouse moves and when it is let go.
const moving = (pane) => ({
  move: (event) => update({ cursor: nearest(state.sheet.grid, pane.placeOf(event)) }),
});

function panning(pane, start) {
  const held = pane.placeOf(start);
  const move = (event) => {
    const now = pane.placeOf(event);
    const center = state.camera.center.map((at, axis) => at + held[axis] - now[axis]);
    update({ camera: { ...state.camera, center } });
  };
  return { move };
}

function windowing(pane, start) {
  const range = state.sheet.window(state.sequence), { low, high } = range ?? {};
  const move = (event) => {
    const half = (high - low) / 2 * Math.exp((event.offsetX - start.offsetX) / 200);
    const level = (high + low) / 2 + (high - low) * (event.offsetY - start.offsetY) / 400;
    Object.assign(range, { low: level - half, high: level + half });
    announce("window");
  };
  return range && { move };
}

function painting(pane) {
  const stroke = beginStroke(pane.axis);
  return { move: (event) => stroke.reach(pane.placeOf(event).map(Math.round)), end: stroke.end };
}

function picking(pane, start) {
  const voxel = pane.placeOf(start).map(Math.round);
  if (within(state.sheet.grid, voxel)) pick(voxel);
}

export function listen(pane) {
  const { canvas } = pane;
  let drag = null, scrolled = 0;
  const end = () => { drag?.end?.(); drag = null; };

  canvas.onpointerdown = (event) => {
    end();
    document.activeElement.blur(); // so that the keys are the viewer's
    canvas.setPointerCapture(event.pointerId);
    const tool = { cursor: moving, brush: painting, point: picking }[state.tool];
    drag = (event.button === 2 ? windowing : event.button || event.shiftKey ? panning : tool)(pane, event);
    drag?.move(event);
  };
  canvas.onpointermove = (event) => {
    drag?.move(event);
    const voxel = pane.placeOf(event).map(Math.round);
    update({ hover: within(state.sheet.grid, voxel) ? { voxel, axis: pane.axis } : null });
  };
  canvas.onpointerup = canvas.onpointercancel = end;
  canvas.onpointerleave = () => update({ hover: null });
  canvas.oncontextmenu = (event) => event.preventDefault();
  canvas.ondblclick = () => state.tool === "cursor" && update({ plane: pane.axis, single: !state.single });
  canvas.onwheel = (event) => {
    event.preventDefault();
    const pixels = event.deltaY;
    if (event.ctrlKey || event.metaKey) return zoomBy(Math.exp(-clamp(pixels, -25, 25) / 120), pane.placeOf(event));
    if (Math.abs(scrolled += pixels) < WHEEL_PIXELS || drag) return;
    stepSlice(pane.axis, -Math.sign(scrolled));
    scrolled = 0;
  };
}
