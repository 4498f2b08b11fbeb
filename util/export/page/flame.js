// The flame graph. It hangs from the top, on a canvas that stays in view while its pane scrolls.
import { CalleeBox, CallerBox } from "./box.js";
import { changeColours } from "./compare.js";
import { placeText, sumLines } from "./describe.js";
import { $, freshPen, make, onKeys, showTooltip, styleValue, themed } from "./dom.js";
import { labelWithin } from "./text.js";

const BOX_HEIGHT = 19, NARROWEST_BOX = 1.5, LONGEST_TOOLTIP = 300;

export class FlameView {
  pane = $("#flame");
  canvas = $("#flame canvas");
  rows = []; // of { box, x, width }; a box of null stands for those too narrow to draw
  cursor = null; // the box that the keyboard is on

  constructor(model, choose) {
    Object.assign(this, { model, choose });
    this.pane.addEventListener("scroll", () => this.#draw());
    this.canvas.addEventListener("pointermove", event => this.#describe(this.#boxAt(event), event));
    this.canvas.addEventListener("pointerleave", () => showTooltip(null));
    this.canvas.addEventListener("click", event => this.#open(this.#boxAt(event)));
    this.pane.addEventListener("focus", () =>
      this.pane.matches(":focus-visible") && this.#moveTo(this.cursor, false));
    this.pane.addEventListener("blur", () => {
      showTooltip(null);
      this.#draw();
    });
    onKeys(this.pane, {
      ArrowUp: () => this.#moveTo(this.cursor.parent),
      ArrowDown: () => this.#moveTo(
        this.#boxesAt(this.cursor.depth + 1).find(({ parent }) => parent === this.cursor)),
      ArrowLeft: () => this.#moveAlong(-1),
      ArrowRight: () => this.#moveAlong(1),
      Enter: () => this.#open(this.cursor),
    });
  }

  get zoomField() {
    return this.model.state.invert ? "zoomInverted" : "zoom";
  }

  get isZoomed() {
    return Boolean(this.zoomed.parent);
  }

  show(selected) {
    const { model } = this, { flame, state } = model;
    this.root = model.keep("root box", [flame, state.invert], () => state.invert
      ? CalleeBox.root(flame, node => model.ownerOf(flame.weights.tree, node))
      : CallerBox.root(flame));

    const zoomed = this.root.follow(state[this.zoomField]);
    this.selected = selected;
    if (zoomed !== this.zoomed) {
      this.cursor = this.zoomed = zoomed;
      this.#layOut();
      this.pane.scrollTop = Math.max(0, zoomed.depth - 3) * BOX_HEIGHT;
      showTooltip(null);
    }
    if (this.pane.clientWidth !== this.width) this.#layOut();
    this.#draw();
  }

  // Scrolls to the widest box of a function.
  reveal(frame) {
    const [widest] = this.rows.flat().filter(({ box }) => box?.frame === frame)
      .sort((a, b) => b.width - a.width);
    if (!widest) return;
    this.cursor = widest.box;
    this.#scrollTo(widest.box.depth);
  }

  #scrollTo(depth) {
    const top = depth * BOX_HEIGHT, { scrollTop, clientHeight } = this.pane;
    this.pane.scrollTop = Math.min(top, Math.max(scrollTop, top + 2 * BOX_HEIGHT - clientHeight));
  }

  #layOut() {
    const width = this.width = this.pane.clientWidth, scale = width / this.zoomed.sum.size;
    this.rows = [];
    for (let box = this.zoomed; box; box = box.parent) this.rows.unshift([{ box, x: 0, width }]);
    for (let row = this.rows.at(-1); (row = rowUnder(row, scale)).length;) this.rows.push(row);
    this.canvas.parentElement.style.height = `${this.rows.length * BOX_HEIGHT}px`;
  }

  #boxesAt(depth) {
    return (this.rows[depth] ?? []).map(({ box }) => box).filter(Boolean);
  }

  #boxAt({ offsetX, offsetY }) {
    const row = this.rows[Math.floor((offsetY + this.pane.scrollTop) / BOX_HEIGHT)];
    return row?.find(({ x, width }) => offsetX >= x && offsetX < x + width)?.box;
  }

