// The timeline: a lane for each process and thread. Choosing lanes or a range filters every view.
import { $, freshPen, isDark, make, onKeys, showLegend, showTooltip } from "./dom.js";
import { LanePicture, SPAN_HEIGHT, drawHeap } from "./lane.js";
import { LongList } from "./long-list.js";
import { amountText, timeText } from "./text.js";

const TICK_SPACING = 90, SHORTEST_DRAG = 4, KEY_STEPS = 32;

// The least of 1, 2, 5, 10, 20 and so on that is at least `least`.
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * [1, 2, 5, 10].find(factor => power * factor >= least);
}

export class Timeline {
  pane = $("#timeline");
  headings = $("#timeline .headings");
  axis = $("#axis");
  cursor = 0; // the lane that the keyboard is on
  #drag = null;

  constructor(model, choose) {
    Object.assign(this, { model, choose, time: model.data.time, lanes: model.data.lanes });
    this.laneHeight = this.lanes.length <= 2 ? 36 : this.lanes.length <= 5 ? 26 : 22;
    this.pane.style.setProperty("--lane-height", `${this.laneHeight}px`);
    $("#heap").hidden = !model.data.liveHeap.length;
    this.list = new LongList(this.pane, $("#timeline .rows"), {
      rowHeight: this.laneHeight, headingHeight: this.headings.offsetHeight,
      makeRow: index => this.#makeLane(index),
    });
    this.list.setCount(this.lanes.length);
    this.pane.hidden = !this.lanes.length;
    this.pane.onpointerdown = event => this.#press(event);
    this.pane.onpointermove = event => this.#drag ? this.#dragTo(event) : this.#describe(event);
    this.pane.onpointerup = event => this.#release(event);
    this.pane.onpointercancel = () => this.#cancel();
    this.pane.onpointerleave = () => showTooltip(null);
    onKeys(this.pane, {
      ...this.list.cursorKeys(() => this.cursor, index => this.#moveTo(index)),
      "Enter": event => this.#chooseLane(this.cursor, event.shiftKey),
      " ": () => this.#chooseLane(this.cursor, true),
      "ArrowLeft": event => this.#nudge(-1, event.shiftKey),
      "ArrowRight": event => this.#nudge(1, event.shiftKey),
    });
  }

  show() {
    if (this.pane.hidden) return;
    const { model, pane } = this;
    this.width = this.axis.clientWidth;
    const inputs = [this.width, pane.clientHeight, model.sides, model.matched, isDark()];
    if (!model.hasChanged("timeline", inputs)) return;

    this.#drawAxis();
    if (!$("#heap").hidden) this.#drawHeap();
    this.list.draw();
    this.#showRange(this.model.range);

    const { timeline: { states }, data: { spans, colours } } = this.model;
    showLegend([...states, ...spans.length ? [{ name: "span", colours: colours.span }] : []]);
  }

  #xAt({ clientX }) {
    return clientX - this.axis.getBoundingClientRect().left;
  }

