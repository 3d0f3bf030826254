// The plants whose answers teach most, from all photos, a page at a time.

import { api, inOrder, query } from "../api.js";
import { CHOICES, CLASSES, classOfKey, PLANTS } from "../classes.js";
import { fill, h, isTyping, plural, sum } from "../dom.js";
import { icon } from "../icons.js";
import { Card, readingOf } from "../review-card.js";
import { reviewTabs } from "../review-tabs.js";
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
import { actionButton, complain, emptyState, heading, loading, needPhotos } from "../widgets.js";
import { speciesPage } from "./species.js";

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

export function reviewPage(main, signal, tab) {
  if (!usablePhotos().length) return fill(main, needPhotos("review", "Nothing to review yet"));
  if (tab === "species") return speciesPage(main, signal);
  const body = h("div");
  const undoButton = h("button.button", { onclick: undo }, icon("undo"), "Undo");
  const settings = () => `${callSettings()}/${countedPhotos().some((photo) => photo.demo)}`;
  let reloadWhenReady = false;

  const text =
    "These plants teach the model most: it is unsure of them, and they are unlike each other. Say what each is; skip any you cannot tell.";
  const top = heading(
    "Review",
    text,
    undoButton,
    h("a.button.primary", { href: "#/teach" }, "Go on to teach"),
  );
  fill(main, h("div.page", {}, top, reviewTabs(""), keys(), body));

  async function load() {
    [cards, history, pickedBy] = [[], [], settings()];
    undoButton.disabled = true;
    fill(body, loading("Picking plants"));
    try {
      const limit = Math.min(MOST_OFFERED, PAGE_SIZE + seen.size);
      const plants = await enqueue(() => api("GET", `review${query({ limit })}`));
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
    if (!cards.length) return fill(body, nothingLeft());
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

  /** Without a `name`, the guess is right, which overrules no correction. */
  function mark(card, name, { byPointer = false } = {}) {
    if (name && card.chosen !== name) save([[[card], name]]);
    else if (card.isOpen) save([[[card], card.plant.class]], { unchecked_only: true });
    const later = cards.slice(cards.indexOf(card) + 1).find((each) => each.isOpen);
    const next = later?.element ?? body.querySelector(".footer button:last-child");
    // Scrolling would put another card under the second click of a double one.
    next.focus({ preventScroll: byPointer });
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
      for (const card of group) ((card.saving += 1), card.show(name));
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
          for (const card of marked) (card.steps.push(step), (card.verdict = name));
          if (marked.length) done.push(step);
        } catch (error) {
          complain(error);
        }
        for (const card of group) ((card.saving -= 1), card.show());
      }
      if (done.length) history.push(done);
      undoButton.disabled = !history.length;
      await refresh();
      follow();
    });
  }

  function undo() {
    enqueue(async () => {
      for (const step of history.at(-1) ?? []) {
        await withdraw(step);
        await lookUp(step.photo);
        step.cards[0].element.focus();
      }
      undoButton.disabled = !history.length;
      refresh();
    }).catch(complain);
  }

  /** Bring the cards in step with their photos, which the viewer and other tabs correct too. */
  function follow() {
    enqueue(async () => {
      const isBehind = ({ revision, plant }) => revision !== photoById(plant.photo)?.revision;
      const behind = cards.filter(isBehind);
      for (const id of new Set(behind.map((card) => card.plant.photo))) await lookUp(id);
    }).catch(() => {}); // the next change asks again
  }

  async function lookUp(id) {
    const own = cards.filter((card) => card.plant.photo === id);
    if (!own.length) return;
    const { revision } = photoById(id);
    const points = own.map((card) => card.point);
    const plants = await api("POST", `photos/${id}/lookup`, { points });
    own.forEach((card, index) => card.become(plants[index], revision));
    // A step that was undone in the viewer leaves nothing to undo here.
    forget((step) => step.photo === id && step.cards.every((card) => !card.verdict));
    undoButton.disabled = !history.length;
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
    const name = classOfKey(event.key);
    if (step) cards[index + step]?.element.focus();
    else if (name || (event.key === "Enter" && event.target === card.element)) mark(card, name);
    else return;
    event.preventDefault();
  }

  function keepUp() {
    const holds = (card) => card.readAs === readingOf(card.plant.photo);
    for (const card of cards) if (!holds(card)) card.element.remove();
    cards = cards.filter(holds);
    forget((step) => !photoById(step.photo));
    follow();
    if (reloadWhenReady) ((reloadWhenReady = false), load());
  }

  addEventListener("keydown", onKey, { signal });
  onChange(keepUp, signal);
  keepUp();
  if (pickedBy === settings() && cards.some((card) => card.isOpen)) show();
  else load();
}

/** Specks are not offered, as nobody can tell from a close-up what they are. */
function nothingLeft() {
  const left = sum(
    countedPhotos()
      .filter((photo) => photo.counts)
      .flatMap(({ counts, checked }) => PLANTS.map((name) => counts[name] - checked[name])),
  );
  if (left <= 0)
    return emptyState("check", "Every plant is checked", "There is nothing left to review.");
  const text = `Too small to tell from a close-up, and so unchecked: ${plural(left, "plant")}. In a photo, N goes to each.`;
  return emptyState("check", "Nothing left to review", text);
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
