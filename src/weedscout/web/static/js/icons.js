import { h } from "./dom.js";

const PATHS = {
  photos: "M4 5h16v14H4zM4 16l5-5 4 4 2-2 5 5M15.5 9h.01",
  review: "M4 4h6v6H4zM14 4h6v6h-6zM4 14h6v6H4zM14 17l2.5 2.5L21 14",
  teach: "M12 21v-9M12 13c0-5 3-8 8-8 0 5-3 8-8 8zM12 16c-4 0-7-2-7-7 4 0 7 2 7 7z",
  map: "M3 6l6-2 6 2 6-2v14l-6 2-6-2-6 2zM9 4v14M15 6v14",
  download: "M12 4v11M7 11l5 5 5-5M5 20h14",
  upload: "M12 16V5M7 9l5-5 5 5M5 20h14",
  folder: "M3 6h6l2 2h10v11H3z",
  select: "M6 3l13 9-6 1.5L10 20z",
  box: "M4 8V4h4M16 4h4v4M20 16v4h-4M8 20H4v-4M11 4h2M11 20h2M4 11v2M20 11v2",
  brush: "M20 4l-9 11-2.5-2.5zM8 14c-3 0-2 4-4 6 4 0 7-1 6.5-3.5z",
  split:
    "M20 5L8.5 15.5M20 19L8.5 8.5M9 7a2.5 2.5 0 11-5 0 2.5 2.5 0 015 0zM9 17a2.5 2.5 0 11-5 0 2.5 2.5 0 015 0z",
  join: "M10 14l4-4M8 11l-2.5 2.5a3.5 3.5 0 005 5L13 16M16 13l2.5-2.5a3.5 3.5 0 00-5-5L11 8",
  row: "M12 3v18M6 6h.01M6 12h.01M6 18h.01M18 6h.01M18 12h.01M18 18h.01",
  scale: "M3 16L16 3l5 5L8 21zM7 12l2 2M10 9l2 2M13 6l2 2",
  report: "M6 3h9l4 4v14H6zM9 17v-3M12.5 17v-6M16 17v-4",
  undo: "M8 5L4 9l4 4M4 9h10a5 5 0 010 10h-4",
  redo: "M16 5l4 4-4 4M20 9H10a5 5 0 000 10h4",
  fit: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  plus: "M12 5v14M5 12h14",
  minus: "M5 12h14",
  previous: "M15 5l-7 7 7 7",
  next: "M9 5l7 7-7 7",
  back: "M11 5l-7 7 7 7M4 12h16",
  close: "M6 6l12 12M18 6L6 18",
  check: "M5 13l4.5 4.5L19 7",
  warning: "M12 4l9 16H3zM12 10v4M12 17h.01",
};

export const icon = (name) =>
  h("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": "true" }, h("path", { d: PATHS[name] }));

export const iconButton = (name, label, onclick) =>
  h("button.icon-button", { "aria-label": label, title: label, onclick }, icon(name));