  #open(box) {
    if (box?.frame.choice && box.sum.size < this.root.sum.size) this.choose(box.frame.choice);
    else if (box) this.choose({ [this.zoomField]: box.path, ...selection(box) });
  }

  #moveAlong(step) {
    const boxes = this.#boxesAt(this.cursor.depth);
    this.#moveTo(boxes[boxes.indexOf(this.cursor) + step]);
  }

  #moveTo(box, selects = true) {
    const placed = this.rows[box?.depth]?.find(each => each.box === box);
    if (!placed) return;
    this.cursor = box;
    this.#scrollTo(box.depth);
    this.choose(selects ? selection(box) : {}, { minor: true });

    const { left, top } = this.pane.getBoundingClientRect();
    this.#describe(box, {
      clientX: left + placed.x, clientY: top + box.depth * BOX_HEIGHT - this.pane.scrollTop + 6,
    });
  }

  #describe(box, point) {
    this.canvas.style.cursor = box ? "pointer" : "";
    showTooltip(box && [make("b", labelWithin(box.frame, LONGEST_TOOLTIP)), placeText(box.frame),
                        ...sumLines(this.model, box.sum)], point);
  }

  #draw() {
    const { clientHeight, scrollTop } = this.pane;
    const height = Math.min(clientHeight, this.rows.length * BOX_HEIGHT);
    const pen = freshPen(this.canvas, this.width, height);
    pen.font = `11px ${styleValue("--mono")}`;

    const look = {
      ink: styleValue("--label-ink"), outline: styleValue("--ink"), rest: styleValue("--line"),
      em: pen.measureText("m").width,
      matches: this.model.matches?.functions,
      cursor: this.pane.matches(":focus-visible") ? this.cursor : null,
    };
    const end = Math.min(this.rows.length, (scrollTop + height) / BOX_HEIGHT);
    for (let depth = Math.floor(scrollTop / BOX_HEIGHT); depth < end; depth++)
      for (const placed of this.rows[depth])
        this.#drawBox(pen, look, placed, depth * BOX_HEIGHT - scrollTop);
  }

  #coloursOf({ frame, sum }) {
    return this.model.compares ? changeColours(this.model, sum) : frame.colours;
  }

  #drawBox(pen, look, { box, x, width }, y) {
    const isMatch = look.matches?.[box?.frame.id], inner = width - (width > 4 ? 1 : 0.5);
    const isDim = box?.depth < this.zoomed.depth || (look.matches && !isMatch);
    pen.globalAlpha = isDim ? 0.4 : 1;
    pen.fillStyle = !box ? look.rest
      : themed(isMatch ? this.model.data.colours.match : this.#coloursOf(box));
    pen.beginPath();
    pen.roundRect(x, y, inner, BOX_HEIGHT - 1, width > 8 ? 2.5 : 0);
    pen.fill();
    if (!box) return;

    const room = Math.floor((width - 8) / look.em);
    pen.globalAlpha = isDim ? 0.8 : 1;
    pen.fillStyle = isDim ? look.outline : look.ink;
    pen.strokeStyle = look.outline;
    if (room >= 3) pen.fillText(labelWithin(box.frame, room), x + 4, y + 13, width - 6);
    if (box === look.cursor || (box.frame === this.selected && width > 8)) {
      pen.lineWidth = box === look.cursor ? 2.5 : 1.5;
      pen.beginPath();
      pen.roundRect(x + 0.5, y + 0.5, inner - 1, BOX_HEIGHT - 2, 2);
      pen.stroke();
    }
  }
}

// The root and the groups are no functions.
function selection({ frame, parent }) {
  return parent && !frame.choice ? { function: frame.key } : {};
}

// Children too narrow to draw share one pale strip, lest their time pass for the parent's own.
function rowUnder(row, scale) {
  const under = [];
  for (let { box: parent, x } of row) {
    let rest = 0;
    for (const box of parent?.children ?? []) {
      const width = box.sum.size * scale;
      if (width >= NARROWEST_BOX) {
        under.push({ box, x, width });
        x += width;
      } else {
        rest += width;
      }
    }
    if (rest >= NARROWEST_BOX) under.push({ box: null, x, width: rest });
  }
  return under;
}
