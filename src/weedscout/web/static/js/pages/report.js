// The scouting report and, with a list of plots, the tables of a trial.

import { api, latestOnly, query } from "../api.js";
import { fill, h, keyed, plural } from "../dom.js";
import { selectField } from "../forms.js";
import { icon } from "../icons.js";
import { change, countedPhotos, onChange, project, usablePhotos, waitingPhotos } from "../state.js";
import { chooseFiles } from "../uploads.js";
import { chosenFile, complain, downloadButton, heading, loading, needPhotos } from "../widgets.js";

export function reportPage(main, signal) {
  if (!usablePhotos().length) return fill(main, needPhotos("report", "Nothing to report yet"));
  const [images, outcome, trial] = [h("div.fields"), h("div.stack.roomy"), h("div.stack")];
  const [showImages, showTrial] = [images, trial].map(keyed);
  const card = (title, ...content) => h("section.card.padded", {}, h("h2", {}, title), content);
  const text = "One page to hand on or to print. It includes your corrections.";
  fill(
    main,
    h(
      "div.page.narrow",
      {},
      heading("Report", text),
      card("Findings", images, outcome),
      card("A trial", trial),
    ),
  );
  let flight = null;
  let shownFor;

  const stateNow = () =>
    JSON.stringify([
      project.photos.map((photo) => [photo.id, photo.stamp]),
      project.plots,
      project.boundary_stamp,
      flight,
    ]);

  const load = latestOnly(async () => {
    const [asked, options] = [stateNow(), query({ flight })];
    if (asked === shownFor || signal.aborted) return;
    fill(outcome, loading("Writing the report"));
    try {
      fill(outcome, findings(await api("GET", `report${options}`), options));
      shownFor = asked;
    } catch (error) {
      fill(outcome, h("p.alert", { role: "alert" }, error.message));
      shownFor = error.status && asked;
    }
  });

  function imageChoice(names) {
    const field = selectField("Images", [
      [null, "All, or the last visit"],
      ...names.map((name) => [name, name]),
    ]);
    field.set(flight);
    field.element.addEventListener("change", () => ((flight = field.get()), update()));
    return field.element;
  }

  function update() {
    const named = countedPhotos().map((photo) => (photo.mosaic ? photo.name : photo.date));
    const names = [...new Set(named.filter(Boolean))].sort();
    if (!names.includes(flight)) flight = null;
    images.hidden = names.length < 2;
    showImages(names, () => imageChoice(names));
    showTrial(project.plots?.file ?? null, () => (project.plots ? plotList(signal) : noPlotList()));
    const waiting = waitingPhotos().length;
    if (!waiting) return load();
    shownFor = null;
    fill(outcome, loading(`Finding plants: ${plural(waiting, "photo")} to go`));
  }
  onChange(update, signal);
  update();
}

function findings({ figures, treatments, notes }, options) {
  const tile = ([name, value]) => h("div.stat", {}, h("span", {}, name), h("b", {}, value));
  const row = (cells, index) =>
    h(
      "tr",
      {},
      cells.map((cell) => h(index ? "td" : "th", {}, cell)),
    );
  const link = { href: `api/report.html${options}`, target: "_blank" };
  return [
    treatments.length
      ? h("div.wide", { tabindex: 0 }, h("table.treatments", {}, treatments.map(row)))
      : h("div.stats", {}, Object.entries(figures).map(tile)),
    notes.length > 0 &&
      h(
        "ul.notes",
        {},
        notes.map((note) => h("li", {}, note)),
      ),
    h(
      "div.actions",
      {},
      h("a.button.primary", link, icon("report"), "Open the report"),
      downloadButton(
        "button.button",
        treatments.length ? "With its tables" : "Save it",
        "report.zip",
        () => `report.zip${options}`,
      ),
    ),
  ];
}

const noPlotList = () => [
  h(
    "p.muted",
    {},
    "To compare treatments, add a CSV or XLSX with the columns image, plot and treatment, and perhaps block and date. " +
      "For an orthomosaic, add the plots as polygons with those attributes.",
  ),
  h(
    "div.actions",
    {},
    h("button.button", { onclick: () => chooseFiles() }, icon("upload"), "Add a plot list"),
  ),
];

function plotList(signal) {
  const { name, treatments } = project.plots;
  const control = selectField("Control", [
    [null, "Not chosen"],
    ...treatments.map((each) => [each, each]),
  ]);
  const follow = () => control.set(project.plots?.control);
  control.element.addEventListener("change", () =>
    change("PATCH", "plots", { control: control.get() }).catch(complain),
  );
  onChange(follow, signal);
  follow();
  return [chosenFile(name, "Remove the plot list", "plots"), h("div.fields", {}, control.element)];
}
