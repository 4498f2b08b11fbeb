
// The controls, the function table and the source. Names reach the page only as text nodes.
const data = JSON.parse(document.getElementById("profile").textContent);
const $ = selector => document.querySelector(selector);
const PAGE_OF_ROWS = 60, LONGEST_TOOLTIP = 400;
const state = { inverted: false, sortKey: "self", descending: true, shownRows: PAGE_OF_ROWS };

function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

const percentText = percent => `${percent.toFixed(2)}%`;
const pointsText = points => `${points >= 0 ? "+" : "−"}${Math.abs(points).toFixed(2)}`;

function timeText(nanoseconds) {
  const [size, unit] = [[1e9, "s"], [1e6, "ms"]].find(([size]) => nanoseconds >= size) ?? [1e3, "µs"];
  return `${(nanoseconds / size).toFixed(2)} ${unit}`;
}

function sumText({ samples, value }) {
  const amount = state.profile.event.isTime ? timeText(value) : `${value.toLocaleString()} events`;
  return `${samples.toLocaleString()} sample${samples === 1 ? "" : "s"} · ${amount}`;
}

function showTooltip(box, { clientX, clientY }) {
  const tooltip = $("#tooltip"), { profile } = state;
  tooltip.hidden = !box;
  flame.canvas.style.cursor = box ? "pointer" : "";
  if (!box) return;

  const { points, significant } = profile.change(box.sum);
  tooltip.replaceChildren(
    make("b", "", label(box.frame.name, LONGEST_TOOLTIP)),
    make("div", "", box.frame.kind === "inlined" ? "inlined in " : "", box.frame.dso),
    make("div", "", `${percentText(profile.percent(box.sum))} · ${sumText(box.sum)}`));
  if (profile.event.baseline)
    tooltip.append(`${pointsText(points)} points${significant ? "" : ", within noise"}`);
  tooltip.style.left = "0";
  tooltip.style.left = `${Math.min(clientX + 12, innerWidth - tooltip.offsetWidth - 8)}px`;
  tooltip.style.top = `${clientY + 18}px`;
}

function zoom(box) {
  flame.zoom(box);
  $("#reset").disabled = !box.parent;
}

const flame = new FlameView($("#flame"), {
  onHover: showTooltip,
  onClick(box) {
    zoom(box);
    if (box.parent) select(box.frame);
  },
});

function sourceRows(lines) {
  const hottest = Math.max(...lines.map(line => line[2]));
  let expected = null;
  return lines.flatMap(([file, number, percent, text]) => {
    const row = make("tr", percent === hottest ? "hottest" : "",
      make("td", "number", percent ? percentText(percent) : ""),
      make("td", "number faint", number), make("td", "", text ?? ""));
    const heading = file ?? (number === expected || text === null ? null : "⋯");
    row.style.setProperty("--strength", percent && 0.06 + 0.34 * percent / hottest);
    expected = number + 1;
    if (heading === null) return [row];
    return [make("tr", "file", Object.assign(make("td", "", heading), { colSpan: 3 })), row];
  });
}

function showSource(frame) {
  const source = state.profile.event.sources.find(source => source.frame === frame.id);
  const notes = source?.notes ?? [frame.kind === "unknown" ? "This code has no symbol, so no source."
    : "This page holds the source of the hottest functions only."];
  const pane = $("#source");
  pane.replaceChildren(make("h2", "", frame.name), ...notes.map(note => make("p", "", note)),
    make("table", "", ...sourceRows(source?.lines ?? [])));
  pane.scrollTop = notes.length ? 0 : ($(".hottest")?.offsetTop ?? 0) - pane.clientHeight / 3;
}

function select(frame) {
  flame.selected = frame;
  flame.draw();
  showSource(frame);
  showTable();
}

function shareCell(sum) {
  const percent = state.profile.percent(sum), cell = make("td", "number bar", percentText(percent));
  cell.style.setProperty("--share", `${percent}%`);
  return cell;
}

function functionRow({ frame, self, total }) {
  const { points, significant } = state.profile.change(self);
  const verdict = !significant ? "faint" : points > 0 ? "grew" : "shrank";
  const row = make("tr", frame === flame.selected ? "selected" : "",
    shareCell(self), shareCell(total),
    ...state.profile.event.baseline ? [make("td", `number ${verdict}`, pointsText(points))] : [],
    make("td", "number faint", self.samples.toLocaleString()),
    make("td", "name", label(frame.name, state.nameRoom),
      make("small", "", frame.kind === "inlined" ? " (inlined)" : "")),
    make("td", "faint", frame.dso));
  row.title = frame.name;
  row.onclick = () => select(frame);
  return row;
}

