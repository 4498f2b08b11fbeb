// The selected function: its callers and callees, its source, and what can be done with it.
import { changeLine, placeText, weightCell } from "./describe.js";
import { $, make } from "./dom.js";
import { amountText, countText, labelWithin, percentOf, percentText } from "./text.js";

const MOST_CALLS = 50, LONGEST_NAME = 120;

export class DetailPane {
  body = $("#detail-body");

  constructor(model, choose) {
    Object.assign(this, { model, choose });
    for (const button of document.querySelectorAll("#detail [data-step]"))
      button.onclick = () => this.addStep(button.dataset.step);
    for (const tab of document.querySelectorAll("#detail [data-pane]"))
      tab.onclick = () => choose({ pane: tab.dataset.pane });
  }

  // Focuses on the selected function or its binary, or folds it.
  addStep(kind) {
    if (!this.subject) return;
    const { name, binary } = this.subject, { state } = this.model;
    const step = `${kind}:${kind.endsWith("-dso") ? binary : name}`;
    if (!state.step.includes(step))
      this.choose({ step: [...state.step, step], zoom: [], zoomInverted: [] });
  }

  show(subject) {
    const { model } = this, hasText = subject?.source?.lines.some(({ text }) => text !== null);
    const pane = model.state.pane || (hasText && !model.compares ? "source" : "calls");
    if (!model.hasChanged("detail", [subject, model.weights, pane])) return;
    this.subject = subject;
    $("#detail header").hidden = !subject;
    if (!subject) {
      this.body.replaceChildren(make("p.note", "No function is left to show."));
      return;
    }

    Object.assign($("#detail h2"),
      { textContent: labelWithin(subject, LONGEST_NAME), title: subject.name });
    Object.assign($("#place"), { textContent: placeText(subject), title: subject.file ?? "" });
    for (const tab of document.querySelectorAll("#detail [data-pane]"))
      tab.ariaPressed = tab.dataset.pane === pane;

    // A caller that was chosen by keyboard is about to vanish, and the focus must not go with it.
    const hadFocus = this.body.contains(document.activeElement);
    if (pane === "source") this.body.replaceChildren(...this.#source(subject));
    else this.body.replaceChildren(this.#calls(subject));
    if (hadFocus) this.body.focus();

    const { offsetTop = 0, offsetHeight = 0 } = $("#detail .hottest") ?? {};
    const { clientHeight } = this.body, isInView = offsetTop + offsetHeight <= clientHeight;
    this.body.scrollTo(0, isInView ? 0 : offsetTop - clientHeight / 2);
  }

  #callList(heading, calls, whenNone) {
    const rows = calls.slice(0, MOST_CALLS).map(({ function: each, sum }) => Object.assign(
      make("button.row", weightCell(this.model, sum), make("div.name", labelWithin(each, 60))), {
        title: each.name, onclick: () => this.choose({ function: each.key, pane: "calls" }),
      }));
    const note = !calls.length ? whenNone
      : calls.length > MOST_CALLS && `and ${countText(calls.length - MOST_CALLS, "lighter one")}`;
    return make(`div.${heading.toLowerCase()}`,
      make("h3", heading), ...rows, note ? make("p.note", note) : null);
  }

  #calls(subject) {
    const { callers, callees } = this.model.callsOf(subject), { hasStacks } = this.model.event;
    if (!hasStacks && !callers.length && !callees.length)
      return make("p.note", "These samples have no stacks. Record with -g to see who calls whom.");
    return make("div.calls", this.#callList("Callers", callers, "It is the outermost frame."),
      this.#callList("Callees", callees, "No sample is in anything that it calls."));
  }

  #source(subject) {
    const { model } = this, { source } = subject;
    if (!source)
      return [make("p.note", !model.data.hasSource ? "This page was exported without source."
        : "This page holds the source of the hottest functions only; profiler annotate has all.")];

    const { selves, totals } = model.linesOf(subject);
    const row = model.rows.find(each => each.function === subject);
    const notes = source.notes.map(note => make("p.note", note));
    if (!source.lines.length) return notes;
    return [...notes, this.#sourceTable(source.lines, selves, totals), this.#sourceKey(row)];
  }

  #sourceKey(row) {
    const { model } = this;
    return make("p.note",
      `Shares are of all ${amountText(model.weights.whole.amount, model.event.unit)} now shown. `,
      "Self is spent on the line itself, and Total includes what it calls or inlines. ",
      ...model.compares ? ["They are those of the new recording, where the function's total is ",
                           changeLine(model, row.total), "."] : []);
  }

  #sourceTable(lines, selves, totals) {
    const whole = this.model.weights.whole.amount;
    const shares = sums => lines.map((_, i) => percentOf(sums.at(i + 1).amount, whole));
    const self = shares(selves), total = shares(totals), most = Math.max(...total);
    const cell = share => make("td.number", share ? percentText(share) : "");
    const rows = lines.flatMap(({ file, number, text }, i) => {
      const row = make(`tr.${most && total[i] === most ? "hottest" : ""}`, cell(self[i]),
        cell(total[i]), make("td.number.faint", number), make("td", text ?? ""));
      const above = lines[i - 1];
      const gap = file ?? (number === above.number + 1 || text === null ? null : "⋯");
      row.style.setProperty("--strength", total[i] && 0.06 + 0.3 * total[i] / most);
      if (gap === null || i === 0) return [row];
      return [make("tr.gap", Object.assign(make("td"), { colSpan: 3 }), make("td", gap)), row];
    });
    const headings = [...["Self", "Total", "Line"].map(text => make("th.number", text)),
                      make("th", lines[0].file)];
    return make("table", make("thead", make("tr", ...headings)), make("tbody", ...rows));
  }
}
