// Opening things: by dropping or choosing files, and by browsing the paths that grisea was given.

import { openCohort } from "./cohort.js";
import { $, fill, h, item } from "./dom.js";
import { addTemplate } from "./form.js";
import { busy, complain } from "./notices.js";
import { addResults, showResult } from "./results.js";
import { addScans, showScan } from "./scans.js";
import { post, send } from "./server.js";
import { state, update } from "./state.js";

const PARALLEL_UPLOADS = 4;
const KINDS = { folder: "Folder", result: "Result", cohort: "Cohort", template: "Template" };

async function take({ results, cohort, scans, problems, templates }) {
  if (cohort) return openCohort(cohort);
  if (results) {
    update({ cohort: null });
    return addResults(results);
  }
  if (problems.length) complain(problems.join("\n\n"));
  templates.forEach(addTemplate);
  if (!scans.length) return;
  const { sheet } = state, first = addScans(scans);
  const isAwaited = scans.some(({ path }) => sheet?.missing?.some((name) => name.startsWith(path.split(/[/\\]/).at(-1))));
  if (isAwaited) return showResult(sheet);
  update({ cohort: null });
  await showScan(first);
}

export async function openPath(path) {
  complain(null);
  await take(await busy("Reading", () => post("open", { path })));
}

/** `files` are pairs of a relative path and a File. */
async function upload(files) {
  if (!files.length) return complain("There are no files in it.");
  complain(null);
  const drop = `drops/${crypto.randomUUID().replaceAll("-", "")}`, queue = [...files];
  let stopped = false;
  const opened = await busy("Copying", async (say) => {
    await send("room", "POST", { files: files.length, bytes: files.reduce((sum, [, file]) => sum + file.size, 0) });
    await Promise.all(Array.from({ length: PARALLEL_UPLOADS }, async () => {
      for (let next; !stopped && (next = queue.shift());) {
        say(`Copying file ${files.length - queue.length} of ${files.length}`);
        await send(`${drop}?name=${encodeURIComponent(next[0])}`, "PUT", next[1]);
      }
    }));
    say("Reading");
    return stopped ? null : post(drop);
  }, () => { stopped = true; });
  if (!stopped) await take(opened);
}

async function filesUnder(entry) {
  if (entry.name.startsWith(".")) return [];
  if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise((...ends) => entry.file(...ends))]];
  const reader = entry.createReader(), found = [];
  for (let batch; (batch = await new Promise((...ends) => reader.readEntries(...ends))).length;)
    found.push(...await Promise.all(batch.map(filesUnder)));
  return found.flat();
}

export async function browse(path) {
  const folder = await post("browse", { path }), dialog = $("#browser");
  const open = (chosen) => { dialog.close(); return openPath(chosen); };
  const hasParent = folder.parent || (folder.path && state.about.roots.length > 1);
  fill(dialog,
    h("h2", {}, h("span.clip", { title: folder.path ?? "" }, folder.path ?? "Your paths")),
    h("div.list", {},
      hasParent && item(false, () => browse(folder.parent), "↑ Up"),
      folder.items.map(({ name, path, kind }) =>
        item(false, () => (kind === "folder" ? browse(path) : open(path)), kind === "folder" ? `${name}/` : name, null, h("small", {}, KINDS[kind]))),
      folder.more > 0 && h("p.note", {}, `And ${folder.more} more.`)),
    h("div.row", {},
      h("button", { onclick: () => dialog.close() }, "Close"),
      folder.path && h("button.primary", { onclick: () => open(folder.path) }, "Open all in this folder")));
  $("#browse").onclick = () => browse(path);
  if (!dialog.open) dialog.showModal();
}

for (const [button, input] of [[$("#choose-files"), $("#files")], [$("#choose-folder"), $("#folder")]]) {
  button.onclick = () => input.click();
  input.onchange = () => {
    upload([...input.files].map((file) => [file.webkitRelativePath || file.name, file]));
    input.value = "";
  };
}

addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.toggle("dragging", event.dataTransfer.types.includes("Files"));
});
addEventListener("dragleave", (event) => event.relatedTarget || document.body.classList.remove("dragging"));
addEventListener("drop", async (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  const entries = [...event.dataTransfer.items].map((each) => each.webkitGetAsEntry()).filter(Boolean);
  if (entries.length) await upload((await Promise.all(entries.map(filesUnder))).flat());
});
