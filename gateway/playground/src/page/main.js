import { fetchCatalog } from "./api.js";
import { find } from "./dom.js";
import { note, showNotes } from "./notes.js";
import { Player } from "./player.js";
import { Setup } from "./setup.js";
import { Source } from "./source.js";
import { switchedOn } from "./specs.js";
import * as storage from "./storage.js";

/** @type {{ channel: string, changes: import("./api.js").Changes }[]} */
const FIRST_SETUPS = [
  { channel: "telegram", changes: { streamMode: "partial" } },
  {
    channel: "discord",
    changes: {
      blockStreaming: true,
      "blockStreamingChunk.minChars": 200,
      "blockStreamingChunk.maxChars": 500,
      blockStreamingCoalesce: "off",
      "humanDelay.mode": "natural",
    },
  },
];
const NOT_STORED = "The browser would not store your work, so a reload will lose it. It may be too large.";

/** @param {import("./api.js").Catalog} catalog */
function start(catalog) {
  const save = () => {
    // Until a setup has run, it does not know what of its config may be stored.
    if (!setups.every((setup) => setup.hasRun)) return;
    const isStored = storage.save({ source: source.state, setups: setups.map((setup) => setup.storable) });
    showNotes(find(document, "#storage-notes", HTMLElement), isStored ? [] : [note([NOT_STORED])]);
  };
  const run = (/** @type {number | undefined} */ question = undefined) => setups.forEach((it) => it.run(question));
  const load = (/** @type {any} */ state) => {
    source.load(state?.source);
    setups.forEach((setup, index) => setup.load(FIRST_SETUPS[index], state?.setups?.[index]));
    run();
  };

  const player = new Player((time, length) => setups.forEach((setup) => setup.show(time, length)));
  /** @type {Source} */
  const source = new Source(catalog, {
    save,
    run,
    turnOn: (keys) => setups.forEach((setup) => setup.change(switchedOn(keys.filter((key) => setup.isOff(key))))),
  });
  const setups = ["A", "B"].map(
    (letter) =>
      new Setup(letter, catalog, {
        model: () => source.model,
        save,
        ran: ({ betterFormat }) => source.advise(betterFormat, (key) => setups.some((setup) => setup.isOff(key))),
        recorded: (from) => player.restart(Math.max(...setups.map((setup) => setup.length)), from),
        seek: (time) => player.seek(time),
        answer: (question, choice) => source.answer(question, choice),
      }),
  );
  find(document, "#setups", HTMLElement).append(...setups.map((setup) => setup.root));

  const undoPlace = find(document, "#reset-notes", HTMLElement);
  find(document, "#reset", HTMLButtonElement).addEventListener("click", () => {
    const before = { source: source.state, setups: setups.map((setup) => setup.state) };
    const undo = () => {
      undoPlace.replaceChildren();
      load(before);
    };
    undoPlace.replaceChildren(note(["The page is as it was at first."], { "Bring my work back": undo }));
    load(null);
  });
  // New work would be lost to the undo, so it ends the offer.
  document.addEventListener("input", ({ target }) => {
    if (target instanceof Element && target.closest("main")) undoPlace.replaceChildren();
  });
  load(storage.load());
}

fetchCatalog().then(start, (/** @type {Error} */ error) => {
  find(document, "#failure", HTMLElement).textContent = error.message;
});
