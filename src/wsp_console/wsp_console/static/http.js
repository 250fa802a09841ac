const PATIENCE_MS = 30_000;

/** Throws an Error whose message is for the user, whether wsp refuses or cannot be reached. */
export async function fetched(path, options) {
  const response = await fetch(path, options).catch(() => null);
  if (!response) throw new Error("wsp did not answer: check the connection");
  if (response.ok) return response;
  throw new Error((await response.json().catch(() => ({}))).message ?? `${path} cannot be loaded (${response.status})`);
}

export const getJson = async (path) => (await fetched(path)).json();

export async function postJson(path, body, options) {
  const asked = { method: "POST", body: JSON.stringify(body), signal: AbortSignal.timeout(PATIENCE_MS), ...options };
  return (await fetched(path, asked)).json();
}

export const randomId = () => crypto.getRandomValues(new Uint32Array(2)).join("-");
