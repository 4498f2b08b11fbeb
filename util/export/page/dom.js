// Small tools for building the page. Names reach it only as text nodes and attribute values.

export const $ = selector => document.querySelector(selector);

// `kind` is a tag with its classes, as in "td.number.faint". Children that are null are skipped.
export function make(kind, ...children) {
  const [tag, ...classes] = kind.split("."), element = document.createElement(tag);
  element.className = classes.filter(Boolean).join(" ");
  element.append(...children.filter(child => child !== null));
  return element;
}

export const isDark = () => document.documentElement.classList.contains("dark");

// Of a pair of colours in the data, the one for the theme.
export const themed = ([light, dark]) => isDark() ? dark : light;

export function swatch(colours) {
  const element = make("i.swatch");
  element.style.background = themed(colours);
  return element;
}

// Says what the colours mean. Each of `keys` has a name and its colours.
export function showLegend(keys) {
  $("#legend").replaceChildren(...keys.map(key => make("span", swatch(key.colours), key.name)));
}

export const styleValue = name => getComputedStyle(document.body).getPropertyValue(name);

// Clears a canvas to a size in CSS pixels, and returns its context.
export function freshPen(canvas, width, height) {
  const pen = canvas.getContext("2d");
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  canvas.style.width = `${width}px`;
  canvas.style.height = `${height}px`;
  pen.scale(devicePixelRatio, devicePixelRatio);
  return pen;
}

// Lets `keys` handle the keys that they name, and leaves the browser's own shortcuts alone.
export function onKeys(element, keys) {
  element.addEventListener("keydown", event => {
    if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(keys, event.key)) return;
    if (keys[event.key](event) === false) return;
    event.preventDefault();
    event.stopPropagation();
  });
}

// Shows `lines` beside a point of the window, or with none hides the tooltip.
export function showTooltip(lines, { clientX, clientY } = {}) {
  const tooltip = $("#tooltip");
  tooltip.hidden = !lines;
  if (!lines) return;
  tooltip.replaceChildren(...lines.filter(Boolean).map(line => make("div", line)));
  tooltip.style.left = "0";
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  tooltip.style.left = `${Math.max(4, Math.min(clientX + 12, innerWidth - width - 20))}px`;
  const fitsBelow = clientY + height + 24 < innerHeight;
  tooltip.style.top = `${fitsBelow ? clientY + 18 : clientY - height - 12}px`;
}
