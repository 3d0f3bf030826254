// The controls beside the photo. They call `actions`, and show whatever `update` is given.

import { CHOICES, classButton, CLASSES, classLabel, PLANTS } from "../classes.js";
import { fill, h, keyed, number, percent, plural } from "../dom.js";
import { enteredFor } from "../flights.js";
import { checkField } from "../forms.js";
import { icon, iconButton } from "../icons.js";
import { describeDensity, removeScale, takesScale } from "../scale.js";
import { slider } from "../slider.js";
import { photoById } from "../state.js";
import { actionButton } from "../widgets.js";
import { selectionControls } from "./selection.js";
import { TOOLS } from "./tools.js";

const SHORTCUTS = [
  ["C G B X", "Crop, grass, broadleaf, not a plant"],
  ["W", "Weed of unknown type"],
  ["T", "Type the species"],
  ["J", "Join the selected pieces"],
  ["V R P", "Select, box, brush"],
  ["S L M", "Split, row, scale"],
  ["N", "Next unchecked plant, least certain first"],
  ["Shift", "Click to add a plant, drag for a box"],
  ["A", "Select all in view"],
  ["Z Y", "Undo, redo"],
  ["O", "Overlay on or off"],
  ["[ ]", "Previous or next photo"],
  ["← → + − F", "Pan, zoom, show all"],
  ["Enter", "Use the tool in the middle of the view"],
];

export function toolbar(actions) {
  const buttons = Object.entries(TOOLS).map(([name, { label, key }]) => [
    name,
    h(
      "button.tool",
      {
        title: `${label} (${key.toUpperCase()})`,
        "aria-label": label,
        "aria-keyshortcuts": key,
        onclick: () => actions.useTool(name),
      },
      icon(name),
      h("span", {}, label),
    ),
  ]);
  const undo = iconButton("undo", "Undo", actions.undo);
  const redo = iconButton("redo", "Redo", actions.redo);
  return {
    element: h(
      "div.floating.tools",
      { role: "group", "aria-label": "Tools" },
      buttons.map(([, button]) => button),
      h("hr"),
      undo,
      redo,
    ),
    update({ tools, result, photo }) {
      new Map(buttons).get("scale").hidden = !takesScale(photo);
      for (const [name, button] of buttons) button.ariaPressed = String(name === tools.name);
      undo.disabled = !result?.undo;
      redo.disabled = !result?.redo;
    },
  };
}

