// All that the user has chosen. It is kept in the address, so that a link, a reload and Back all
// give the same view. Things go by name there, and so outlast a new export to the same file.

const DEFAULTS = Object.freeze({
  event: "",
  lane: [], // the ids of the chosen lanes
  time: "", // "FROM,TO" in seconds
  where: [], // "ATTRIBUTE=VALUE"
  step: [], // "KIND:NAME"; see STEPS in tree.js
  own: false,
  group: "", // "process", "thread" or an attribute
  invert: false,
  startUp: false, // whether the start-up frames show
  zoom: [], // the path to the box that fills the flame graph
  zoomInverted: [],
  function: "",
  search: "",
  sort: "", // a column's key, with "-" before it for the reverse
  pane: "",
});

export function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  return Object.fromEntries(Object.entries(DEFAULTS).map(([key, usual]) => {
    if (Array.isArray(usual)) return [key, given.getAll(key)];
    return [key, usual === false ? given.has(key) : given.get(key) ?? usual];
  }));
}

// A change that is `minor`, such as one more letter of a search, is no stop for Back.
export function writeAddress(state, minor) {
  const fields = new URLSearchParams();
  for (const key of Object.keys(DEFAULTS))
    for (const value of [state[key]].flat().filter(Boolean)) fields.append(key, value);
  if (fields.toString() !== location.hash.slice(1))
    history[minor ? "replaceState" : "pushState"](null, "", `#${fields}`);
}

// "a:b:c" at ":" gives "a" and "b:c".
export function splitOnce(text, separator) {
  const [head, ...rest] = text.split(separator);
  return [head, rest.join(separator)];
}
