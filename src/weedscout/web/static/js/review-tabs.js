// The two ways to review.

import { h } from "./dom.js";

const TABS = { "": "Check the classes", species: "Name the species" };

export const reviewTabs = (current) =>
  h(
    "div.tabs",
    {},
    Object.entries(TABS).map(([path, label]) =>
      h(
        "a",
        { href: `#/review${path && `/${path}`}`, "aria-current": path === current && "page" },
        label,
      ),
    ),
  );
