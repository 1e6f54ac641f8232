// Talk to the daemon. The cookie lets this page read; the key, kept for this port alone, lets it write.

const KEY = "sayonce-key";

export class Failure extends Error {
  /** `status` is 0 where the daemon did not answer. */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export const keepKey = (key) => localStorage.setItem(KEY, key);

export function queryOf(values) {
  return new URLSearchParams(Object.entries(values).filter(([, value]) => value != null && value !== ""));
}

export async function send(method, path, body, query = {}) {
  const headers = { "Content-Type": "application/json" };
  if (method !== "GET") headers["Sayonce-Key"] = localStorage.getItem(KEY) ?? "";
  let response, answer;
  try {
    const options = { method, headers, body: JSON.stringify(body), cache: "no-store" };
    response = await fetch(`/api/v1${path}?${queryOf(query)}`, options);
    answer = await response.json();
  } catch {
    throw new Failure("The daemon does not answer. `sayonce start -d` starts it.", 0);
  }
  if (response.status === 401) throw new Failure("Run `sayonce ui` in a project’s folder. Each link that it makes works once.", 401);
  if (!response.ok) throw new Failure(answer.error, response.status);
  return answer;
}

export const get = (path, query) => send("GET", path, undefined, query);

/** Wrap a request that is made again and again, so that a slow answer cannot overwrite a later one. */
export function newestOnly(request, show) {
  let asked = 0;
  let answered = 0;
  return async () => {
    const mine = ++asked;
    const answer = await request();
    if (mine < answered) return;
    answered = mine;
    show(answer);
  };
}
