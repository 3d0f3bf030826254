// Files on their way to the server, from a drop or a file dialog. They go on across pages.

import { inOrder, introduce, query, upload } from "./api.js";
import { setBoundary } from "./boundary.js";
import { h, number } from "./dom.js";
import { onlyFile, sortOut } from "./dropped.js";
import { announce, change, project, refresh } from "./state.js";
import { complain, notify } from "./widgets.js";

/** `failures` holds the files that never reached the project, which lists its own refusals. */
export const uploads = { done: 0, total: 0, share: 0, failures: new Map() };

const enqueue = inOrder();
/** Since the queue was last empty: the files that were there already, and those renamed. */
let [repeats, renamed, ids] = [[], [], new Set()];

function addFiles(entries) {
  const { pictures, boundary, plots, strays } = sortOut(entries, location.hash === "#/report");
  if (!(pictures.length || boundary || plots || strays.length))
    return notify("There were no files in that.", { error: true });
  for (const stray of strays) uploads.failures.set(...stray);
  uploads.total += pictures.length;
  for (const entry of pictures) enqueue(() => sendOne(entry));
  if (boundary) enqueue(() => void setBoundary(boundary));
  if (plots) enqueue(() => setPlots(plots).catch(complain));
  location.hash = pictures.length || strays.length ? "#/" : plots ? "#/report" : "#/map";
  announce();
}

async function setPlots(entry) {
  await change("PUT", `plots${query(await introduce(entry))}`, entry.file);
  notify(`The plot list is now ${entry.name}.`);
}

async function sendOne(entry) {
  const { file, name } = entry;
  uploads.failures.delete(name);
  if (!uploads.done) ids = new Set(project.photos.map((photo) => photo.id));
  try {
    const limit = project.limits[/\.(tiff?|jp2)$/i.test(name) ? "tiff_bytes" : "photo_bytes"];
    if (file.size > limit) throw new Error(`over the limit of ${number(limit / 1e6)} MB`);
    const [added] = await upload(entry, (share) => {
      uploads.share = share;
      announce();
    });
    const called = name === added.name ? name : `${name} (as ${added.name})`;
    if (ids.has(added.id)) repeats.push(called);
    else if (name !== added.name) renamed.push(called);
    ids.add(added.id);
  } catch (error) {
    uploads.failures.set(name, error.message);
  }
  uploads.share = 0;
  uploads.done += 1;
  if (uploads.done === uploads.total) {
    const news = [
      ...naming("Already in the project", repeats),
      ...naming("Added under another name, as that one is taken", renamed),
    ];
    if (news.length) notify(news.join(" "), { long: true });
    [uploads.done, uploads.total, repeats, renamed] = [0, 0, [], []];
    await refresh();
  }
  announce();
}

function naming(what, names) {
  const rest = names.length > 3 ? ` and ${names.length - 3} more` : "";
  return names.length ? [`${what}: ${names.slice(0, 3).join(", ")}${rest}.`] : [];
}

/** One file, with any sidecars, which `use` gets in place of the usual sorting out. */
export function chooseFile(accept, use) {
  const onChosen = (entries) => (async () => use(onlyFile(entries)))().catch(complain);
  chooseFiles({ accept, onChosen });
}

export function chooseFiles({ folder = false, accept, onChosen = addFiles } = {}) {
  const input = h("input", {
    type: "file",
    multiple: true,
    webkitdirectory: folder,
    accept,
    hidden: true,
  });
  input.addEventListener("change", () => {
    onChosen(
      [...input.files].map((file) => ({ file, name: file.webkitRelativePath || file.name })),
    );
    input.remove();
  });
  input.addEventListener("cancel", () => input.remove());
  document.body.append(input);
  input.click();
}

async function filesBelow(entry) {
  const call = (object, method) =>
    new Promise((resolve, reject) => object[method](resolve, reject));
  if (entry.isFile) return [{ file: await call(entry, "file"), name: entry.fullPath.slice(1) }];
  const reader = entry.createReader();
  const found = [];
  // A reader gives a folder's entries a hundred at a time.
  for (let batch; (batch = await call(reader, "readEntries")).length;) {
    found.push(...(await Promise.all(batch.map(filesBelow))));
  }
  return found.flat();
}

export function acceptDrops() {
  const hint = document.getElementById("drop-hint");
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    hint.hidden = false;
  });
  hint.addEventListener("dragleave", () => (hint.hidden = true));
  addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    hint.hidden = true;
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    const found = items.map((item) => {
      const entry = item.webkitGetAsEntry();
      const file = item.getAsFile();
      return entry ? filesBelow(entry) : [{ file, name: file.name }];
    });
    Promise.all(found).then((lists) => addFiles(lists.flat()), complain);
  });
  addEventListener("beforeunload", (event) => uploads.total && event.preventDefault());
}
