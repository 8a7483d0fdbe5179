// Keeps the page's state in the browser. Each tab has its own, and a new tab starts from the latest of any.

const KEY = "tutur-playground-1";

/** A browser that forbids storage throws at the mere mention of it. */
const STORES = [() => sessionStorage, () => localStorage];

/**
 * What was stored, which may be anything.
 * @returns {any}
 */
export function load() {
  for (const store of STORES) {
    try {
      const text = store().getItem(KEY);
      if (text !== null) return JSON.parse(text);
    } catch {
      continue;
    }
  }
  return null;
}

/**
 * Tells whether the browser took it.
 * @param {unknown} state
 */
export function save(state) {
  const text = JSON.stringify(state);
  const taken = STORES.map((store) => {
    try {
      store().setItem(KEY, text);
      return true;
    } catch {
      return false;
    }
  });
  return taken.includes(true);
}

/**
 * The defaults, with each field of `stored` that has its default's type. A default of null stands for a string.
 * @template {Record<string, unknown>} State
 * @param {State} defaults
 * @param {any} stored
 * @returns {State}
 */
export function restored(defaults, stored) {
  const type = (/** @type {unknown} */ value) => Object.prototype.toString.call(value);
  const fitting = Object.keys(defaults).filter((key) => type(stored?.[key]) === type(defaults[key] ?? ""));
  return { ...defaults, ...Object.fromEntries(fitting.map((key) => [key, stored[key]])) };
}
