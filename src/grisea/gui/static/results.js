// The list of results: showing one, comparing two, and closing one.

import { $, fill, h, item, toggle } from "./dom.js";
import { busy, complain } from "./notices.js";
import { get, send } from "./server.js";
import { resultSheet, show } from "./sheet.js";
import { state, update, watch } from "./state.js";

export function methodTitle({ job, method, options }) {
  const title = state.about.jobs[job].methods[method]?.title.replace(" (default)", "") ?? method;
  return options ? `${title}, ${options}` : title;
}

export const showResult = ({ id, scan }) => show(() => resultSheet({ id, scan }));

export function addResults(added) {
  const unlisted = added.filter((result) => !state.results.some(({ id }) => id === result.id));
  update({ results: [...unlisted, ...state.results] });
  return showResult(added[0]);
}

export function stepResult(by) {
  const next = state.results[state.results.findIndex(({ id }) => id === state.sheet?.id) + by];
  if (next) showResult(next);
}

async function compare(result) {
  const { sheet } = state;
  complain(null);
  if (state.other?.id === result.id) return update({ other: null });
  const [other, agreement] = await busy("Comparing", async () => {
    const opened = await resultSheet(result);
    await opened.load(opened.labelsName);
    return [opened, await get(`results/${sheet.id}/agreement/${result.id}`)];
  });
  if (sheet === state.sheet) update({ other: Object.assign(other, agreement), stage: null, tool: "cursor" });
}

async function close({ id }) {
  const results = state.results.filter((result) => result.id !== id);
  if (state.sheet?.id === id) await (results.length ? showResult(results[0]) : show(() => null));
  update({ results, other: state.other?.id === id ? null : state.other });
  await send(`results/${id}`, "DELETE");
}

function showList() {
  const { results, sheet, other, about } = state;
  const comparable = ({ id, job, source }) => sheet?.id && id !== sheet.id && job === sheet.job && source === sheet.source;
  $("#results").hidden = !results.length;
  fill($("#results"), h("h2", {}, "Results"), results.map((result) =>
    item(result.id === sheet?.id, () => showResult(result),
      methodTitle(result), `${about.jobs[result.job].title} · ${result.inputs}`,
      comparable(result) && toggle(result.id === other?.id, { onclick: () => compare(result) }, "Compare"),
      h("button.quiet", { onclick: () => close(result), ariaLabel: "Close this result", title: "Close this result" }, "✕"))));
}

watch("results sheet other", showList);
