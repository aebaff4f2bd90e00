// What the page's parts share, and how they hear of changes.

export const state = {
  about: null, // from the server: jobs, roles, roots and the output folder
  scans: [], // those that were opened, each with its `role`
  scan: null, // the one that was last shown
  results: [],
  cohort: null,
  running: false,

  job: "tissue",
  method: "model",
  options: {},
  templates: [], // the atlases and cord templates that were opened
  learned: { atlas: null, template: null }, // the paths of those that are chosen, by option
  points: [], // clicked voxels, each with its scan

  sheet: null, // the scan or result that is shown
  other: null, // the result beside it
  sequence: null,
  stage: null,
  cursor: [0, 0, 0],
  hover: null, // the voxel under the mouse, and its plane
  camera: null,
  plane: 2, // the axis that the large pane looks along
  single: false,
  mirrored: false,
  style: "fill",
  opacity: 0.35,
  hidden: new Set(),

  tool: "cursor", // or "brush" or "point"
  brush: { code: 1, radius: 3 },
};

const listeners = [];

/** Call `listener` once for any change of these keys. "pixels" and "sizes" are a sheet's content. */
export const watch = (keys, listener) => listeners.push([keys.split(" "), listener]);

export function announce(...changed) {
  for (const [keys, listener] of listeners) if (changed.some((key) => keys.includes(key))) listener();
}

export function update(changes) {
  Object.assign(state, changes);
  announce(...Object.keys(changes));
}
