"use strict";
// Zoom and search for the SVG flame graph. Labels follow the rules of svg.c.
const PADDING = 4, CHARACTER_WIDTH = 6.7, ROUNDING = 0.002;

const frames = [...document.querySelectorAll("#frames g")].map(element => {
  const [title, rect, label] = element.children;
  const number = name => Number(rect.getAttribute(name));
  return {
    element, rect, label, tooltip: title.textContent,
    name: [...title.textContent].slice(0, element.dataset.length).join(""),
    x: number("x"), y: number("y"), width: number("width"),
  };
});
const root = frames[0];
const search = document.getElementById("search");

function place(frame, x, width) {
  const room = Math.floor((width - 2 * PADDING) / CHARACTER_WIDTH);
  frame.rect.setAttribute("x", x);
  frame.rect.setAttribute("width", width);
  frame.label.setAttribute("x", x + PADDING);
  frame.label.textContent = room < 3 ? "" : label(frame.name, room);
}

function covers(outer, inner) {
  return outer.x <= inner.x + ROUNDING && inner.x + inner.width <= outer.x + outer.width + ROUNDING;
}

function zoom(focus) {
  const scale = root.width / focus.width;
  for (const frame of frames) {
    const caller = frame.y > focus.y && covers(frame, focus);
    const inside = frame.y <= focus.y && covers(focus, frame);
    frame.element.classList.toggle("caller", caller);
    frame.element.classList.toggle("hidden", !caller && !inside);
    if (caller) place(frame, root.x, root.width);
    if (inside) place(frame, root.x + (frame.x - focus.x) * scale, frame.width * scale);
  }
}

// Frames come depth first, so a match inside another follows it.
function highlight(text) {
  let outermost = null, width = 0;
  for (const frame of frames) {
    const matches = text !== "" && frame.name.toLowerCase().includes(text.toLowerCase());
    frame.element.classList.toggle("match", matches);
    if (matches && !(outermost && covers(outermost, frame))) {
      outermost = frame;
      width += frame.width;
    }
  }
  search.textContent = text ? `${text}: ${(100 * width / root.width).toFixed(1)}%` : "Search";
}

for (const frame of frames) {
  frame.element.onclick = () => zoom(frame);
  frame.element.onmouseenter = () => document.getElementById("detail").textContent = frame.tooltip;
}
document.getElementById("paper").onclick = () => zoom(root);
search.onclick = () => highlight(prompt("Highlight the functions whose names contain:") ?? "");
search.textContent = "Search";
