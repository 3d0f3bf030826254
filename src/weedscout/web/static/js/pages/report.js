// The scouting report and, with a list of plots, the tables of a trial.

import { api, latestOnly, query } from "../api.js";
import { fill, h, keyed, plural } from "../dom.js";
import { alertLine, numberField, selectField, textField } from "../forms.js";
import { icon } from "../icons.js";
import { change, countedPhotos, onChange, project, usablePhotos, waitingPhotos } from "../state.js";
import { grid, storedFields } from "../stored-fields.js";
import { chooseFile, chooseFiles } from "../uploads.js";
import { chosenFile, complain, downloadButton, heading, loading, needPhotos } from "../widgets.js";

export function reportPage(main, signal) {
  if (!usablePhotos().length) return fill(main, needPhotos("report", "Nothing to report yet"));
  const [images, outcome] = [h("div.choice"), h("div.stack.roomy")];
  const [trial, counts] = [h("div.stack"), h("div.stack")];
  const [showImages, showTrial, showCounts] = [images, trial, counts].map(keyed);
  const settings = reportSettings((isBlocked) => (outcome.inert = isBlocked));
  const card = (title, ...content) => h("section.card.padded", {}, h("h2", {}, title), content);
  const trialCard = card("A trial", trial, settings.ofTrial);
  const text = "One page to hand on or to print. It includes your corrections.";
  fill(
    main,
    h(
      "div.page.narrow",
      {},
      heading("Report", text),
      trialCard,
      card("Findings", images, outcome, settings.ofField, settings.problem),
      card("Heading", settings.heading),
      card("Counts by eye", counts),
    ),
  );
  let shownFor;

  function stateNow() {
    const { units, threshold, sown, sprayed, design } = project.reporting;
    return JSON.stringify([
      project.photos.map((photo) => [photo.id, photo.stamp]),
      [project.plots, project.counts, project.boundary_stamp, project.reported_flight],
      [units, threshold, sown, sprayed, design],
    ]);
  }

  const load = latestOnly(async () => {
    const asked = stateNow();
    if (asked === shownFor || signal.aborted) return;
    // Earlier findings stay meanwhile, so that the controls below them do not jump.
    if (!shownFor) fill(outcome, loading("Writing the report"));
    outcome.ariaBusy = "true";
    try {
      fill(outcome, findings(await api("GET", "report")));
      shownFor = asked;
    } catch (error) {
      fill(outcome, h("p.alert", { role: "alert" }, error.message));
      shownFor = error.status && asked;
    }
    outcome.ariaBusy = null;
  });

  let choice;
  function imageChoice(names) {
    choice = selectField("Images", [
      [null, "All, or the last visit"],
      ...names.map((name) => [name, name]),
    ]);
    const store = () =>
      change("PATCH", "project", { reported_flight: choice.get() }).catch(complain);
    choice.element.addEventListener("change", store);
    return choice.element;
  }

  function update() {
    const names = [...new Set(countedPhotos().flatMap((photo) => photo.visit ?? []))].sort();
    images.hidden = names.length < 2;
    showImages(names, () => imageChoice(names));
    choice.set(project.reported_flight);
    // With a list, the choice of the control comes before the figures that follow from it.
    trialCard.style.order = project.plots ? 0 : 1;
    showTrial(project.plots?.file ?? null, () => (project.plots ? plotList(signal) : noPlotList()));
    showCounts(project.counts, countsByEye);
    settings.update();
    const waiting = waitingPhotos().length;
    if (!waiting) return load();
    shownFor = null;
    fill(outcome, loading(`Finding plants: ${plural(waiting, "photo")} to go`));
  }
  onChange(update, signal);
  update();
}

/** `onBlocked(true)` is called while something that was typed is refused. */
function reportSettings(onBlocked) {
  const perArea = h("span");
  const fields = {
    grower: textField("Grower"),
    farm: textField("Farm"),
    field: textField("Field", { blank: project.boundary && "as its boundary" }),
    adviser: textField("Adviser"),
    date: textField("Date, if not the photos’", { type: "date" }),
    units: selectField("Units", [
      ["l/ha", "Metric"],
      ["gal/ac", "Acres and feet"],
    ]),
    comments: textField("Comments", { type: "textarea" }),
    threshold: numberField("Threshold", "weeds a m², or %", { blank: "none", percent: true }),
    sown: numberField("Sown", perArea, { blank: "not given" }),
    sprayed: textField("Sprayed on", { type: "date" }),
    design: selectField("Design", [
      [null, "As the plot list has it"],
      ["blocks", "Randomised blocks"],
      ["random", "Completely randomised"],
    ]),
  };
  const { grower, farm, field, adviser, date, units, comments } = fields;
  const [ofField, ofTrial] = [
    grid(fields.threshold, fields.sown),
    grid(fields.design, fields.sprayed),
  ];
  const heading = [grid(grower, farm, field, adviser, date, units), comments.element];
  for (const each of [ofField, ofTrial, heading[0]]) each.classList.add("broad");
  const problem = alertLine();
  const onState = (error) => (problem.show(error), onBlocked(Boolean(error)));
  const showStored = storedFields("reporting", fields, onState, { sown: ["units"] });
  function update() {
    perArea.textContent = `seeds ${project.reporting.units === "l/ha" ? "a hectare" : "an acre"}`;
    [ofField.hidden, ofTrial.hidden] = [Boolean(project.plots), !project.plots];
    showStored();
  }
  return { heading, ofField, ofTrial, problem: problem.element, update };
}

function findings({ summary, figures, treatments, checks, notes }) {
  const tile = ([name, value]) => h("div.stat", {}, h("span", {}, name), h("b", {}, value));
  const row = (cells, index) =>
    h(
      "tr",
      {},
      cells.map((cell) => h(index ? "td" : "th", {}, cell)),
    );
  const link = { href: "api/report.html", target: "_blank" };
  return [
    h("p", {}, summary.join(" ")),
    treatments.length
      ? h("div.wide", { tabindex: 0 }, h("table.treatments", {}, treatments.map(row)))
      : h("div.stats", {}, Object.entries(figures).map(tile)),
    checks.length > 0 && h("p", {}, checks.join(" ")),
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
        treatments.length ? "Download with its tables" : "Download it",
        "report.zip",
      ),
    ),
  ];
}

function countsByEye() {
  if (project.counts) return chosenFile(project.counts.name, "Remove the counts", "counts");
  const add = ({ name, file }) => change("PUT", `counts${query({ name })}`, file);
  const onclick = () => chooseFile(".csv,.tsv,.txt,.xlsx,.xlsm", add);
  return [
    h(
      "p.muted",
      {},
      "To check the photos’ counts against your own, add a CSV or XLSX with the columns image and weeds. " +
        "In a trial, plot may stand for image.",
    ),
    h("div.actions", {}, h("button.button", { onclick }, icon("upload"), "Add counts")),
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
  return [chosenFile(name, "Remove the plot list", "plots"), h("div.choice", {}, control.element)];
}
