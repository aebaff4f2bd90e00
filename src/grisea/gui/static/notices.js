// What floats over the viewer: an error, and what the page is busy with.

import { $ } from "./dom.js";

export function complain(text) {
  $("#message pre").textContent = text ?? "";
  $("#message").hidden = !text;
}

const tasks = [];

function show() {
  const task = tasks.findLast((each) => each.cancel) ?? tasks.at(-1);
  const seconds = task ? (performance.now() - task.start) / 1000 : 0;
  $("#busy").hidden = !task || (!task.cancel && seconds < 0.3);
  if (!task) return;
  $("#busy span").textContent = `${task.text}… ${seconds >= 1 ? `${seconds.toFixed(0)} s` : ""}`;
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
