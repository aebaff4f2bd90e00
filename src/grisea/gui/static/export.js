// Taking a result away: as a zip, as a folder that is kept, or as the command that makes it.

import { isUnsaved } from "./brush.js";
import { $, fill, h } from "./dom.js";
import { post } from "./server.js";
import { saving } from "./sheet.js";
import { announce, state, watch } from "./state.js";

async function keep(sheet) {
  Object.assign(sheet, await post(`results/${sheet.id}/keep`));
  announce("sizes");
}

async function download({ id }) {
  await saving.done;
  h("a", { href: `results/${id}/download`, download: "" }).click();
}

async function copy(button, text) {
  await navigator.clipboard.writeText(text);
  button.textContent = "Copied";
}

function whereItIs(sheet) {
  if (isUnsaved(sheet)) return "Saving the correction…";
  if (!sheet.folder) return "Deleted when you quit, unless kept or corrected.";
  return sheet.changed ? `Your correction is saved as ${sheet.correction} in ${sheet.folder}` : `It is in ${sheet.folder}`;
}

function show() {
  const { sheet, other, about } = state;
  fill($("#export"), sheet?.id && !other && [
    h("div.row", {},
      h("button", { onclick: () => download(sheet) }, "Download"),
      !sheet.folder && h("button", { onclick: () => keep(sheet), title: `Save it under ${about.output}` }, "Keep"),
      sheet.report && h("a.button", { href: `results/${sheet.id}/report`, target: "_blank" }, "Report")),
    h("p.note", { id: "where" }, whereItIs(sheet)),
    h("div.command", {},
      h("code.clip", { title: sheet.command }, sheet.command),
      h("button", { onclick: (event) => copy(event.target, sheet.command), title: "Copy the command that makes this result" }, "Copy")),
  ]);
}

watch("sheet other sizes", show);
