// The frame around the pages, and which page the address shows.

import { fill, h } from "./dom.js";
import { icon } from "./icons.js";
import { downloadPage } from "./pages/download.js";
import { galleryPage } from "./pages/gallery.js";
import { mapPage } from "./pages/map.js";
import { photoPage } from "./pages/photo.js";
import { reportPage } from "./pages/report.js";
import { reviewPage } from "./pages/review.js";
import { teachPage } from "./pages/teach.js";
import { onChange, project, refresh } from "./state.js";
import { acceptDrops } from "./uploads.js";
import { loading, notify } from "./widgets.js";

const STEPS = [
  { path: "", label: "Photos", icon: "photos", page: galleryPage },
  { path: "review", label: "Review", icon: "review", page: reviewPage },
  { path: "teach", label: "Teach", icon: "teach", page: teachPage },
  { path: "map", label: "Spray map", icon: "map", page: mapPage },
  { path: "report", label: "Report", icon: "report", page: reportPage },
  { path: "download", label: "Download", icon: "download", page: downloadPage },
];

const main = document.getElementById("page");
let shown, teachingError;
let lastStep = STEPS[0];

/** A page is a function that fills `main`, and stops listening when its signal aborts. */
function showPage() {
  const [, path = "", id, point] = location.hash.split("/");
  const step = STEPS.find((each) => each.path === path) ?? STEPS[0];
  const isFirst = !shown;
  shown?.abort();
  shown = new AbortController();
  for (const each of STEPS) each.link.ariaCurrent = each === step ? "page" : null;
  document.title = `${step.label} · weedscout`;
  fill(main);
  main.scrollTop = 0;
  if (!isFirst) main.focus({ preventScroll: true });
  if (path === "photo") photoPage(main, shown.signal, Number(id), point, lastStep);
  else (lastStep = step).page(main, shown.signal, id);
}

for (const step of STEPS) {
  step.link = h("a", { href: `#/${step.path}` }, icon(step.icon), h("span", {}, step.label));
}
fill(
  document.getElementById("steps"),
  STEPS.map((step) => step.link),
);
fill(main, loading("Opening the project"));

onChange(() => {
  document.getElementById("project-name").textContent = project.name;
  STEPS[2].link.toggleAttribute(
    "data-news",
    project.models.some((model) => !model.kept),
  );
  const { error } = project.teaching;
  if (error && error !== teachingError && location.hash !== "#/teach")
    notify(`Teaching failed. ${error}`, { error: true });
  teachingError = error;
  if (shown) return;
  addEventListener("hashchange", showPage);
  acceptDrops();
  showPage();
});
refresh();
