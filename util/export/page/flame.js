
// Draws boxes from the top down, on a canvas that stays in view while its container scrolls.
class FlameView {
  static ROW = 19;
  static NARROWEST = 1.5;
  static HUES = [24, 44, 350, 165, 80, 130, 190, 8];

  rows = [];
  matches = null;
  selected = null;

  constructor(container, { onHover, onClick }) {
    this.container = container;
    this.canvas = container.querySelector("canvas");
    container.onscroll = () => this.draw();
    new ResizeObserver(() => this.focus && this.zoom(this.focus)).observe(container);
    this.canvas.onmousemove = event => onHover(this.#boxAt(event), event);
    this.canvas.onmouseleave = event => onHover(null, event);
    this.canvas.onclick = event => this.#boxAt(event) && onClick(this.#boxAt(event));
  }

  zoom(focus) {
    const width = this.container.clientWidth, scale = width / focus.sum.value;
    this.focus = focus;
    this.rows = [];
    for (let box = focus; box; box = box.parent) this.rows.unshift([{ box, x: 0, width }]);
    for (let row = this.rows.at(-1); (row = this.#rowUnder(row, scale)).length;) this.rows.push(row);
    this.canvas.parentElement.style.height = `${this.rows.length * FlameView.ROW}px`;
    this.draw();
  }

  // A long trunk of start-up functions says nothing, so the view starts near the first fork.
  scrollToFork() {
    const { clientWidth, clientHeight } = this.container;
    const fork = this.rows.findIndex(row => !row.some(({ width }) => width > 0.9 * clientWidth));
    const top = fork * FlameView.ROW;
    this.container.scrollTop = top > clientHeight / 2 ? top - 3 * FlameView.ROW : 0;
  }

  // Children too narrow to draw share one pale strip, lest their time pass for the parent's own.
  #rowUnder(row, scale) {
    const under = [];
    for (let { box: parent, x } of row) {
      let rest = 0;
      for (const box of parent?.children ?? []) {
        const width = box.sum.value * scale;
        if (width >= FlameView.NARROWEST) {
          under.push({ box, x, width });
          x += width;
        } else {
          rest += width;
        }
      }
      if (rest >= FlameView.NARROWEST) under.push({ box: null, x, width: rest });
    }
    return under;
  }

  #boxAt({ offsetX, offsetY }) {
    const row = this.rows[Math.floor((offsetY + this.container.scrollTop) / FlameView.ROW)];
    return row?.find(({ x, width }) => offsetX >= x && offsetX < x + width)?.box ?? null;
  }

  // As [hue, saturation, lightness] on a light page, by the rules of svg.c.
  static #colour({ profile, frame, sum }) {
    if (profile.event.baseline) {
      const { relative, significant } = profile.change(sum);
      if (!significant) return [220, 8, 86];
      return [relative > 0 ? 4 : 212, 85, 80 - 40 * Math.min(Math.abs(relative), 0.5)];
    }
    const jitter = frame.id * 7 % 9;
    const hue = FlameView.HUES[frame.dsoNumber % FlameView.HUES.length] + jitter;
    return {
      user: [hue, 72, 64 + jitter],
      inlined: [hue, 72, 77 + jitter / 2],
      kernel: [218 + jitter, 70, 72 + jitter],
    }[frame.kind] ?? [220, 8, 78 + jitter / 2];
  }

  draw() {
    const { clientWidth, clientHeight, scrollTop } = this.container, { ROW } = FlameView;
    const height = Math.min(clientHeight, this.rows.length * ROW);
    const style = getComputedStyle(this.canvas), pen = this.canvas.getContext("2d");
    this.canvas.width = clientWidth * devicePixelRatio;
    this.canvas.height = height * devicePixelRatio;
    this.canvas.style.width = `${clientWidth}px`;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `11px ${style.getPropertyValue("--mono")}`;

    const look = {
      dark: document.documentElement.classList.contains("dark"),
      ink: style.color, match: style.getPropertyValue("--match"), em: pen.measureText("m").width,
      rest: style.getPropertyValue("--line"),
    };
    const end = Math.min(this.rows.length, (scrollTop + height) / ROW);
    for (let depth = Math.floor(scrollTop / ROW); depth < end; depth++)
      for (const placed of this.rows[depth]) {
        if (placed.box) this.#drawBox(pen, look, placed, depth * ROW - scrollTop);
        else this.#drawRest(pen, look, placed, depth * ROW - scrollTop);
      }
  }

  #drawRest(pen, look, { x, width }, y) {
    pen.globalAlpha = 1;
    pen.fillStyle = look.rest;
    pen.fillRect(x, y, width - 0.5, FlameView.ROW - 1);
  }

  #drawBox(pen, look, { box, x, width }, y) {
    const [hue, saturation, lightness] = FlameView.#colour(box), { name } = box.frame;
    const matches = this.matches?.[box.frame.id], room = Math.floor((width - 8) / look.em);
    pen.globalAlpha = box.depth < this.focus.depth || (this.matches && !matches) ? 0.5 : 1;
    pen.fillStyle = matches ? look.match
      : look.dark ? `hsl(${hue} ${saturation * 0.7}% ${72 - lightness / 1.8}%)`
        : `hsl(${hue} ${saturation}% ${lightness}%)`;
    pen.fillRect(x, y, width - (width > 4 ? 1 : 0.5), FlameView.ROW - 1);
    pen.fillStyle = pen.strokeStyle = look.ink;
    if (box.frame === this.selected && width > 6)
      pen.strokeRect(x + 0.5, y + 0.5, width - 2, FlameView.ROW - 2);
    if (room >= 3) pen.fillText(label(name, room), x + 4, y + 13);
  }
}
