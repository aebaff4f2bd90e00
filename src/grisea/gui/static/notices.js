// What floats over the viewer: an error, and what the page is busy with.

import { $ } from "./dom.js";

export function complain(text) {
  $("#message pre").textContent = text ?? "";
  $("#message").hidden = !text;
}

const tasks = [];

/** It counts seconds and has no animation, which would take processor time from the run. */
function show() {
  const task = tasks.findLast((each) => each.cancel) ?? tasks.at(-1);
  const seconds = task ? (performance.now() - task.start) / 1000 : 0;
  $("#busy").hidden = !task || (!task.cancel && seconds < 0.3);
  if (!task) return;
  const text = `${task.text}… ${seconds >= 1 ? `${Math.floor(seconds)} s` : ""}`;
  if ($("#busy span").textContent !== text) $("#busy span").textContent = text;
  $("#cancel").hidden = !task.cancel;
  $("#cancel").onclick = task.cancel;
}

/** Show `text` while `work` runs. It is given a function that changes the text. */
export async function busy(text, work, cancel = null) {
  const task = { text, cancel, start: performance.now() };
  const timer = setInterval(show, 100);
  tasks.push(task);
  show();
  try {
    return await work((step) => { task.text = step; });
  } finally {
    clearInterval(timer);
    tasks.splice(tasks.indexOf(task), 1);
    show();
  }
}

$("#message button").onclick = () => complain(null);
addEventListener("unhandledrejection", (event) => complain(event.reason.message));
