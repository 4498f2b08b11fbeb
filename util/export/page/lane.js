// What one lane of the timeline holds: its states or amounts, the search's matches, and its spans.
import { themed } from "./dom.js";
import { amountText, joined, timeText } from "./text.js";

export const SPAN_HEIGHT = 6;
const NARROWEST_SPAN = 2, MOST_SPANS_TOLD = 4;

// One lane, at one size.
export class LanePicture {
  constructor(model, index, width, laneHeight) {
    const { time, spans } = model.data;
    Object.assign(this, { model, index, time, laneHeight, ...model.timeline.lanes[index] });
    this.spans = spans.filter(({ lane }) => lane === index);
    this.pixelsPerNanosecond = width / time.columns / time.columnLength;
    this.height = laneHeight - 3 - (this.spans.length ? SPAN_HEIGHT : 0);
  }

  // On a whole pixel, so that columns neither blur nor overlap.
  #edgeOf(column) {
    const x = column * this.time.columnLength * this.pixelsPerNanosecond;
    return Math.round(x * devicePixelRatio) / devicePixelRatio;
  }

  #addBar(pen, column, from, to) {
    const left = this.#edgeOf(column);
    pen.rect(left, this.laneHeight - 1 - to, this.#edgeOf(column + 1) - left, to - from);
  }

  #heightOf(level) {
    return Math.max(1, this.height * level / this.full);
  }

  #extentOf({ start, length }) {
    const { pixelsPerNanosecond } = this;
    return [start * pixelsPerNanosecond, Math.max(length * pixelsPerNanosecond, NARROWEST_SPAN)];
  }

  // States lie on each other, the first at the bottom. Returns each column's height.
  #drawStates(pen) {
    const heights = new Float64Array(this.time.columns);
    this.model.timeline.states.forEach(({ colours }, state) => {
      pen.beginPath();
      this.levels[state].forEach((level, i) => {
        const column = this.first + i, from = heights[column];
        if (!level) return;
        heights[column] = Math.min(from + this.#heightOf(level), this.height);
        this.#addBar(pen, column, from, heights[column]);
      });
      pen.fillStyle = themed(colours);
      pen.fill();
    });
    return heights;
  }

  #drawMatches(pen, heights) {
    const { matched, event, timeline, data } = this.model;
    pen.beginPath();
    matched?.byLane.get(data.lanes[this.index])?.forEach((amount, column) => {
      const height = this.#heightOf(amount * event.timelineFactor / timeline.amountPerLevel);
      if (amount) this.#addBar(pen, column, 0, Math.min(height, heights[column]));
    });
    pen.fillStyle = themed(data.colours.match);
    pen.fill();
  }

  // They let each other show through, so a span within another is darker.
  #drawSpans(pen) {
    pen.fillStyle = themed(this.model.data.colours.span);
    pen.globalAlpha = 0.6;
    for (const span of this.spans) {
      const [x, width] = this.#extentOf(span);
      pen.fillRect(x, 3, Math.max(width - 1, 1), SPAN_HEIGHT - 2);
    }
  }

  draw(pen) {
    this.#drawMatches(pen, this.#drawStates(pen));
    this.#drawSpans(pen);
  }

  // The longest first.
  spansAt(x) {
    return this.spans.filter(span => {
      const [left, width] = this.#extentOf(span);
      return x >= left && x < left + width;
    });
  }

  // Lines for a tooltip.
  describe(x) {
    const { timeline: { states, amountPerLevel, unit }, data: { events } } = this.model;
    const { columnLength } = this.time;
    const column = Math.floor(x / this.pixelsPerNanosecond / columnLength);
    const amounts = states.map(({ name }, state) => {
      const amount = this.levels[state][column - this.first] * amountPerLevel;
      return amount && `${name} ${amountText(amount, unit)}`;
    });
    const spans = this.spansAt(x).slice(0, MOST_SPANS_TOLD).map(({ event, length, count }) =>
      `${events[event].name} ${timeText(length)}${count > 1 ? ` in ${count} spans` : ""}`);
    return [`${timeText(column * columnLength)} to ${timeText((column + 1) * columnLength)}`,
            joined(...amounts), ...spans];
  }
}

// The curve of live bytes, which is of all processes together.
export function drawHeap(pen, { liveHeap, colours }, width, height) {
  const scale = (height - 4) / Math.max(...liveHeap, 1), step = width / liveHeap.length;
  pen.moveTo(0, height);
  liveHeap.forEach((bytes, column) => {
    pen.lineTo(column * step, height - 0.5 - bytes * scale);
    pen.lineTo((column + 1) * step, height - 0.5 - bytes * scale);
  });
  pen.strokeStyle = pen.fillStyle = themed(colours.heap);
  pen.stroke();
  pen.lineTo(width, height);
  pen.globalAlpha = 0.25;
  pen.fill();
}
