// Starting the page. Each module wires its own part of it.

import "./export.js";
import "./keys.js";
import "./measures.js";
import "./readout.js";
import "./viewer.js";
import { $, fill, h } from "./dom.js";
import { browse, openPath } from "./opening.js";
import { showResult } from "./results.js";
import { get, send } from "./server.js";
import { saving } from "./sheet.js";
import { update } from "./state.js";

async function quit() {
  if (!confirm("Quit grisea? Dropped files, and results that you have not kept or corrected, are deleted.")) return;
  await saving.done;
  await send("quit", "POST").catch(() => {}); // it may be gone before it has answered
  fill(document.body, h("p.gone", {}, "grisea has quit. You can close this tab."));
}

/** Of several paths, a cohort or a result is what to show; the others may hold its scans. */
async function start() {
  const { results, ...about } = await get("state"), { roots } = about;
  const top = roots.length === 1 && roots[0].kind === "folder" ? roots[0].path : null;
  update({ about, results: results.reverse() });
  $("#browse").hidden = !roots.length;
  $("#browse").onclick = () => browse(top);
  const made = roots.filter(({ kind }) => ["cohort", "result"].includes(kind));
  const opened = made.length ? made : roots.filter(({ kind, nested }) => !nested && kind !== "template");
  for (const { path } of [...opened, ...roots.filter(({ kind }) => kind === "template")]) await openPath(path);
  if (results.length && !made.some(({ kind }) => kind === "cohort")) await showResult(results[0]);
  else if (roots.some(({ kind }) => kind === "folder") && !opened.length) await browse(top);
}

$("#help").onclick = () => $("#keys").showModal();
$("#quit").onclick = quit;
start();
