// The table of functions.
import { verdictOf } from "./compare.js";
import { weightCell } from "./describe.js";
import { $, make, onKeys, swatch } from "./dom.js";
import { LongList } from "./long-list.js";
import { amountText, labelWithin } from "./text.js";

const ROW_HEIGHT = 24, HEADING_HEIGHT = 30, CHARACTER_WIDTH = 7.3, NAME_MARGINS = 34;

// Changes beyond noise come first, then the greatest.
function changeRank(model, sum) {
  return Math.log1p(Math.abs(sum.amount - sum.before.amount)) + (verdictOf(model, sum) ? 100 : 0);
}

function weightColumn(key, heading) {
  return {
    key, kind: "weight", heading: ({ compares }) => compares ? `${heading} change` : heading,
    rank: (row, model) => model.compares ? changeRank(model, row[key]) : row[key].amount,
    cell: (row, model) => weightCell(model, row[key]),
  };
}

function amountColumn(key, heading, amountOf) {
  return {
    key, kind: "amount", heading: () => heading, isForComparisons: true, rank: amountOf,
    cell: (row, { event }) => make("div.amount.faint", amountText(amountOf(row), event.unit)),
  };
}

function nameCell({ function: each }, model, room) {
  const note = each.inlined ? " (inlined)" : "";
  return make("div.name", swatch(each.colours), labelWithin(each, Math.max(room - note.length, 16)),
    note ? make("small.faint", note) : null);
}

// A column sorts by falling `rank`, or by rising `text`.
const COLUMNS = [
  weightColumn("self", "Self"),
  weightColumn("total", "Total"),
  amountColumn("before", "Self before", row => row.self.before.amount),
  amountColumn("after", "Self after", row => row.self.amount),
  { key: "name", kind: "name", heading: () => "Function", cell: nameCell,
    text: row => row.function.name },
  { key: "binary", kind: "binary", heading: () => "Binary", text: row => row.function.binary,
    cell: row => make("div.binary.faint", row.function.binary) },
];

export class FunctionTable {
  pane = $("#functions");
  rows = [];

  constructor(model, choose) {
    Object.assign(this, { model, choose });
    this.columns = COLUMNS.filter(column => model.compares || !column.isForComparisons);
    this.headings = this.columns.map(column => this.#makeHeading(column));
    $("#functions .headings").append(...this.headings);
    this.list = new LongList(this.pane, $("#functions .rows"), {
      rowHeight: ROW_HEIGHT, headingHeight: HEADING_HEIGHT, makeRow: index => this.#makeRow(index),
    });
    onKeys(this.pane, this.list.cursorKeys(() => this.cursor, index =>
      choose({ function: this.rows[index].function.key }, { minor: true })));
    this.pane.addEventListener("click", ({ target }) => {
      const key = target.closest("[data-function]")?.dataset.function;
      if (key) choose({ function: key });
    });
  }

  get #sort() {
    const { sort } = this.model.state, isReversed = sort.startsWith("-");
    const column = this.columns.find(({ key }) => key === sort.slice(Number(isReversed)));
    return { column: column ?? this.columns[0], isReversed };
  }

  #makeHeading(column) {
    const onclick = () => {
      const now = this.#sort;
      this.choose({ sort: `${now.column === column && !now.isReversed ? "-" : ""}${column.key}` });
    };
    const button = Object.assign(make("button", column.heading(this.model)), { onclick });
    button.dataset.key = column.key;
    return Object.assign(make(`div.${column.kind}`, button), { role: "columnheader" });
  }

  #makeRow(index) {
    const row = this.rows[index], isSelected = index === this.cursor;
    const cells = this.columns.map(({ cell }) =>
      Object.assign(cell(row, this.model, this.nameRoom), { role: "gridcell" }));
    const element = Object.assign(make("div.row", ...cells), {
      role: "row", title: row.function.name, ariaRowIndex: index + 2, ariaSelected: isSelected,
      id: isSelected ? "selected-row" : "",
    });
    element.dataset.function = row.function.key;
    return element;
  }

  #sortedRows() {
    const { model } = this, { column, isReversed } = this.#sort;
    const sign = isReversed === Boolean(column.rank) ? 1 : -1;
    return model.keep("sorted rows", [model.rows, column, sign], () => model.rows
      .map(row => ({ row, rank: column.rank?.(row, model) ?? column.text(row).toLowerCase() }))
      .sort((a, b) => a.rank === b.rank ? 0 : a.rank > b.rank ? sign : -sign)
      .map(({ row }) => row));
  }

  // A search shows all that it matches, even start-up functions.
  #shownRows() {
    const { matches, hidesStartUp } = this.model;
    return this.#sortedRows().filter(row => matches ? matches.functions[row.function.id]
      : !(hidesStartUp && row.function.startUp && !row.self.size));
  }

  #showSort() {
    const { column, isReversed } = this.#sort;
    const direction = isReversed === Boolean(column.rank) ? "ascending" : "descending";
    this.headings.forEach((heading, i) =>
      heading.ariaSort = this.columns[i] === column ? direction : null);
  }

  // Returns the function that is selected: the one in the address, or else the first.
  show() {
    const { model } = this;
    const isNew = model.hasChanged("table",
      [model.rows, model.matches, model.hidesStartUp, model.state.sort]);
    const wanted = model.functionByKey(model.state.function), previous = this.selected;
    if (isNew) {
      this.rows = this.#shownRows();
      this.list.setCount(this.rows.length);
      this.pane.ariaRowCount = this.rows.length + 1;
      this.pane.scrollTop = 0;
      this.#showSort();
    }
    this.selected = (model.rows.find(row => row.function === wanted) ?? this.rows[0])?.function;
    this.cursor = this.rows.findIndex(row => row.function === this.selected);
    if (!isNew && this.selected !== previous && this.cursor >= 0) this.list.reveal(this.cursor);
    this.nameRoom = Math.floor(($(".headings .name").clientWidth - NAME_MARGINS) / CHARACTER_WIDTH);
    this.list.draw();
    return this.selected;
  }

  // The function `step` rows from the selected one, going round at the ends.
  neighbour(step) {
    const { rows, cursor, model } = this;
    if (cursor < 0 || !model.state.function) return rows.at(Math.min(step, 0))?.function;
    return rows[(cursor + step + rows.length) % rows.length].function;
  }
}
