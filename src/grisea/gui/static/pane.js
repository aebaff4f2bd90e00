// One canvas that shows one plane, and the way between its pixels and the voxels.

import { h, penOf } from "./dom.js";
import { drawText } from "./draw.js";
import { PLANES, cut } from "./grid.js";
import { state } from "./state.js";

const MARGIN = 0.96, GAP = 7; // around the image; and in pixels, around the cursor

export class Pane {
  /** `paint` is from layers.js. A pane that is `bare` has no lettering and no cursor. */
  constructor(axis, paint, { title = "", bare = false } = {}) {
    Object.assign(this, PLANES[axis], { axis, paint, title, bare });
    this.canvas = h("canvas", bare ? { ariaHidden: "true" } : { role: "img", ariaLabel: `${this.name} ${title}`.trim() });
  }

  get mirrored() { return state.mirrored && this.across === 0 && state.sheet.grid.oriented; }

  /** Pixels for each voxel, to the right and down. */
  get steps() {
    const { size, zoom } = state.camera, mm = state.sheet.grid.voxel_mm, { across, up, canvas } = this;
    const fit = Math.min(canvas.clientWidth / size[across] / mm[across], canvas.clientHeight / size[up] / mm[up]);
    return [(this.mirrored ? -1 : 1) * mm[across], -mm[up]].map((step) => step * fit * zoom * MARGIN);
  }

  toScreen(place) {
    const [right, down] = this.steps, { center } = state.camera, { across, up, canvas } = this;
    return [
      canvas.clientWidth / 2 + (place[across] - center[across]) * right,
      canvas.clientHeight / 2 + (place[up] - center[up]) * down,
    ];
  }

  /** In voxels, not rounded, in the cursor's slice. */
  placeOf({ offsetX, offsetY }) {
    const [right, down] = this.steps, [x, y] = this.toScreen([0, 0, 0]);
    return state.cursor.with(this.across, (offsetX - x) / right).with(this.up, (offsetY - y) / down);
  }

  draw() {
    const { pen, width, height } = penOf(this.canvas), { grid } = state.sheet;
    const [right, down] = this.steps, index = state.cursor[this.axis];
    pen.save();
    pen.transform(right, 0, 0, down, ...this.toScreen([-0.5, -0.5, -0.5]));
    this.paint(pen, (volume) => cut(volume, grid, this.axis, index), grid.shape[this.across]);
    pen.restore();
    if (this.bare) return;
    if (state.tool === "brush" && state.hover?.axis === this.axis) this.#drawBrush(pen);
    else this.#drawCursor(pen, width, height);
    this.#drawPoints(pen);
    this.#drawLetters(pen, width, height);
  }

  #drawCursor(pen, width, height) {
    const [x, y] = this.toScreen(state.cursor).map((value) => Math.floor(value) + 0.5);
    pen.fillStyle = "#d6f0ff73";
    pen.fillRect(0, y - 0.5, x - GAP, 1);
    pen.fillRect(x + GAP, y - 0.5, width, 1);
    pen.fillRect(x - 0.5, 0, 1, y - GAP);
    pen.fillRect(x - 0.5, y + GAP, 1, height);
  }

  #drawBrush(pen) {
    const pixelsPerMm = -this.steps[1] / state.sheet.grid.voxel_mm[this.up];
    ring(pen, this.toScreen(state.hover.voxel), state.brush.radius * pixelsPerMm, "#fff");
  }

  #drawPoints(pen) {
    for (const { scan, voxel } of state.points)
      if (scan === state.sheet.scan && voxel[this.axis] === state.cursor[this.axis])
        ring(pen, this.toScreen(voxel), 5, "#5fffb0");
  }

  #drawLetters(pen, width, height) {
    const { oriented, is_picture: isPicture, shape } = state.sheet.grid;
    drawText(pen, this.title, 8, 13, "left", "#fff");
    const name = oriented ? this.name : isPicture ? "Picture: left and right are unknown" : "Orientation unknown";
    if (shape[this.axis] > 1 || !this.title) drawText(pen, name, 8, height - 12, "left");
    if (!oriented) return;
    const [left, right] = this.mirrored ? "RL" : this.sides;
    pen.font = "bold 14px system-ui, sans-serif";
    drawText(pen, left, 8, height / 2, "left", "#fff");
    drawText(pen, right, width - 8, height / 2, "right", "#fff");
    if (!this.title) drawText(pen, this.ends[1], width / 2, 13, "center");
  }
}

function ring(pen, [x, y], radius, color) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  for (const [strokeStyle, lineWidth] of [["#000", 3.5], [color, 1.5]])
    Object.assign(pen, { strokeStyle, lineWidth }).stroke();
}
