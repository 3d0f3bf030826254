// The project as the server last described it. Polling keeps every tab in step.

import { api, latestOnly } from "./api.js";

const BUSY_MS = 400;
const IDLE_MS = 1500;

export let project = null;
const listeners = new Set();

/** Call `listener` whenever something changes, until `signal` aborts. */
export function onChange(listener, signal) {
  listeners.add(listener);
  signal?.addEventListener("abort", () => listeners.delete(listener));
}

export function announce() {
  for (const listener of [...listeners]) listener();
}

export const photoById = (id) => project.photos.find((photo) => photo.id === id);
export const usablePhotos = () => project.photos.filter((photo) => !photo.error && !photo.blank);
export const waitingPhotos = () => project.photos.filter((photo) => !photo.fresh);
export const isTeaching = () => ["running", "cancelling"].includes(project.teaching.state);

const offline = document.getElementById("offline");
const offlineText = [...offline.childNodes];
let timer;

export const refresh = latestOnly(async () => {
  clearTimeout(timer);
  const before = project;
  try {
    const status = await api("GET", "status");
    if (status.changes !== project?.changes || !offline.hidden) {
      project = await api("GET", "project");
    } else if (JSON.stringify(status.teaching) !== JSON.stringify(project.teaching)) {
      project = { ...project, ...status };
    }
    offline.hidden = true;
  } catch (error) {
    offline.replaceChildren(...(error.status ? [error.message] : offlineText));
    offline.hidden = false;
  }
  const busy = project && offline.hidden && (isTeaching() || waitingPhotos().length);
  // Fetching the whole of a large project is work for the server too.
  timer = setTimeout(refresh, busy ? BUSY_MS + project.photos.length / 2 : IDLE_MS);
  if (project !== before) announce();
});

/** Make a change on the server, and show its outcome without waiting for the next poll. */
export async function change(method, path, body) {
  const answer = await api(method, path, body);
  await refresh();
  return answer;
}
