// Reads the data, and redraws the views whenever the user chooses something.
import { readAddress, writeAddress } from "./address.js";
import { DetailPane } from "./detail.js";
import { $, isDark, onKeys } from "./dom.js";
import { FlameView } from "./flame.js";
import { FunctionTable } from "./functions.js";
import { Model } from "./model.js";
import { Timeline } from "./timeline.js";
import { Toolbar } from "./toolbar.js";

// A large profile is packed: its JSON is gzipped, and then in base64.
async function unpacked(text) {
  const binary = atob(text), bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

class Page {
  constructor(data) {
    const model = this.model = new Model(data), choose = this.choose.bind(this);
    model.state = readAddress();
    this.toolbar = new Toolbar(model, choose);
    this.timeline = new Timeline(model, choose);
    this.flame = new FlameView(model, choose);
    this.table = new FunctionTable(model, choose);
    this.detail = new DetailPane(model, choose);
    this.#listen();
    if (!location.hash) this.choose({ search: data.search }, { minor: true });
    else this.show();
  }

  choose(choices, { minor = false } = {}) {
    this.model.state = { ...this.model.state, ...choices };
    this.show();
    writeAddress(this.model.state, minor);
  }

  show() {
    this.timeline.show();
    const selected = this.table.show();
    this.flame.show(this.model.state.function ? selected : null);
    this.detail.show(selected);
    this.toolbar.show(this.flame, this.table);
  }

  #setTheme(dark) {
    document.documentElement.classList.toggle("dark", dark);
    this.show();
  }

  #nextMatch(step) {
    const next = this.model.matches && this.table.neighbour(step);
    if (!next) return;
    this.choose({ function: next.key }, { minor: true });
    this.flame.reveal(next);
  }

  #undoLatest() {
    const [, undoing = { search: "" }] = this.toolbar.narrowings(this.flame).at(-1) ?? [];
    this.choose(undoing);
  }

  #listen() {
    const darkness = matchMedia("(prefers-color-scheme: dark)");
    document.documentElement.classList.toggle("dark", darkness.matches);
    darkness.onchange = () => this.#setTheme(darkness.matches);
    $("#theme").onclick = () => this.#setTheme(!isDark());
    $("#ask").onclick = () => $("#help").showModal();
    $("#previous").onclick = () => this.#nextMatch(-1);
    $("#next").onclick = () => this.#nextMatch(1);
    const sizes = new ResizeObserver(() => this.show());
    for (const { pane } of [this.timeline, this.flame, this.table]) sizes.observe(pane);
    addEventListener("popstate", () => {
      this.model.state = readAddress();
      this.show();
    });
    onKeys($("#search"), {
      Enter: event => this.#nextMatch(event.shiftKey ? -1 : 1),
      Escape: () => {
        this.choose({ search: "" });
        this.table.pane.focus();
      },
    });
    this.#listenForShortcuts();
  }

  // body.html lists these for the user.
  #listenForShortcuts() {
    const press = id => () => $(id).hidden || $(id).click();
    const step = kind => () => this.detail.addStep(kind);
    const shortcuts = {
      "/": () => $("#search").select(), "n": press("#next"), "N": press("#previous"),
      "i": press("#invert"), "o": press("#own"), "r": press("#recursion"), "s": press("#start-up"),
      "f": step("focus"), "F": step("focus-dso"), "x": step("fold"), "X": step("fold-dso"),
      "?": press("#ask"), "Escape": () => this.#undoLatest(),
    };
    const unlessTyping = action => event =>
      event.target.matches("input, select") || $("#help").open ? false : action();
    onKeys(document.body, Object.fromEntries(
      Object.entries(shortcuts).map(([key, action]) => [key, unlessTyping(action)])));
  }
}

const { type, text: stored } = $("#profile");
const pageData = type === "application/json" ? JSON.parse(stored) : await unpacked(stored);
document.body.ariaBusy = false;
new Page(pageData);
performance.mark("usable");
