// The timeline: a lane for each process and thread. Choosing lanes or a range filters every view.
import { $, freshPen, make, onKeys, showLegend, showTooltip, themed } from "./dom.js";
import { LongList } from "./long-list.js";
import { amountText, joined } from "./text.js";

const LANE_HEIGHT = 22, AXIS_HEIGHT = 22, TICK_SPACING = 90, SHORTEST_DRAG = 4, KEY_STEPS = 32;

// The least of 1, 2, 5, 10, 20 and so on that is at least `least`.
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * [1, 2, 5, 10].find(factor => power * factor >= least);
}

export class Timeline {
  pane = $("#timeline");
  axis = $("#axis");
  cursor = 0; // the lane that the keyboard is on
  #drag = null;

  constructor(model, choose) {
    Object.assign(this, { model, choose, time: model.data.time, lanes: model.data.lanes });
    this.list = new LongList(this.pane, $("#timeline .rows"), {
      rowHeight: LANE_HEIGHT, headingHeight: AXIS_HEIGHT, makeRow: index => this.#makeLane(index),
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
    this.width = this.axis.clientWidth;
    this.#drawAxis();
    this.list.draw();
    this.#showRange(this.model.range);
    showLegend(this.model.timeline.states);
  }

  #xOf(column) {
    return this.width * column / this.time.columns;
  }

  #columnAt({ clientX }) {
    const part = (clientX - this.axis.getBoundingClientRect().left) / this.width;
    return part * this.time.columns;
  }

  #laneAt({ clientY }) {
    if (clientY < this.axis.getBoundingClientRect().bottom) return -1;
    return Math.floor((clientY - this.list.body.getBoundingClientRect().top) / LANE_HEIGHT);
  }

  #drawAxis() {
    const length = this.time.columns * this.time.columnLength, ticks = [];
    const step = roundStep(length * TICK_SPACING / Math.max(this.width, TICK_SPACING));
    for (let time = 0; this.width * (1 - time / length) > TICK_SPACING / 2; time += step) {
      const tick = make("span", time ? amountText(time, "nanoseconds").replace(/\.?0+ /,
        zeros => zeros.startsWith(".") ? " " : zeros) : "0");
      tick.style.left = `${100 * time / length}%`;
      ticks.push(tick);
    }
    this.axis.replaceChildren(...ticks);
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
    this.#drawLane(freshPen(canvas, this.width, LANE_HEIGHT), index);

    const classes = [lane.kind, !model.isChosen(lane) && "left-out",
                     model.matches?.lanes[index] && "match", index === this.cursor && "cursor"];
    return Object.assign(make(`div.lane.${classes.filter(Boolean).join(".")}`, label,
      make("div.track", canvas)), {
      role: "option", ariaSelected: model.lanes.includes(lane),
      id: index === this.cursor ? "cursor-lane" : "",
    });
  }

  // States lie on each other, the first at the bottom. The search's matches go over them.
  #drawLane(pen, index) {
    const { timeline, matched, event } = this.model;
    const { first, levels, full } = timeline.lanes[index];
    const height = LANE_HEIGHT - 3, heights = new Float64Array(this.time.columns);
    const bar = (column, from, to) => {
      const [left, right] = [column, column + 1].map(edge =>
        Math.round(this.#xOf(edge) * devicePixelRatio) / devicePixelRatio);
      pen.rect(left, LANE_HEIGHT - 1 - to, right - left, to - from);
    };
    const fill = (colours, drawBars) => {
      pen.fillStyle = themed(colours);
      pen.beginPath();
      drawBars();
      pen.fill();
    };
    const heightOf = level => Math.max(1, height * level / full);

    timeline.states.forEach(({ colours }, state) => fill(colours, () =>
      levels[state].forEach((level, i) => {
        const from = heights[first + i];
        if (!level) return;
        heights[first + i] = Math.min(from + heightOf(level), height);
        bar(first + i, from, heights[first + i]);
      })));
    fill(this.model.data.colours.match, () =>
      matched?.byLane.get(this.lanes[index])?.forEach((amount, column) => {
        const level = amount * event.timelineFactor / timeline.amountPerLevel / this.time.grain;
        for (let each = column; amount && each < column + this.time.grain; each++)
          bar(each, 0, Math.min(heightOf(level), heights[each]));
      }));
  }

  #describe(event) {
    const index = this.#laneAt(event), column = Math.floor(this.#columnAt(event));
    const lane = this.lanes[index], { timeline } = this.model;
    if (!lane) return showTooltip(null);

    const { first, levels } = timeline.lanes[index];
    const title = make("b", lane.number === null ? lane.name : `${lane.name} (${lane.number})`);
    const parts = timeline.states.map(({ name }, state) => {
      const amount = levels[state][column - first] * timeline.amountPerLevel;
      return amount && `${name} ${amountText(amount, timeline.unit)}`;
    });
    const when = [column, column + 1].map(edge =>
      amountText(edge * this.time.columnLength, "nanoseconds"));
    return showTooltip(column < 0 ? [title] : [title, when.join(" to "), joined(...parts)], event);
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

  #chooseRange([from, to], options) {
    const seconds = column => Number((column * this.time.columnLength / 1e9).toFixed(6));
    const isAll = from === 0 && to === this.time.columns;
    this.choose({ time: isAll ? "" : `${seconds(from)},${seconds(to)}` }, options);
  }

  // Moves the range, or with `resizes` just its end.
  #nudge(direction, resizes) {
    const { columns, grain } = this.time, step = grain * Math.ceil(columns / KEY_STEPS / grain);
    if (!this.model.range) {
      this.#chooseRange(direction > 0 ? [0, step] : [columns - step, columns]);
      return;
    }
    const [from, to] = this.model.range;
    const least = resizes ? Math.min(from + grain - to, 0) : -from;
    const shift = Math.min(Math.max(direction * step, least), columns - to);
    this.#chooseRange([resizes ? from : from + shift, to + shift], { minor: true });
  }

  #press(event) {
    const isOnScrollbar = event.clientX > this.axis.getBoundingClientRect().right;
    if (event.button !== 0 || isOnScrollbar) return;
    this.#drag = { start: event, range: null };
    this.pane.setPointerCapture(event.pointerId);
    showTooltip(null);
  }

  #dragTo(event) {
    const { start } = this.#drag, { columns, grain } = this.time;
    if (!this.#drag.range && Math.abs(event.clientX - start.clientX) < SHORTEST_DRAG) return;

    const ends = [start, event].map(point => this.#columnAt(point) / grain);
    const from = Math.min(Math.max(grain * Math.floor(Math.min(...ends)), 0), columns - grain);
    const to = Math.max(Math.min(grain * Math.ceil(Math.max(...ends)), columns), from + grain);
    this.#showRange(this.#drag.range = [from, to]);
    showTooltip([amountText((to - from) * this.time.columnLength, "nanoseconds")], event);
  }

  #release(event) {
    if (!this.#drag) return;
    const { start, range } = this.#drag, lane = this.#laneAt(start);
    this.#cancel();
    if (range) this.#chooseRange(range);
    else if (lane < 0) this.choose({ time: "" });
    else if (lane < this.lanes.length)
      this.#chooseLane(lane, event.ctrlKey || event.metaKey || event.shiftKey);
  }

  #cancel() {
    this.#drag = null;
    this.#showRange(this.model.range);
    showTooltip(null);
  }
}
