// Searching, by the rules of util/profile/pattern.h. A test gives both the same cases.

export class Pattern {
  #expressions;

  constructor(text) {
    const flags = /\p{Lu}/u.test(text.replace(/\\./g, "")) ? "" : "i";
    this.wantsPaths = text.includes("/");
    this.#expressions = [new RegExp(text.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&"), flags)];
    try {
      const expression = new RegExp(text, flags);
      const matchesTooMuch = text.includes("()") || (expression.test("") && !text.startsWith("^"));
      if (!matchesTooMuch) this.#expressions.push(expression);
    } catch {
      // Not being an expression, it is plain text.
    }
  }

  matches(text) {
    return Boolean(text) && this.#expressions.some(expression => expression.test(text));
  }

  matchesFunction({ name, labels = [], binary, file = "" }) {
    const shownFile = this.wantsPaths ? file : file.slice(file.lastIndexOf("/") + 1);
    return [name, binary, shownFile, ...labels].some(text => this.matches(text));
  }
}