const SORT_KEYS = {
  self: row => row.self.value,
  total: row => row.total.value,
  change: row => state.profile.change(row.self).points,
  samples: row => row.self.samples,
  name: row => row.frame.lowerName,
  dso: row => row.frame.dso,
};

function showTable() {
  state.nameRoom = Math.max(20, Math.floor(($("th[data-key=name]").clientWidth - 20) / 7.3));
  const rows = state.functions.filter(row => !flame.matches || flame.matches[row.frame.id]);
  $("tbody").replaceChildren(...rows.slice(0, state.shownRows).map(functionRow));
  $("#more").hidden = rows.length <= state.shownRows;
}

function sortTable() {
  const key = SORT_KEYS[state.sortKey], sign = state.descending ? -1 : 1;
  state.functions.sort((a, b) => key(a) === key(b) ? 0 : key(a) < key(b) ? -sign : sign);
  for (const heading of document.querySelectorAll("th"))
    heading.ariaSort = heading.dataset.key !== state.sortKey ? null
      : state.descending ? "descending" : "ascending";
  showTable();
}

function search() {
  const text = $("#search").value.trim().toLowerCase(), { profile } = state;
  flame.matches = text ? profile.frames.map(frame => frame.lowerName.includes(text)) : null;
  $("#matched").value = text ? `${percentText(profile.percentMatching(flame.matches))} match` : "";
  flame.draw();
  showTable();
}

function showFlame() {
  $("#invert").ariaPressed = state.inverted;
  state.root = Box.root(state.profile, state.inverted);
  zoom(state.root);
  flame.scrollToFork();
}

function showThread() {
  const thread = $("#thread").value;
  state.profile = new Profile(data.events[$("#event").value], thread === "" ? null : Number(thread));
  state.functions = state.profile.functions();
  $("#facts").textContent = [
    `${state.profile.event.name}: ${sumText(state.profile.whole)}`,
    `recorded for ${timeText(data.duration)}`,
    data.startTime && new Date(data.startTime).toLocaleString(), data.host, data.cpu,
  ].filter(Boolean).join("  ·  ");
  showFlame();
  flame.selected = null;
  sortTable();
  search();
  const { sources } = state.profile.event;
  const withSource = new Set(
    sources.filter(({ lines }) => lines.some(line => line[3])).map(({ frame }) => frame));
  const first = state.functions.find(row => withSource.has(row.frame.id)) ?? state.functions[0];
  if (first) showSource(first.frame);
}

function showEvent() {
  const { weights, baseline } = data.events[$("#event").value], values = new Map();
  for (let i = 0; i < weights.length; i += 4)
    values.set(weights[i + 1], (values.get(weights[i + 1]) ?? 0) + weights[i + 3]);
  const tasks = [...values.keys()].sort((a, b) => values.get(b) - values.get(a));
  $("#thread").replaceChildren(new Option(`All threads (${tasks.length})`, ""),
    ...tasks.map(task => new Option(data.tasks[task], task)));
  $("#thread").hidden = Boolean(baseline);
  $('th[data-key="change"]').hidden = !baseline;
  if (baseline) $("#legend").textContent = "Red grew, blue shrank, grey is within sampling noise.";
  showThread();
}

function setTheme(dark) {
  document.documentElement.classList.toggle("dark", dark);
  flame.draw();
}

for (const heading of document.querySelectorAll("th")) {
  heading.onclick = () => {
    const again = heading.dataset.key === state.sortKey;
    state.descending = again ? !state.descending : heading.classList.contains("number");
    state.sortKey = heading.dataset.key;
    sortTable();
  };
}
$("#event").onchange = showEvent;
$("#thread").onchange = showThread;
$("#search").oninput = search;
onresize = showTable;
$("#reset").onclick = () => zoom(state.root);
$("#theme").onclick = () => setTheme(!document.documentElement.classList.contains("dark"));
$("#invert").onclick = () => {
  state.inverted = !state.inverted;
  showFlame();
};
$("#more").onclick = () => {
  state.shownRows += 5 * PAGE_OF_ROWS;
  showTable();
};
document.onkeydown = event => {
  if (event.target === $("#search")) return;
  if (event.key === "Escape") zoom(state.root);
  if (event.key === "/") {
    event.preventDefault();
    $("#search").focus();
  }
};

$("#title").textContent = document.title;
$("#gaps").append(...data.gaps.map((gap, index) => make(index ? "div" : "summary", "", gap)));
$("#event").append(...data.events.map((event, index) => new Option(event.name, index)));
$("#event").hidden = data.events.length === 1;
setTheme(matchMedia("(prefers-color-scheme: dark)").matches);
showEvent();