export function panel(actions, look, photo, sensitivityValue) {
  const status = h("p.selection", { role: "status" });
  const choices = CHOICES.map((name) => [name, classButton(name, () => actions.choose(name))]);
  const brush = slider(
    "Brush size",
    { min: 4, max: 80, value: 14, onmove: actions.brushSize },
    (size) => `${size} px`,
  );
  const [selection, species] = [selectionControls(actions), h("ul.named-species.small")];
  const showSpecies = keyed(species);
  const filters = PLANTS.map((name) => filterRow(name, look, actions));
  const visible = h("input", { type: "checkbox", role: "switch", onchange: actions.toggleOverlay });
  const opacity = slider(
    "Opacity",
    { min: 0, max: 1, step: 0.05, value: look.opacity, onmove: actions.fade },
    (value) => `${Math.round(100 * value)}%`,
  );
  const sensitivity = slider(
    "Sensitivity",
    {
      min: 0.01,
      max: 0.99,
      step: 0.01,
      value: sensitivityValue,
      onmove: actions.previewSensitivity,
      onsettle: actions.saveSensitivity,
    },
    (value) => number(value, 2),
  );
  const extras = Object.entries({ rows: "Rows and gaps", stems: "Stems" }).map(([name, label]) => {
    const box = checkField(label);
    box.element.addEventListener("change", () => actions.showExtra(name, box.get()));
    return [name, box];
  });
  const [standFigures, density, entered] = [h("p.stand"), h("p.density"), h("p.muted.small")];
  const unscale = actionButton(
    "button.link",
    () => removeScale(photoById(photo.id)),
    "Remove the scale",
  );
  const note = h("p.hint.small");
  const confirm = h("button.button", { onclick: actions.confirm });
  const confirmText = h("span");
  fill(confirm, icon("check"), confirmText);

  const section = (title, ...content) => h("section", {}, h("h2", {}, title), content);
  const element = h(
    "aside.panel",
    { "aria-label": "Plants and corrections" },
    section(
      "Correct",
      status,
      h(
        "div.choices",
        {},
        choices.map(([, button]) => button),
      ),
      brush.element,
      selection.element,
    ),
    h(
      "section.counts",
      {},
      h("h2", {}, "Plants"),
      h(
        "div.filters",
        {},
        filters.map((row) => row.element),
      ),
      sensitivity.element,
      h(
        "div.ends.muted",
        {},
        ["Spares crop", "for all photos", "Finds more weeds"].map((text) => h("span", {}, text)),
      ),
      species,
      note,
    ),
    section("Stand and density", standFigures, density, entered, h("div", {}, unscale)),
    section(
      "Overlay",
      h("label.switch", {}, "Show the overlay", visible),
      h("div.actions.spread", {}, extras.map(([, box]) => box.element)),
      opacity.element,
    ),
    h(
      "section",
      {},
      confirm,
      h("p.muted.small", {}, "Says that every plant here is right, and that none is missing."),
    ),
    h(
      "details.shortcuts",
      {},
      h("summary", {}, "Keyboard"),
      h(
        "dl",
        {},
        SHORTCUTS.map(([keys, text]) => [
          h(
            "dt",
            {},
            keys.split(" ").map((key) => h("kbd", {}, key)),
          ),
          h("dd", {}, text),
        ]),
      ),
    ),
  );

  function update({ tools, layer, rows, result, photo, isSliding }) {
    const brushing = tools.name === "brush";
    const hint = layer.dots ? "Zoom in to see outlines and correct them." : TOOLS[tools.name].hint;
    const text = describe([...layer.selected]) ?? hint;
    if (status.textContent !== text) status.textContent = text;
    const wasIdle = choices[0][1].disabled;
    for (const [name, button] of choices) {
      button.disabled = !brushing && !layer.selected.size;
      button.ariaPressed = brushing ? String(name === tools.brushClass) : null;
    }
    if (wasIdle && !choices[0][1].disabled) element.scrollTop = 0;
    brush.element.hidden = !brushing;
    selection.update([...layer.selected]);
    const counts = Object.entries(result?.species ?? {});
    species.hidden = !counts.length;
    showSpecies(counts, () =>
      counts.map(([name, count]) => h("li", {}, h("i", {}, name), h("b", {}, number(count)))),
    );
    visible.checked = look.visible;
    for (const [name, box] of extras) box.set(look[name]);
    for (const row of filters) row.update(result, isSliding);
    Object.assign(note, { textContent: result?.note, hidden: !result?.note });
    standFigures.textContent = rows.stand ? describeStand(rows.stand) : "–";
    const given = enteredFor(photo);
    density.hidden = !result;
    density.textContent = result?.density
      ? describeDensity(result.density, rows.stand)
      : "For figures a m², give it a scale with the Scale tool.";
    unscale.parentElement.hidden = !photo.placing.photo_width;
    Object.assign(entered, { textContent: `You entered: ${given}.`, hidden: !given });
    confirm.disabled = !result || result.complete || Boolean(layer.dots);
    const scope = photo.mosaic ? "what is in view" : "the whole photo";
    confirmText.textContent = result?.complete ? "Photo confirmed" : `Confirm ${scope}`;
  }
  return { element, update, setSensitivity: sensitivity.set, typeSpecies: selection.focus };
}

function filterRow(name, look, actions) {
  const box = h("input", {
    type: "checkbox",
    "aria-label": `Show ${CLASSES[name].label}`,
    onchange: () => actions.filter(name, box.checked),
  });
  const [count, cover] = [h("b.count"), h("span.muted")];
  const element = h("label.filter", { "data-class": name }, box, classLabel(name), count, cover);
  element.hidden = name === "weed";
  return {
    element,
    update(result, isSliding) {
      box.checked = !look.hidden.has(name);
      // A row that came or went would move the slider below from under the pointer.
      if (result?.counts[name] && !isSliding) element.hidden = false;
      count.textContent = result ? number(result.counts[name]) : "–";
      cover.textContent = result ? percent(result.cover[name]) : "";
    },
  };
}

function describe(plants) {
  if (plants.length !== 1)
    return plants.length ? `${plural(plants.length, "plant")} selected.` : null;
  const [{ class: name, checked, confidence, green_share, species }] = plants;
  const side = name === "crop" ? "the crop" : "a weed";
  const certainty = checked
    ? "checked by you"
    : `${Math.round(100 * confidence)}% sure that it is ${side}`;
  const green = green_share === null ? "" : ` It is ${Math.round(100 * green_share)}% green.`;
  const what = CLASSES[name].label.toLowerCase() + (species ? ` (${species})` : "");
  return `Selected: ${what}, ${certainty}.${green}`;
}

function describeStand({ rows, plants, gaps, plants_per_m, plants_per_ha, ...shares }) {
  if (!rows) return "No crop rows.";
  const parts = [plural(rows, "row"), plural(plants, "plant"), plural(gaps, "gap")];
  if (!plants || shares.merged_share > 0.5) {
    if (shares.covered_share === null) return `${parts[0]}, with no separate crop plants to count.`;
    parts[1] = `${Math.round(100 * shares.covered_share)}% covered by plants too close to count`;
  }
  if (plants_per_m) parts.push(`${number(plants_per_m, 1)} a metre`);
  if (plants_per_ha) parts.push(`${number(Math.round(plants_per_ha / 100) * 100)} a hectare`);
  return parts.join(" · ");
}