  // In lanes, with a fraction; -1 on the axis or the heap.
  #yAt({ clientY }) {
    if (clientY < this.headings.getBoundingClientRect().bottom) return -1;
    return (clientY - this.list.body.getBoundingClientRect().top) / this.laneHeight;
  }

  #pictureOf(index) {
    return new LanePicture(this.model, index, this.width, this.laneHeight);
  }

  #drawAxis() {
    const length = this.time.columns * this.time.columnLength, ticks = [];
    const step = roundStep(length * TICK_SPACING / Math.max(this.width, TICK_SPACING));
    for (let time = 0; this.width * (1 - time / length) > TICK_SPACING / 2; time += step) {
      const tick = make("span", time ? timeText(time).replace(/\.0+ |(\.\d)0 /, "$1 ") : "0");
      tick.style.left = `${100 * time / length}%`;
      ticks.push(tick);
    }
    this.axis.replaceChildren(...ticks);
  }

  #drawHeap() {
    const { data } = this.model, height = $("#heap").clientHeight;
    drawHeap(freshPen($("#heap canvas"), this.width, height), data, this.width, height);
    $("#heap .amount").textContent = `peak ${amountText(Math.max(...data.liveHeap), "bytes")}`;
  }

  #showRange(range) {
    const { columns } = this.time;
    const [from, to] = (range ?? [0, columns]).map(column => 100 * column / columns);
    this.pane.style.setProperty("--from", `${from}%`);
    this.pane.style.setProperty("--to", `${to}%`);
    this.pane.classList.toggle("ranged", Boolean(range));
  }

  #makeLane(index) {
    const { model } = this, lane = this.lanes[index], canvas = make("canvas");
    const amount = model.laneAmounts.get(lane);
    const label = make("div.label", make("span.lane-name", lane.name),
      make("small.faint", lane.number ?? ""),
      make("small.amount", amount ? amountText(amount, model.event.unit) : ""));
    label.style.setProperty("--depth", model.withParents(lane).length - 1);
    this.#pictureOf(index).draw(freshPen(canvas, this.width, this.laneHeight));

    const classes = [lane.kind, !model.isChosen(lane) && "left-out",
                     model.matches?.lanes[index] && "match", index === this.cursor && "cursor"];
    return Object.assign(make(`div.lane.${classes.filter(Boolean).join(".")}`, label,
      make("div.track", canvas)), {
      role: "option", ariaSelected: model.lanes.includes(lane),
      id: index === this.cursor ? "cursor-lane" : "",
    });
  }

  #describe(event) {
    const index = Math.floor(this.#yAt(event)), lane = this.lanes[index], x = this.#xAt(event);
    const bytes = this.model.data.liveHeap[Math.floor(this.time.columns * x / this.width)];
    if (event.target.closest("#heap") && bytes !== undefined) {
      showTooltip([make("b", "Live heap"), `at most ${amountText(bytes, "bytes")}`], event);
      return;
    }
    showTooltip(lane && [
      make("b", lane.number === null ? lane.name : `${lane.name} (${lane.number})`),
      ...x < 0 ? [] : this.#pictureOf(index).describe(x),
    ], event);
  }

  #moveTo(index) {
    this.cursor = index;
    this.list.reveal(index);
    this.list.draw();
  }

  #chooseLane(index, adds) {
    const { id, kind } = this.lanes[index], { lane: chosen } = this.model.state;
    const others = chosen.filter(each => each !== id), was = others.length < chosen.length;
    this.cursor = index;
    if (kind === "all") this.choose({ lane: [] });
    else if (adds) this.choose({ lane: was ? others : [...others, id] });
    else this.choose({ lane: was && !others.length ? [] : [id] });
  }

  // The least range that can be chosen, and holds two times.
  #rangeAround(...times) {
    const { columns, columnLength } = this.time, edges = times.map(time => time / columnLength);
    const from = Math.min(Math.max(Math.floor(Math.min(...edges)), 0), columns - 1);
    return [from, Math.min(Math.max(Math.ceil(Math.max(...edges)), from + 1), columns)];
  }

  #choiceOf([from, to]) {
    const seconds = column => Number((column * this.time.columnLength / 1e9).toFixed(6));
    return { time: from <= 0 && to >= this.time.columns ? "" : `${seconds(from)},${seconds(to)}` };
  }

  // Moves the range, or with `resizes` just its end.
  #nudge(direction, resizes) {
    const { columns } = this.time, step = Math.ceil(columns / KEY_STEPS);
    if (!this.model.range) {
      this.choose(this.#choiceOf(direction > 0 ? [0, step] : [columns - step, columns]));
      return;
    }
    const [from, to] = this.model.range;
    const least = resizes ? from + 1 - to : -from;
    const shift = Math.min(Math.max(direction * step, least), columns - to);
    this.choose(this.#choiceOf([resizes ? from : from + shift, to + shift]), { minor: true });
  }

  #press(event) {
    const isOnScrollbar = event.clientX > this.axis.getBoundingClientRect().right;
    if (event.button !== 0 || isOnScrollbar) return;
    this.#drag = { start: event, range: null };
    this.pane.setPointerCapture(event.pointerId);
    showTooltip(null);
  }

  #dragTo(event) {
    const { start } = this.#drag, { columns, columnLength } = this.time;
    if (!this.#drag.range && Math.abs(event.clientX - start.clientX) < SHORTEST_DRAG) return;

    const timeAt = point => columns * columnLength * this.#xAt(point) / this.width;
    const [from, to] = this.#drag.range = this.#rangeAround(timeAt(start), timeAt(event));
    this.#showRange([from, to]);
    showTooltip([timeText((to - from) * columnLength)], event);
  }

  #release(event) {
    if (!this.#drag) return;
    const { start, range } = this.#drag;
    this.#cancel();
    if (range) this.choose(this.#choiceOf(range));
    else this.#click(start, event.ctrlKey || event.metaKey || event.shiftKey);
  }

  #click(point, adds) {
    const y = this.#yAt(point), index = Math.floor(y);
    if (index < 0) this.choose({ time: "" });
    if (!this.lanes[index]) return;

    const isOnSpans = (y - index) * this.laneHeight <= SPAN_HEIGHT + 2;
    const span = isOnSpans && this.#pictureOf(index).spansAt(this.#xAt(point)).at(-1);
    if (!span) this.#chooseLane(index, adds);
    else this.#chooseSpan(span);
  }

  #chooseSpan({ lane, start, length }) {
    const range = this.#rangeAround(start, start + length);
    this.choose({ lane: [this.lanes[lane].id], ...this.#choiceOf(range) });
  }

  #cancel() {
    this.#drag = null;
    this.#showRange(this.model.range);
    showTooltip(null);
  }
}
