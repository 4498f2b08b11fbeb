// Keeps what was worked out until something that it rests on changes.
export class Memory {
  #kept = new Map();

  // The value before the latest is kept too, as the user often goes back.
  keep(name, inputs, compute) {
    const all = this.#kept.get(name) ?? [];
    const kept = all.find(each => areSame(each.inputs, inputs)) ?? { inputs, value: compute() };
    if (kept !== all[0]) this.#kept.set(name, [kept, ...all.slice(0, 1)]);
    return kept.value;
  }

  // Whether `inputs` differ from those of the last call with this name.
  hasChanged(name, inputs) {
    const before = this.#kept.get(name);
    this.#kept.set(name, inputs);
    return !before || !areSame(before, inputs);
  }
}

const areSame = (these, those) => these.every((input, i) => input === those[i]);
