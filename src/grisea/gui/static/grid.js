// Voxels and planes. Arrays are in RAS order, with the last axis running fastest.

import { clamp } from "./dom.js";

/** By the axis that a plane looks along: those that run across and up, and their ends. */
export const PLANES = [
  { name: "Sagittal", across: 1, up: 2, sides: "PA", ends: "IS" },
  { name: "Coronal", across: 0, up: 2, sides: "LR", ends: "IS" },
  { name: "Axial", across: 0, up: 1, sides: "LR", ends: "PA" },
];

const HEADROOM = 1.2; // above the brain's brightest, so that colours show on it

const strides = ({ shape }) => [shape[1] * shape[2], shape[2], 1];
export const flat = ({ shape }, [x, y, z]) => (x * shape[1] + y) * shape[2] + z;
export const within = ({ shape }, voxel) => voxel.every((i, axis) => i >= 0 && i < shape[axis]);
export const nearest = ({ shape }, place) =>
  place.map((i, axis) => clamp(Math.round(i), 0, shape[axis] - 1));
export const mapped = (matrix, [x, y, z]) => matrix.map(([a, b, c, d]) => a * x + b * y + c * z + d);

/** A single slice has one plane. */
export const planesOf = ({ shape }) => (shape.includes(1) ? [shape.lastIndexOf(1)] : [2, 1, 0]);

/** The plane in which thick slices were taken, or else the axial one. */
export function mainPlane(grid) {
  const mm = grid.voxel_mm, planes = planesOf(grid);
  return planes.find((axis) => mm[axis] > 1.5 * mm.toSorted((a, b) => a - b)[1]) ?? planes[0];
}

/** The shortest side of a voxel. */
export const finestMm = ({ shape, voxel_mm: mm }) => Math.min(...mm.filter((_, axis) => shape[axis] > 1));

/** One slice of a volume, row by row from the bottom. */
export function cut(volume, grid, axis, index) {
  const { across, up } = PLANES[axis], steps = strides(grid);
  const width = grid.shape[across], height = grid.shape[up], step = steps[across];
  const slice = new volume.constructor(width * height);
  for (let row = 0, n = 0; row < height; row++) {
    let at = index * steps[axis] + row * steps[up];
    for (let column = 0; column < width; column++, at += step) slice[n++] = volume[at];
  }
  return slice;
}

/** A view of all of `box`, which has the first and one past the last voxel along each axis. */
export const cameraOn = (box) => ({
  center: box.map(([first, end]) => (first + end - 1) / 2),
  size: box.map(([first, end]) => end - first),
  zoom: 1,
});

/** From dark to bright in a box, and in a mask if there is one, without the brightest specks. */
export function windowOf(volume, grid, box, mask) {
  const count = box.reduce((product, [first, end]) => product * (end - first), 1);
  const step = Math.max(1, Math.round(Math.cbrt(count / 60000))), places = [];
  for (let x = box[0][0]; x < box[0][1]; x += step)
    for (let y = box[1][0]; y < box[1][1]; y += step)
      for (let z = box[2][0]; z < box[2][1]; z += step) places.push(flat(grid, [x, y, z]));
  const sorted = Float32Array.from(places.filter((n) => volume[n] && (!mask || mask[n])), (n) => volume[n]).sort();
  const at = (share) => sorted[Math.floor(share * sorted.length)] ?? 0;
  const low = Math.min(at(0.002), 0), width = (at(0.997) - low) * (mask ? HEADROOM : 1);
  return [low, low + (width > 0 ? width : 1)];
}
