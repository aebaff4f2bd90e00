// Requests to grisea. Addresses are relative, so they carry the page's token.

export async function send(address, method = "GET", body = undefined) {
  const isJson = body?.constructor === Object;
  const headers = isJson ? { "Content-Type": "application/json" } : {};
  const response = await fetch(address, { method, headers, body: isJson ? JSON.stringify(body) : body })
    .catch(() => { throw new Error("grisea does not answer. Is it still running?"); });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  throw new Error(error ?? `grisea refused the request (${response.status}). Open the address that it printed.`);
}

export const get = async (address) => (await send(address)).json();
export const post = async (address, body = {}) => (await send(address, "POST", body)).json();

/** Each line of JSON, as it arrives. */
export async function* messages(address, body) {
  const response = await send(address, "POST", body);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let text = "", part; !(part = await reader.read()).done;) {
    const lines = (text + part.value).split("\n");
    text = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}
