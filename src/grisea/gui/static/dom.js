// Building elements. Strings only ever become text nodes, so no name is taken for markup.

export const $ = (selector) => document.querySelector(selector);

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** As in h("button.quiet", {onclick}, "Close"). Children that are false or null are left out. */
export function h(name, properties, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  element.append(...present(children));
  return Object.assign(element, properties);
}

/** Replace the content of an element. A control with an id keeps the focus. */
export function fill(element, ...children) {
  const focused = element.contains(document.activeElement) && document.activeElement.id;
  element.replaceChildren(...present(children));
  if (focused) document.getElementById(focused)?.focus();
}

export function swatch(color) {
  const element = h("i.swatch");
  element.style.backgroundColor = color;
  return element;
}

export const toggle = (pressed, properties, ...children) =>
  h("button", { ariaPressed: String(Boolean(pressed)), ...properties }, children);

/** `choices` are pairs of a value and its title. */
export const segments = (choices, current, choose) =>
  h("div.segments", {}, choices.map(([value, title]) =>
    toggle(value === current, { onclick: () => choose(value) }, title)));

export const select = (choices, current, choose, properties) =>
  h("select", { onchange: (event) => choose(event.target.value), ...properties },
    choices.map(([value, title]) => h("option", { value, selected: value === current }, title)));

const unfolded = new Set();

/** A part that can be folded away, and stays as it was left when it is built again. */
export const folded = (title, ...children) =>
  h("details", { open: unfolded.has(title), ontoggle: ({ target }) => unfolded[target.open ? "add" : "delete"](title) },
    h("summary", {}, title), children);

/** A line in a list, with controls after it. */
export const item = (current, onclick, title, detail, ...controls) =>
  h(`div.item.${current ? "current" : ""}`, {},
    h("button.name.clip", { onclick, title: [title, detail].filter(Boolean).join("\n") },
      h("span.clip", {}, title), detail && h("small.clip", {}, detail)),
    controls);

/** Clear a canvas and size it to the screen. Its pen works in CSS pixels. */
export function penOf(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px system-ui, sans-serif";
  return { pen, width, height };
}

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const brief = (value) => String(Number(value.toPrecision(4)));
