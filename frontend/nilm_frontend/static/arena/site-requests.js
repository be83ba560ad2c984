// Calls to the site's own API, as the signed-in user.
export class Refusal extends Error {
  constructor(status, { message, field } = {}) {
    super(message ?? `The server answered with status ${status}.`);
    Object.assign(this, { status, field });
  }
}

export async function api(method, url, body, signal) {
  const headers = { "X-CSRFToken": document.querySelector("[name=csrfmiddlewaretoken]")?.value ?? "" };
  const raw = body instanceof Blob;
  if (body) headers["Content-Type"] = raw ? "application/octet-stream" : "application/json";
  const response = await fetch(url, { method, headers, signal, body: raw ? body : JSON.stringify(body) });
  if (!response.ok) throw new Refusal(response.status, await response.json().catch(() => ({})));
  return response.status === 204 ? null : response.json();
}
