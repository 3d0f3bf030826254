// The least certain plants of all photos, a page at a time.

import { api, inOrder, query } from "../api.js";
import { CHOICES, classButton, CLASSES, classLabel, classOfKey } from "../classes.js";
import { fill, h, isTyping } from "../dom.js";
import { icon } from "../icons.js";
import {
  callSettings,
  countedPhotos,
  onChange,
  photoById,
  project,
  refresh,
  usablePhotos,
  waitingPhotos,
} from "../state.js";
import { identity, pickOf } from "../viewer/plant-layer.js";
import {
  actionButton,
  closeUp,
  complain,
  emptyState,
  heading,
  loading,
  needPhotos,
} from "../widgets.js";

const PAGE_SIZE = 24;
const MOST_OFFERED = 96;
/** A correction answers with the plants of a window, and this page needs none. */
const NO_PLANTS = query({ window: "0,0,1,1" });

// These outlast a visit to a photo, so that Back finds the page as it was left.
const enqueue = inOrder();
const seen = new Set();
let cards = [];
/** An entry for each action: the steps that it stored, each with its cards. */
let history = [];
let pickedBy;

export function reviewPage(main, signal) {
  if (!usablePhotos().length) return fill(main, needPhotos("review", "Nothing to review yet"));
  const body = h("div");
  const undoButton = h("button.button", { onclick: undo }, icon("undo"), "Undo");
  const settings = () => `${callSettings()}/${countedPhotos().some((photo) => photo.demo)}`;
  let reloadWhenReady = false;

  const text =
    "The plants that the model is least sure of, from all photos. Say what each is; skip any you cannot tell.";
  const top = heading(
    "Review",
    text,
    undoButton,
    h("a.button.primary", { href: "#/teach" }, "Go on to teach"),
  );
  fill(main, h("div.page", {}, top, keys(), body));

  async function load() {
    [cards, history, pickedBy] = [[], [], settings()];
    undoButton.disabled = true;
    fill(body, loading("Picking plants"));
    try {
      const plants = await enqueue(() => api("GET", `review?limit=${MOST_OFFERED}`));
      await refresh(); // so that each of their photos is known
      cards = notYetSeen(plants).map((plant) => new Card(plant));
    } catch (error) {
      return fill(
        body,
        emptyState(
          "warning",
          "The plants could not be loaded",
          error.message,
          actionButton("button.button", load, "Try again"),
        ),
      );
    }
    reloadWhenReady = !cards.length && waitingPhotos().length > 0;
    if (reloadWhenReady) return fill(body, loading("Waiting for the first photos"));
    if (!cards.length)
      return fill(
        body,
        emptyState("check", "Every plant is checked", "There is nothing left to review."),
      );
    show();
  }

  function show() {
    for (const card of cards) card.mark = mark;
    undoButton.disabled = !history.length;
    fill(
      body,
      h(
        "ul.review",
        { "aria-label": "Plants to review" },
        cards.map((card) => card.element),
      ),
      h(
        "div.actions.footer",
        {},
        actionButton("button.button", acceptRest, icon("check"), "The rest are right"),
        actionButton("button.button", load, "Next plants"),
      ),
    );
    if (!signal.aborted) (cards.find((card) => card.isOpen) ?? cards[0]).element.focus();
  }

  /** Skipped plants come round again only when there are no others on offer. */
  function notYetSeen(plants) {
    const key = (plant) => `${plant.photo}/${identity(plant)}`;
    if (plants.every((plant) => seen.has(key(plant)))) seen.clear();
    const page = plants.filter((plant) => !seen.has(key(plant))).slice(0, PAGE_SIZE);
    for (const plant of page) seen.add(key(plant));
    return page;
  }

  function mark(card, name) {
    if (card.chosen !== name) save([[[card], name]]);
    const later = cards.slice(cards.indexOf(card) + 1).find((each) => each.isOpen);
    (later?.element ?? body.querySelector(".footer button:last-child")).focus();
  }

  function acceptRest() {
    const groups = Map.groupBy(
      cards.filter((card) => card.isOpen),
      ({ plant }) => `${plant.photo}/${plant.class}`,
    );
    const requests = [...groups.values()].map((group) => [group, group[0].plant.class]);
    return save(requests, { unchecked_only: true });
  }

  function save(requests, options) {
    for (const [group, name] of requests)
      for (const card of group) card.show(name, { saving: true });
    return enqueue(async () => {
      const done = [];
      for (const [group, name] of requests) {
        try {
          // What was called no plant has gone, and must be back before it can get a class.
          for (const card of group) if (card.saved?.name === "soil") await withdraw(card.saved);
          const [{ plant }] = group;
          const body = { class: name, plants: group.map((card) => pickOf(card.plant)), ...options };
          const answer = await api("POST", `photos/${plant.photo}/marks${NO_PLANTS}`, body);
          const marked = group.filter((card, index) => !answer.passed_over.includes(index));
          const step = { photo: plant.photo, id: answer.step, name, cards: marked };
          for (const card of group)
            if (marked.includes(card)) card.steps.push(step);
            else card.isElsewhere = true;
          if (marked.length) done.push(step);
        } catch (error) {
          complain(error);
        }
        for (const card of group) card.show();
      }
      if (done.length) history.push(done);
      undoButton.disabled = !history.length;
      refresh();
    });
  }

  function undo() {
    enqueue(async () => {
      for (const step of history.at(-1) ?? []) {
        await withdraw(step);
        for (const card of step.cards) card.show();
        step.cards[0].element.focus();
      }
      undoButton.disabled = !history.length;
      refresh();
    }).catch(complain);
  }

  /** Take back a step of this page, whatever other tabs have done since. */
  async function withdraw(step) {
    await api("DELETE", `photos/${step.photo}/steps/${step.id}`);
    forget((each) => each === step);
  }

  function forget(isGone) {
    const kept = (steps) => steps.filter((step) => !isGone(step));
    for (const card of cards) card.steps = kept(card.steps);
    history = history.map(kept).filter((steps) => steps.length);
  }

  function onKey(event) {
    if (isTyping(event) || event.altKey) return;
    if (event.key.toLowerCase() === "z") return (event.preventDefault(), undo());
    const index = cards.findIndex((card) => card.element.contains(event.target));
    if (index < 0 || event.ctrlKey || event.metaKey) return;
    const columns = cards.filter(
      (card) => card.element.offsetTop === cards[0].element.offsetTop,
    ).length;
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
    const card = cards[index];
    const name =
      event.key === "Enter" && event.target === card.element
        ? card.plant.class
        : classOfKey(event.key);
    if (step) cards[index + step]?.element.focus();
    else if (name) mark(card, name);
    else return;
    event.preventDefault();
  }

  function keepUp() {
    const holds = (card) => card.readAs === readingOf(card.plant.photo);
    for (const card of cards) if (!holds(card)) card.element.remove();
    cards = cards.filter(holds);
    forget((step) => !photoById(step.photo));
    if (reloadWhenReady) ((reloadWhenReady = false), load());
  }

  addEventListener("keydown", onKey, { signal });
  onChange(keepUp, signal);
  keepUp();
  if (pickedBy === settings() && cards.some((card) => card.isOpen)) show();
  else load();
}

