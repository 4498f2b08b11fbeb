// The heading, the controls, and the list of what narrows the view.
import { changeLine, samplesText } from "./describe.js";
import { $, make, showLegend } from "./dom.js";
import { amountText, countText, joined, labelWithin, percentOf, percentText, timeText } from "./text.js";

const COLLAPSE = "collapse-recursion", LONGEST_CHIP = 40;
const DATE_STYLE = { dateStyle: "medium", timeStyle: "short" };
const UNZOOMED = { zoom: [], zoomInverted: [] };

const without = (list, unwanted) => list.filter(each => each !== unwanted);

// The buttons that turn something on and off, by id.
const SWITCHES = {
  "invert": { isOn: state => state.invert, turn: on => ({ invert: on }) },
  "own": { isOn: state => state.own, turn: on => ({ own: on, ...UNZOOMED }) },
  "start-up": { isOn: state => state.startUp, turn: on => ({ startUp: on, ...UNZOOMED }) },
  "recursion": {
    isOn: state => state.step.includes(COLLAPSE),
    turn: (on, { step }) =>
      ({ step: on ? [...step, COLLAPSE] : without(step, COLLAPSE), ...UNZOOMED }),
  },
};

function showMenu(menu, values, chosen, textOf) {
  if ([...menu.options].map(({ value }) => value).join() !== values.join() || !menu.length)
    menu.replaceChildren(...values.map(value => new Option(textOf(value), value)));
  menu.selectedIndex = Math.max(values.indexOf(chosen), 0);
  menu.hidden = values.length < 2;
}

export class Toolbar {
  constructor(model, choose) {
    Object.assign(this, { model, choose });
    this.#showRecording();
    for (const [id, { isOn, turn }] of Object.entries(SWITCHES))
      $(`#${id}`).onclick = () => choose(turn(!isOn(model.state), model.state));
    $("#start-up").hidden = !model.functions.some(({ startUp }) => startUp);
    $("#own").hidden = !model.functions.some(({ own }) => own);
    $("#event").onchange = ({ target }) => choose({ event: target.value });
    $("#group").onchange = ({ target }) => choose({ group: target.value, ...UNZOOMED });
    $("#search").oninput = ({ target }) => choose({ search: target.value, function: "" },
      { minor: Boolean(model.state.search) });
  }

  #showRecording() {
    const { recording, baseline } = this.model.data;
    const factsOf = ({ paths, startTime, duration, host, cpu }) => joined(
      ...baseline ? [paths.join(", ")] : [], duration && timeText(duration),
      startTime && new Date(startTime).toLocaleString([], DATE_STYLE),
      host, !baseline && cpu);
    const lines = baseline ? [`Before: ${factsOf(baseline)}`, `After: ${factsOf(recording)}`]
      : [factsOf(recording)];
    $("#title").textContent = document.title;
    $("#facts").append(...lines.map(line => Object.assign(make("div", line), { title: line })));
  }

  #showGaps({ gaps }) {
    if (!this.model.hasChanged("gaps", [gaps])) return;
    const more = gaps.length > 1 ? ` (and ${gaps.length - 1} more)` : "";
    $("#gaps").replaceChildren(...gaps.map((gap, index) =>
      index ? make("div", gap) : make("summary", gap, more)));
  }

  show(flame, table) {
    const { model } = this, { state } = model;
    this.#showGaps(model.event);
    for (const [id, { isOn }] of Object.entries(SWITCHES)) $(`#${id}`).ariaPressed = isOn(state);
    showMenu($("#event"), model.data.events.map(({ name }) => name), model.event.name, String);
    showMenu($("#group"), ["", ...model.groupings], state.group,
      name => name ? `By ${name}` : "No grouping");
    if ($("#search").value !== state.search) $("#search").value = state.search;
    this.#showTotal();
    this.#showMatches(table);
    this.#showChips(flame);
    if (model.compares) this.#showLegend();
  }

  #showTotal() {
    const { model } = this, { event, weights: { whole } } = model;
    const amount = make("b", amountText(whole.amount, event.unit));
    const meaning = ` ${event.unit === "count" ? "" : "of "}${event.meaning}`;
    if (model.compares) {
      $("#total").replaceChildren(make("b", amountText(whole.before.amount, event.unit)), " → ",
        amount, `${meaning}${model.data.isPerSecond ? " a second" : ""} · `,
        changeLine(model, whole));
      return;
    }
    const share = percentOf(whole.amount, event.amount);
    $("#total").replaceChildren(amount, joined(meaning, samplesText(model, whole),
      share < 99.995 && `${percentText(share)} of the recording`));
  }

  #showLegend() {
    const { grew, shrank, noise } = this.model.data.colours;
    showLegend([{ name: "grew", colours: grew.at(-2) }, { name: "shrank", colours: shrank.at(-2) },
                { name: "within noise", colours: noise }]);
  }

  #showMatches({ rows, cursor }) {
    const { matched, matches, weights, state } = this.model;
    $("#found").hidden = !matched;
    if (!matched) return;
    const place = state.function && cursor >= 0 ? `${cursor + 1} of ` : "";
    $("#matched").value = joined(percentText(percentOf(matched.amount, weights.whole.amount)),
      place + countText(rows.length, "function"), matches.lanes.includes(true) && "threads");
    $("#previous").disabled = $("#next").disabled = !rows.length;
  }

  // Each is the text of a chip, and the choice that undoes it. Escape undoes the last.
  narrowings(flame) {
    const { state, range, lanes, steps, data: { time } } = this.model;
    const short = name => labelWithin(this.model.functionByKey(name) ?? { name }, LONGEST_CHIP);
    return [
      ...lanes.map(({ id, name, number }) =>
        [`${name} (${number})`, { lane: without(state.lane, id) }]),
      range && [range.map(edge => timeText(edge * time.columnLength)).join(" to "), { time: "" }],
      ...state.where.map(text => [text, { where: without(state.where, text) }]),
      ...steps.filter(({ title }) => title).map(({ title, name, text }) =>
        [`${title} ${short(name)}`, { step: without(state.step, text), ...UNZOOMED }]),
      flame.isZoomed && [`Zoom ${short(flame.zoomed.frame.key)}`, { [flame.zoomField]: [] }],
    ].filter(Boolean);
  }

  #showChips(flame) {
    const hadFocus = $("#chips").contains(document.activeElement);
    $("#chips").replaceChildren(...this.narrowings(flame).map(([text, undoing]) => Object.assign(
      make("button.chip", text), { title: "Remove", onclick: () => this.choose(undoing) })));
    if (hadFocus) ($("#chips").lastChild ?? flame.pane).focus();
  }
}
