// The least certain plants of all photos, a page at a time.

import { api, inOrder } from "../api.js";
import { CHOICES, classButton, CLASSES, classLabel, classOfKey } from "../classes.js";
import { fill, h, isTyping } from "../dom.js";
import { icon } from "../icons.js";
import { onChange, refresh, usablePhotos, waitingPhotos } from "../state.js";
import { identity, pickOf } from "../viewer/plant-layer.js";
import {
  actionButton,
  closeUp,
  complain,
  emptyState,
  heading,
  loading,
  needPhotos,
  outlinePath,
} from "../widgets.js";

const PAGE_SIZE = 24;
const MOST_OFFERED = 96;

export function reviewPage(main, signal) {
  if (!usablePhotos().length) return fill(main, needPhotos("review", "Nothing to review yet"));
  const enqueue = inOrder();
  const body = h("div");
  const undoButton = h("button.button", { onclick: undo }, icon("undo"), "Undo");
  const seen = new Set();
  let cards = [];
  /** Each entry holds the cards of one action, a list for each request that it took. */
  let history = [];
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
    [cards, history] = [[], []];
    undoButton.disabled = true;
    fill(body, loading("Picking plants"));
    try {
      const plants = await enqueue(() => api("GET", `review?limit=${MOST_OFFERED}`));
      cards = notYetSeen(plants).map((plant) => new Card(plant, mark));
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
    if (!signal.aborted) cards[0].element.focus();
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
    save([[[card], name]]);
    const later = cards.slice(cards.indexOf(card) + 1).find((each) => each.isOpen);
    (later?.element ?? body.querySelector(".footer button:last-child")).focus();
  }

  function acceptRest() {
    const groups = Map.groupBy(
      cards.filter((card) => card.isOpen),
      ({ plant }) => `${plant.photo}/${plant.class}`,
    );
    return save([...groups.values()].map((group) => [group, group[0].plant.class]));
  }

  function save(requests) {
    for (const [group, name] of requests)
      for (const card of group) card.show(name, { saving: true });
    return enqueue(async () => {
      const done = [];
      for (const [group, name] of requests) {
        try {
          const body = { class: name, plants: group.map((card) => pickOf(card.plant)) };
          const result = await api("POST", `photos/${group[0].plant.photo}/marks`, body);
          for (const card of group) card.saved.push(name);
          done.push(group);
          follow(group[0].plant.photo, result);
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
      const groups = history.at(-1) ?? [];
      for (let group; (group = groups.at(-1)); groups.pop()) {
        const result = await api("POST", `photos/${group[0].plant.photo}/undo`);
        for (const card of group) (card.saved.pop(), card.show());
        follow(group[0].plant.photo, result);
        group[0].element.focus();
      }
      history.pop();
      undoButton.disabled = !history.length;
      refresh();
    }).catch(complain);
  }

  /** A marked leaf joins the plant that it touches, which may have a card of its own. */
  function follow(photo, { plants }) {
    const present = new Set(plants.map(identity));
    for (const card of cards)
      if (card.plant.photo === photo) card.setJoined(!present.has(identity(card.plant)));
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
    else if (name && !card.joined) mark(card, name);
    else return;
    event.preventDefault();
  }

  function keepUp() {
    if (reloadWhenReady) ((reloadWhenReady = false), load());
  }

  addEventListener("keydown", onKey, { signal });
  onChange(keepUp, signal);
  load();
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
  /** The classes stored for this plant from here, oldest first. */
  saved = [];
  joined = false;

  constructor(plant, mark) {
    const [left, top, side] = plant.box;
    const guess = `${CLASSES[plant.class].label}? ${Math.round(100 * plant.confidence)}%`;
    this.plant = plant;
    this.verdict = h("span.badge");
    this.buttons = CHOICES.map((name) => classButton(name, () => mark(this, name)));
    for (const button of this.buttons) button.tabIndex = -1;
    this.element = h(
      "li.card.plant-card",
      { tabindex: 0, "aria-label": `${guess}, in ${plant.photo_name}. Press C, G, B or X.` },
      h(
        "div.close-up",
        {},
        closeUp(plant.photo, plant.box, ""),
        h(
          "svg",
          { viewBox: `${left} ${top} ${side} ${side}` },
          h("path", { d: outlinePath(plant) }),
        ),
        this.verdict,
      ),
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
    return !this.chosen && !this.joined;
  }

  setJoined(joined) {
    this.joined = joined;
    if (!this.element.ariaBusy) this.show();
  }

  show(name = this.saved.at(-1), { saving = false } = {}) {
    this.chosen = name;
    this.element.ariaBusy = saving ? "true" : null;
    this.element.toggleAttribute("data-done", !this.isOpen);
    this.verdict.hidden = this.isOpen;
    fill(this.verdict, name ? [icon("check"), classLabel(name)] : "Joined a marked plant");
    for (const button of this.buttons) {
      button.ariaPressed = String(button.dataset.class === name);
      button.disabled = this.joined;
    }
  }
}
