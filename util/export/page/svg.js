// Zoom and search for the SVG flame graph. Its data also has the frames too light to be drawn.
import { Pattern } from "./pattern.js";
import { labelWithin, percentOf, percentText } from "./text.js";

const byId = id => document.getElementById(id);
const { functions, nodes, layout, search, match } = JSON.parse(byId("profile").textContent);
const ROUNDING = 0.002;

const frames = [...document.querySelectorAll("#frames g")].map(element => {
  const [title, rect, label] = element.children, node = Number(element.dataset.node);
  return {
    element, rect, label, tooltip: title.textContent, depth: nodes.depth[node],
    function: nodes.function[node], fill: rect.dataset.fill ?? rect.getAttribute("fill"),
    x: Number(rect.getAttribute("x")), width: Number(rect.getAttribute("width")),
  };
});
const [root] = frames;
let searched = search;

function place(frame, x, width) {
  const room = Math.floor((width - 2 * layout.padding) / layout.characterWidth);
  frame.rect.setAttribute("x", x);
  frame.rect.setAttribute("width", width);
  frame.label.setAttribute("x", x + layout.padding);
  frame.label.textContent = room < 3 ? "" : labelWithin(functions[frame.function], room);
}

function covers(outer, inner) {
  return outer.x <= inner.x + ROUNDING && inner.x + inner.width <= outer.x + outer.width + ROUNDING;
}

function zoom(focus) {
  const scale = root.width / focus.width;
  for (const frame of frames) {
    const isCaller = frame.depth < focus.depth && covers(frame, focus);
    const isInside = frame.depth >= focus.depth && covers(focus, frame);
    frame.element.classList.toggle("caller", isCaller);
    frame.element.classList.toggle("hidden", !isCaller && !isInside);
    if (isCaller) place(frame, root.x, root.width);
    if (isInside) place(frame, root.x + (frame.x - focus.x) * scale, frame.width * scale);
  }
  byId("reset").textContent = focus === root ? "" : "Zoom out";
}

// Nodes come depth first, so those under a match follow it.
function shareOf(matches) {
  let matchDepth = Infinity, matched = 0, whole = 0;
  nodes.depth.forEach((depth, node) => {
    if (depth <= matchDepth) matchDepth = matches[nodes.function[node]] ? depth : Infinity;
    if (matchDepth < Infinity) matched += nodes.self[node];
    whole += nodes.self[node];
  });
  return percentOf(matched, whole);
}

function highlight(text) {
  const pattern = new Pattern(searched = text.trim());
  const matches = functions.map((each, id) => id && searched && pattern.matchesFunction(each));
  for (const { rect, function: id, fill } of frames)
    rect.setAttribute("fill", matches[id] ? match : fill);
  byId("search").textContent =
    searched ? `${searched}: ${percentText(shareOf(matches))}` : "Search";
}

function ask() {
  highlight(prompt("Search functions, binaries and files by pattern:", searched) ?? searched);
}

for (const frame of frames) {
  frame.element.onclick = () => zoom(frame);
  frame.element.onmouseenter = () => byId("detail").textContent = frame.tooltip;
}
byId("paper").onclick = byId("reset").onclick = () => zoom(root);
byId("search").onclick = ask;
addEventListener("keydown", ({ key }) => {
  if (key === "/") ask();
  if (key === "Escape") zoom(root);
});
highlight(search);
