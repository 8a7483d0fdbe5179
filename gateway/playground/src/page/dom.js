// The only ways in which the page makes elements. Strings always become text nodes.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/**
 * @param {string} label
 * @param {() => void} onclick
 */
export const button = (label, onclick) => Object.assign(element("button", "", label), { type: "button", onclick });

/**
 * @template {Element} Kind
 * @param {ParentNode} parent
 * @param {string} selector
 * @param {new () => Kind} kind
 */
export function find(parent, selector, kind) {
  const found = parent.querySelector(selector);
  if (!(found instanceof kind)) throw new Error(`the page has no ${selector}`);
  return found;
}

/**
 * Makes the buttons of a tab list show the panels, in order.
 * @param {HTMLElement} parent
 * @param {string} name Sets these ids apart from those of other tabs.
 */
export function connectTabs(parent, name) {
  const tabs = [...find(parent, "[role=tablist]", HTMLElement).querySelectorAll("button")];
  const panels = [...parent.querySelectorAll("[role=tabpanel]")];
  const select = (/** @type {number} */ chosen) =>
    tabs.forEach((tab, index) => {
      tab.ariaSelected = String(index === chosen);
      tab.tabIndex = index === chosen ? 0 : -1;
      panels[index].toggleAttribute("hidden", index !== chosen);
    });
  tabs.forEach((tab, index) => {
    tab.id = `${name}-tab-${index}`;
    panels[index].setAttribute("aria-labelledby", tab.id);
    tab.addEventListener("click", () => select(index));
    tab.addEventListener("keydown", (event) => {
      const step = { ArrowRight: 1, ArrowLeft: tabs.length - 1 }[event.key];
      if (!step) return;
      const next = (index + step) % tabs.length;
      select(next);
      tabs[next].focus();
    });
  });
  select(0);
}

/**
 * Calls `action` once typing has paused, or the field is left.
 * @param {HTMLElement} field
 * @param {() => void} action
 */
export function afterTyping(field, action) {
  let timer = 0;
  const act = () => {
    clearTimeout(timer);
    timer = 0;
    action();
  };
  field.addEventListener("input", () => {
    clearTimeout(timer);
    timer = window.setTimeout(act, 350);
  });
  field.addEventListener("change", () => timer && act());
}

/** @param {number} milliseconds */
export const seconds = (milliseconds) => `${(milliseconds / 1000).toFixed(1)} s`;
