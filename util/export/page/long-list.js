// A long list of rows of one height, of which only those in view exist.
export class LongList {
  count = 0;

  // `body` lies in `scroller`, under a heading of `headingHeight` that stays in view.
  constructor(scroller, body, { rowHeight, headingHeight, makeRow }) {
    Object.assign(this, { scroller, body, rowHeight, headingHeight, makeRow });
    scroller.addEventListener("scroll", () => this.draw());
  }

  get rowsInView() {
    const room = this.scroller.clientHeight - this.headingHeight;
    return Math.max(1, Math.floor(room / this.rowHeight));
  }

  setCount(count) {
    this.count = count;
    this.body.style.height = `${count * this.rowHeight}px`;
  }

  draw() {
    const first = Math.floor(this.scroller.scrollTop / this.rowHeight), rows = [];
    for (let index = first; index < Math.min(this.count, first + this.rowsInView + 2); index++)
      rows.push(this.makeRow(index));
    this.body.style.paddingTop = `${first * this.rowHeight}px`;
    this.body.replaceChildren(...rows);
  }

  reveal(index) {
    const { scroller, rowHeight } = this, top = index * rowHeight;
    const least = top + rowHeight + this.headingHeight - scroller.clientHeight;
    scroller.scrollTop = Math.min(top, Math.max(scroller.scrollTop, least));
  }

  // Keys that take a cursor through the list. `move` gets the new index.
  cursorKeys(cursor, move) {
    const to = index => () => this.count && move(Math.max(0, Math.min(index(), this.count - 1)));
    return {
      ArrowDown: to(() => cursor() + 1), PageDown: to(() => cursor() + this.rowsInView),
      ArrowUp: to(() => cursor() - 1), PageUp: to(() => cursor() - this.rowsInView),
      Home: to(() => 0), End: to(() => this.count),
    };
  }
}
