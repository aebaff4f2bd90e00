// The cord's areas along its slices, and the histogram with the classes on it.

import { $, brief, clamp, fill, h, penOf, segments, select } from "./dom.js";
import { drawText } from "./draw.js";
import { flat } from "./grid.js";
import { get } from "./server.js";
import { state, update, watch } from "./state.js";

const LEFT = 34, BOTTOM = 18, TOP = 6;

/** Draw the axes, each [title, low, high]. Returns the pen, and the way from values to pixels. */
function frame(canvas, [title, left, right], [side, low, high]) {
  const { pen, width, height } = penOf(canvas), wide = width - LEFT - 4, tall = height - BOTTOM - TOP;
  pen.fillStyle = "#0b0e12";
  pen.fillRect(LEFT, TOP, wide, tall);
  pen.font = "11px system-ui, sans-serif";
  const write = (text, x, y, align) => drawText(pen, text, x, y, align, "#9aa6b4");
  const short = (value) => brief(Number(value.toPrecision(3)));
  write(short(left), LEFT, height - 8, "left");
  write(title, LEFT + wide / 2, height - 8, "center");
  write(short(right), LEFT + wide, height - 8, "right");
  if (side) {
    write(short(high), LEFT - 3, TOP + 5, "right");
    write(side, LEFT - 3, TOP + tall / 2, "right");
    write(short(low), LEFT - 3, TOP + tall - 4, "right");
  }
  const share = (value, from, to) => clamp((value - from) / (to - from || 1), 0, 1);
  const at = (x, y) => [LEFT + wide * share(x, left, right), TOP + tall * (1 - share(y, low, high))];
  return { pen, at, box: [LEFT, TOP, wide, tall] };
}

function line(pen, points, strokeStyle, lineWidth = 1.5) {
  pen.beginPath();
  points.forEach((point, n) => point && pen[points[n - 1] ? "lineTo" : "moveTo"](...point));
  Object.assign(pen, { strokeStyle, lineWidth }).stroke();
}

export function areaChart(sheet) {
  const canvas = h("canvas.chart", { id: "areas", role: "img", ariaLabel: "Areas by slice" });
  canvas.onclick = ({ offsetX }) => {
    const last = sheet.areas.length - 1, share = (offsetX - LEFT) / (canvas.clientWidth - LEFT - 4);
    update({ cursor: state.cursor.with(2, clamp(Math.round(share * last), 0, last)) });
  };
  requestAnimationFrame(drawAreas);
  return [canvas, h("p.note", { id: "slice-areas" })];
}

function drawAreas() {
  const canvas = $("#areas"), areas = state.sheet?.areas;
  if (!canvas || !areas) return;
  const top = Math.ceil(Math.max(1, ...areas.map((row) => row.cord_mm2)) / 20) * 20, here = areas[state.cursor[2]];
  const { pen, at } = frame(canvas, ["slice", areas[0].slice, areas.at(-1).slice], ["mm²", 0, top]);
  line(pen, [at(here.slice, 0), at(here.slice, top)], "#ffffff66", 1);
  const [gray, white] = state.sheet.classes.map(({ color }) => color);
  for (const [name, color] of [["cord_mm2", "#e4e9ef"], ["wm_mm2", white], ["gm_mm2", gray]])
    line(pen, areas.map((row) => row[name] !== null && at(row.slice, row[name])), color);
  for (const row of areas) if (row.flag !== "ok") drawText(pen, "×", ...at(row.slice, top * 0.06), "center", "#ff7b72");
  const sizes = `cord ${here.cord_mm2?.toFixed(1)}, GM ${here.gm_mm2?.toFixed(1)} mm²`;
  $("#slice-areas").textContent = `Slice ${here.slice}: ${[here.cord_mm2 !== null && sizes, here.flag !== "ok" && here.flag].filter(Boolean).join(", ")}`;
}

let plot = null, picture = null, second = null, mode = "regions";

async function showHistogram() {
  const { sheet, sequence } = state;
  plot = null;
  fill($("#histogram"));
  if (!sheet?.id || !sequence || !sheet.center || state.other) return;
  const others = sheet.scans.filter(({ key }) => key !== sequence);
  const against = second === "" ? null : others.find(({ key }) => key === second) ?? others[0];
  const query = [sequence, against?.key].filter(Boolean).map((key) => `scan=${encodeURIComponent(key)}`).join("&");
  const found = await get(`results/${sheet.id}/histogram?${query}`).catch(() => null);
  const image = found?.[mode] && Object.assign(new Image(), { src: found[mode] });
  await image?.decode();
  if (!found || sheet !== state.sheet || sequence !== state.sequence || state.other) return;
  [plot, picture] = [found, image];
  const choices = [...others.map(({ key, title }) => [key, `against ${title}`]), ["", "alone"]];
  fill($("#histogram"),
    h("h2", {}, against ? "Joint histogram" : "Histogram",
      others.length > 0 && select(choices, against?.key ?? "", (key) => { second = key; showHistogram(); }, { ariaLabel: "Second sequence" })),
    against && segments([["regions", "Decision regions"], ["joint", "Density"]], mode, (chosen) => { mode = chosen; showHistogram(); }),
    h(`canvas.chart.${against ? "square" : ""}`, { role: "img", ariaLabel: "Histogram" }));
  drawHistogram();
}

function drawHistogram() {
  const { sheet } = state, canvas = $("#histogram canvas");
  if (!plot || !canvas) return;
  const here = flat(sheet.grid, state.hover?.voxel ?? state.cursor);
  const [x, y] = plot.axes.map(({ name, low, high }) => [sheet.scans.find(({ key }) => key === name).title, low, high]);
  const values = plot.axes.map(({ name }) => sheet.layer(`scan/${name}`)?.[here]);
  const { pen, at, box } = frame(canvas, x, y ?? ["", 0, 1]), mark = y ? "#000000aa" : "#ffffff99";
  if (y) {
    Object.assign(pen, { imageSmoothingEnabled: false, fillStyle: "#f4f6f8" }).fillRect(...box);
    pen.drawImage(picture, ...box);
    line(pen, [at(x[1], values[1]), at(x[2], values[1])], mark, 1);
  } else {
    const most = Math.max(...Object.values(plot.counts).flat());
    for (const [color, counts] of Object.entries(plot.counts))
      line(pen, counts.map((count, n) => at(x[1] + (x[2] - x[1]) * n / (counts.length - 1), Math.sqrt(count / most) * 0.97)), color);
  }
  line(pen, [at(values[0], -Infinity), at(values[0], Infinity)], mark, 1);
}

watch("sheet other sequence", showHistogram);
watch("cursor hover pixels", drawHistogram);
watch("cursor", drawAreas);
