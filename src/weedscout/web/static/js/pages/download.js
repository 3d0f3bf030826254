// The last step: tables, labels, the model and the prescription.

import { query } from "../api.js";
import { fill, h, plural } from "../dom.js";
import { icon } from "../icons.js";
import { countedPhotos, project, usablePhotos } from "../state.js";
import { downloadButton, heading, needPhotos } from "../widgets.js";

const TABLES = ["plants.csv", "summary.csv", "rows.csv", "gaps.csv"];

export function downloadPage(main) {
  if (!usablePhotos().length) return fill(main, needPhotos("download", "Nothing to download yet"));
  const unchecked = h("input", { type: "checkbox" });
  const labels = (format, label) =>
    downloadButton(
      "button.button",
      label,
      `labels-${format}.zip`,
      () => `labels.zip${query({ format, unchecked: unchecked.checked })}`,
    );
  const model = project.models.find((each) => each.id === project.model);
  const card = (title, text, ...content) =>
    h("section.card.padded", {}, h("h2", {}, title), h("p.muted", {}, text), content);
  const actions = (...buttons) => h("div.actions", {}, buttons);

  const cards = [
    card(
      "Tables",
      "Each plant, each photo's counts and cover, each crop row and each gap. They open in any spreadsheet.",
      actions(...TABLES.map((name) => downloadButton("button.button", name, name))),
    ),
    card(
      "Labels",
      [
        "The photos that you corrected, ready for ",
        h("code", {}, "weedscout train"),
        ". Plants that you did not check are left unlabelled.",
      ],
      h("label.check", {}, unchecked, "Also use the model's unchecked calls, for all photos"),
      actions(labels("masks", "Masks"), labels("coco", "COCO")),
    ),
    card(
      "Model",
      [
        `In use: ${model.name}. `,
        model.parent
          ? "It has learnt from the plants that you had marked when you taught it. "
          : "It knows nothing of your corrections until you teach it. ",
        "Anywhere else, this gives the page's counts before your corrections:",
      ],
      commands(),
      actions(downloadButton("button.button", "model.onnx", "model.onnx")),
    ),
    card(
      "Prescription",
      "Shapefiles and ISOXML for a sprayer's terminal, from an orthomosaic or from drone photos with GPS.",
      actions(h("a.button", { href: "#/map" }, icon("map"), "Set up the spray map")),
    ),
  ];
  fill(
    main,
    h(
      "div.page.narrow",
      {},
      heading("Download", "Tables, labels and prescriptions include your corrections."),
      h("div.downloads", {}, cards),
    ),
  );
}

function commandFor({ placing, smallest_weed_cm }) {
  const { sensitivity, crop, row_spacing } = project;
  const options = { sensitivity, crop, row_spacing, smallest_weed: smallest_weed_cm, ...placing };
  if (placing.photo_width) options.row_spacing = null; // the command takes only one scale
  const flags = Object.entries(options)
    .filter(([, value]) => value !== null)
    .map(([name, value]) => `--${name.replace("_", "-")} ${value}`);
  return ["weedscout detect PHOTOS -o out -m model.onnx", ...flags].join(" ");
}

/** One for each set of photos that share their settings. */
function commands() {
  const groups = [...Map.groupBy(countedPhotos(), commandFor)];
  const which = ([first, ...others]) =>
    `For ${first.name}${others.length ? ` and ${plural(others.length, "other")}` : ""}:`;
  const block = ([command, photos]) => [
    groups.length > 1 && h("p.small", {}, which(photos)),
    h(
      "code.command",
      {},
      command.split(/ (?=-)/).flatMap((part) => [h("span", {}, part), " "]),
    ),
  ];
  return h("div.stack.long-list", {}, groups.map(block));
}
