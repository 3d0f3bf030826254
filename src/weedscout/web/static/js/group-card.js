// One group of look-alike weeds: taking out what does not belong, and naming the rest.

import { api } from "./api.js";
import { classLabel } from "./classes.js";
import { fill, h, plural } from "./dom.js";
import { form } from "./forms.js";
import { icon } from "./icons.js";
import { speciesField } from "./species-field.js";
import { photoById } from "./state.js";
import { actionButton } from "./widgets.js";

const pickOf = ({ photo, x, y, area_px }) => ({ photo, x, y, area_px });

export class GroupCard {
  /** The server's answer, while the group is named. */
  named = null;
  /** Called with the card after it was named, skipped or undone. */
  changed;
  #out = new Set();

  /** `species` is what the plants are called so far. */
  constructor(plants, title, species = "") {
    Object.assign(this, { plants, species });
    this.field = speciesField();
    this.field.set(species);
    this.tiles = plants.map((plant, index) => this.#tile(plant, index));
    const skip = h("button.button", { type: "button", onclick: () => this.changed(this) }, "Skip");
    this.form = form(() => this.#name(), "", this.field.element, skip);
    this.verb = this.form.querySelector("[type=submit]");
    // Enter submits a form only from a text field.
    this.form.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && event.target.matches("select"))
        (event.preventDefault(), this.form.requestSubmit());
    });
    const hint = "Pick a plant to take it out";
    this.open = h(
      "div.stack",
      {},
      h("div.group-title", {}, h("h2", {}, title), h("span.muted.small", {}, hint)),
      h(
        "div.tiles-of-plants",
        { role: "group", "aria-label": "Its plants", onkeydown: (event) => this.#onKey(event) },
        this.tiles,
      ),
      this.form,
    );
    this.done = h("div.group-done", { hidden: true });
    this.element = h("li.card.group", { "aria-label": title }, this.open, this.done);
    this.#count();
  }

  focus() {
    this.element.scrollIntoView({ block: "nearest" });
    // On a touch screen, the keyboard would hide the plants.
    if (matchMedia("(hover: hover)").matches) this.field.input.focus({ preventScroll: true });
  }

  async undo() {
    for (const { photo, step } of this.named.steps)
      await api("DELETE", `photos/${photo}/steps/${step}`);
    this.named = null;
    [this.open.hidden, this.done.hidden] = [false, true];
    this.changed(this, { undone: true });
  }

  #tile(plant, index) {
    const label = `Plant ${index + 1}, in ${photoById(plant.photo)?.name}`;
    const tile = h(
      "button.plant-tile",
      { role: "checkbox", "aria-checked": "true", "aria-label": label, title: label },
      h("img", { src: plant.picture, alt: "", width: 160, height: 160 }),
      h("span.out", {}, icon("close")),
    );
    tile.tabIndex = index ? -1 : 0;
    tile.addEventListener("click", () => {
      if (!this.#out.delete(plant)) this.#out.add(plant);
      tile.ariaChecked = String(!this.#out.has(plant));
      this.#count();
    });
    return tile;
  }

  #count() {
    const count = this.tiles.length - this.#out.size;
    this.verb.textContent = count ? `Name ${plural(count, "plant")}` : "Take them all out";
  }

  #onKey(event) {
    const columns = this.tiles.filter((tile) => tile.offsetTop === this.tiles[0].offsetTop).length;
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
    const next = step && this.tiles[this.tiles.indexOf(event.target) + step];
    if (step) event.preventDefault();
    if (next) ((event.target.tabIndex = -1), (next.tabIndex = 0), next.focus());
  }

  async #name() {
    const plants = this.plants.filter((plant) => photoById(plant.photo));
    const [out, kept] = [true, false].map((isOut) =>
      plants.filter((plant) => this.#out.has(plant) === isOut),
    );
    const body = { ...(await this.field.get()), plants: kept.map(pickOf) };
    const named = await api("POST", "species/names", { ...body, taken_out: out.map(pickOf) });
    this.named = named;
    const missed = kept.length - named.plants;
    const parts = [
      plural(named.plants, "plant"),
      out.length && `${out.length} taken out`,
      missed && `${missed} had changed and were left`,
    ];
    fill(
      this.done,
      h(
        "div.samples",
        {},
        kept.slice(0, 3).map((plant) => h("img", { src: plant.picture, alt: "" })),
      ),
      h(
        "div",
        {},
        h("b", {}, named.name),
        h(
          "p.muted.small",
          {},
          named.class && [classLabel(named.class), " · "],
          parts.filter(Boolean).join(" · "),
        ),
      ),
      actionButton("button.button", () => this.undo(), icon("undo"), "Undo"),
    );
    [this.open.hidden, this.done.hidden] = [true, false];
    this.changed(this);
  }
}