/** At another scale a photo has other plants, and one that was removed has none. */
function readingOf(id) {
  const photo = photoById(id);
  return photo && JSON.stringify([photo.placing, photo.smallest_weed_cm]);
}

function keys() {
  const classKeys = CHOICES.map((name) => [
    CLASSES[name].keys[0].toUpperCase(),
    CLASSES[name].label,
  ]);
  const all = [...classKeys, ["Enter", "The guess is right"], ["→", "Skip"], ["Z", "Undo"]];
  return h(
    "p.keys.muted",
    {},
    all.map(([key, text]) => h("span", {}, h("kbd", {}, key), text)),
  );
}

class Card {
  /** What this page has stored for the plant, oldest first. */
  steps = [];
  isElsewhere = false;

  constructor(plant) {
    const guess = `${CLASSES[plant.class].label}? ${Math.round(100 * plant.confidence)}%`;
    this.plant = plant;
    this.readAs = readingOf(plant.photo);
    this.verdict = h("span.badge");
    this.buttons = CHOICES.map((name) => classButton(name, () => this.mark(this, name)));
    for (const button of this.buttons) button.tabIndex = -1;
    this.element = h(
      "li.card.plant-card",
      { tabindex: 0, "aria-label": `${guess}, in ${plant.photo_name}. Press C, G, B, W or X.` },
      closeUp(plant, this.verdict),
      h(
        "div.caption",
        {},
        h("span", {}, guess),
        h(
          "a",
          { href: `#/photo/${plant.photo}/${plant.point}`, title: plant.photo_name, tabindex: -1 },
          "Photo",
        ),
      ),
      h("div.choices", {}, this.buttons),
    );
    this.show();
  }

  get isOpen() {
    return !this.chosen && !this.isElsewhere;
  }

  get saved() {
    return this.steps.at(-1);
  }

  show(name = this.saved?.name, { saving = false } = {}) {
    this.chosen = name;
    this.element.ariaBusy = saving ? "true" : null;
    this.element.toggleAttribute("data-done", !this.isOpen);
    this.verdict.hidden = this.isOpen;
    fill(this.verdict, name ? [icon("check"), classLabel(name)] : "Corrected elsewhere");
    for (const button of this.buttons) button.ariaPressed = String(button.dataset.class === name);
  }
}
