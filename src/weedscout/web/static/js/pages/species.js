// Naming the weeds by species, a group of look-alikes at a time.

import { api, latestOnly, query } from "../api.js";
import { swatch, WEEDS } from "../classes.js";
import { fill, h, isTyping, keyed, number, sum } from "../dom.js";
import { GroupCard } from "../group-card.js";
import { icon } from "../icons.js";
import { reviewTabs } from "../review-tabs.js";
import { loadSpecies } from "../species-field.js";
import { countedPhotos, onChange, project, refresh, waitingPhotos } from "../state.js";
import {
  actionButton,
  complain,
  downloadButton,
  emptyState,
  heading,
  progressBar,
} from "../widgets.js";

// These outlast a visit to another page.
let cards = null;
let notes = [];
let cardsFor;

export function speciesPage(main, signal) {
  const [body, counts] = [h("div.groups"), h("aside.card.species-counts")];
  const showCounts = keyed(counts);
  const pictures = () => String(countedPhotos().map((photo) => photo.id));
  const history = [];
  let working = null;

  const text =
    "Each group holds plants that look alike. Take out any that do not belong, and name the rest, or type “crop”. Their look-alikes in the whole field get the name too, and may change their class with it.";
  counts.ariaLabel = "Counts by species";
  const top = [heading("Review", text), reviewTabs("species")];
  fill(main, h("div.page", {}, top, h("div.naming", {}, body, counts)));

  async function load(species) {
    if (working) return;
    fill(body, (working = h("div.card.padded", { role: "status" })));
    showProgress();
    const polling = setInterval(refresh, 500);
    try {
      const answer = await api("GET", `species/groups${query({ species })}`);
      await refresh(); // so that each of their photos is known
      [notes, cardsFor, history.length] = [answer.notes, pictures(), 0];
      cards = answer.groups.map(
        (plants, index) => new GroupCard(plants, species ?? `Group ${index + 1}`, species),
      );
      show();
    } catch (error) {
      const again = actionButton("button.button", () => load(species), "Try again");
      fill(body, emptyState("warning", "The weeds could not be grouped", error.message, again));
    }
    clearInterval(polling);
    working = null;
  }

  function showProgress() {
    const { stage = "Choosing weeds", done, total } = project.working[0] ?? {};
    if (working) fill(working, progressBar(stage, done, total));
  }

  function show() {
    const more = actionButton("button.button", load, cards.length ? "More groups" : "Look again");
    const why = waitingPhotos().length
      ? "The photos are still being looked at."
      : "A weed must be at least 40 pixels long to show its species.";
    if (!cards.length) return fill(body, emptyState("check", "No weeds left to name", why, more));
    for (const card of cards) card.changed = changed;
    fill(
      body,
      notes.map((note) => h("p.hint.small", {}, note.replace(/^./, (s) => s.toUpperCase()))),
      h(
        "ul.groups",
        { "aria-label": "Groups" },
        cards.map((card) => card.element),
      ),
      h("div.actions.footer", {}, more),
    );
    if (!signal.aborted) cards.find((card) => !card.named)?.focus();
  }

  function changed(card, { undone = false } = {}) {
    if (card.named) history.push(card);
    const next = undone ? card : cards.slice(cards.indexOf(card) + 1).find((each) => !each.named);
    (next ?? body.querySelector(".footer button")).focus();
    refresh();
  }

  /** In an empty field too, as that is where naming a group leaves the cursor. */
  function onKey(event) {
    const isControl = event.ctrlKey || event.metaKey;
    if (event.key.toLowerCase() !== "z" || event.shiftKey || event.altKey) return;
    if (isTyping(event) && (!isControl || event.target.value !== suggestion(event.target))) return;
    event.preventDefault();
    while (history.length && !history.at(-1).named) history.pop();
    history.pop()?.undo().catch(complain);
  }
  const suggestion = (input) => cards?.find((card) => card.field.input === input)?.species;

  const count = latestOnly(async () => {
    const isCounting = waitingPhotos().length > 0;
    const species = await loadSpecies().catch(() => null); // the next change asks again
    if (!species || signal.aborted) return;
    if (species.length && !cards && !working && body.querySelector(".start")) load();
    counts.ariaBusy = isCounting ? "true" : null;
    const weeds = total(WEEDS);
    showCounts([species, weeds], () => countsOf(species, weeds, load));
  });

  function start() {
    const what =
      "This takes about 20 seconds. The first time, it downloads the network that tells species apart (88 MB, from Hugging Face). Your photos are sent nowhere.";
    const button = actionButton("button.button.primary.start", load, "Group the weeds");
    fill(body, h("div.card", {}, emptyState("teach", "Which weeds are these?", what, button)));
  }

  addEventListener("keydown", onKey, { signal });
  onChange(() => (showProgress(), count()), signal);
  if (cards && cardsFor === pictures()) show();
  else ((cards = null), start());
  count();
}

const total = (classes) =>
  sum(countedPhotos().flatMap(({ counts }) => classes.map((name) => counts?.[name] ?? 0)));

function countsOf(species, weeds, open) {
  const named = sum(species.filter((each) => WEEDS.includes(each.class)).map((e) => e.plants));
  const most = Math.max(1, ...species.map((each) => each.plants));
  const row = (each) =>
    h(
      "li",
      { "data-class": each.class },
      h(
        "button",
        { title: `${number(each.named)} named by you. Show them.`, onclick: () => open(each.name) },
        h("span.class-label", {}, swatch(each.class), h("span", {}, each.name)),
        h("b", {}, number(each.plants)),
        h("span.bar", { style: `width: ${(100 * each.plants) / most}%` }),
      ),
    );
  return [
    h("h2", {}, "Species", h("span.spinner", { title: "Counting" })),
    species.length
      ? h("ul", {}, species.map(row))
      : h("p.muted.small", {}, "Name a group, and its count shows here."),
    h("p.rest.muted", {}, "Weeds without a name", h("b", {}, number(Math.max(0, weeds - named)))),
    species.length > 0 && [
      h(
        "p.muted.small",
        {},
        "Small weeds and doubtful ones get no name, so these counts are low. Pick a species to check it.",
      ),
      h("a.button.primary", { href: "#/map" }, icon("map"), "See the spray map"),
      downloadButton("button.button", "Species model", "species.onnx"),
    ],
  ];
}
