// What the nodes of a tree weigh, under one choice of tallies.
import { NONE } from "./tree.js";

// How a tally counts.
export const LEFT_OUT = 0, RECORDING = 1, BASELINE = 2;

// A row of numbers for each node or key: amount and samples, and in a comparison the baseline's.
class Sums {
  constructor(count, compares) {
    this.width = compares ? 4 : 2;
    this.numbers = new Float64Array(count * this.width);
  }

  add(index, other, otherIndex) {
    const { width, numbers } = this, to = index * width, from = otherIndex * width;
    numbers[to] += other.numbers[from];
    numbers[to + 1] += other.numbers[from + 1];
    if (width === 2) return;
    numbers[to + 2] += other.numbers[from + 2];
    numbers[to + 3] += other.numbers[from + 3];
  }

  // In a comparison both recordings count, so that what vanished still takes room.
  size(index) {
    const { width, numbers } = this;
    return numbers[index * width] + (width > 2 ? numbers[index * width + 2] : 0);
  }

  at(index) {
    const { width, numbers } = this, first = index * width;
    return {
      amount: numbers[first], samples: numbers[first + 1], size: this.size(index),
      before: width > 2 ? { amount: numbers[first + 2], samples: numbers[first + 3] } : null,
    };
  }
}

export class Weights {
  #scratch;

  // `sides` says how each tally counts.
  constructor(tree, { amount, samples }, sides, compares) {
    Object.assign(this, { tree, compares });
    this.#scratch = new Sums(1, compares);
    this.self = new Sums(tree.size, compares);
    this.total = new Sums(tree.size, compares);

    const { numbers, width } = this.self;
    for (let tally = 0; tally < sides.length; tally++) {
      if (sides[tally] === LEFT_OUT || tree.leaves[tally] === NONE) continue;
      const first = tree.leaves[tally] * width + (sides[tally] === BASELINE ? 2 : 0);
      numbers[first] += amount[tally];
      numbers[first + 1] += samples[tally];
    }
    this.total.numbers.set(numbers);
    for (let node = tree.size - 1; node > 0; node--)
      this.total.add(tree.parent[node], this.total, node);
    this.whole = this.total.at(0);
  }

  // Each of `parts` is `self` or `total`, and the nodes to take from it.
  sumOf(...parts) {
    this.#scratch.numbers.fill(0);
    for (const [sums, nodes] of parts) for (const node of nodes) this.#scratch.add(0, sums, node);
    return this.#scratch.at(0);
  }

  // For each of `count` keys, the stacks with a node that has it. A stack counts once for a key.
  totalsBy(count, keyOf) {
    const { end, size } = this.tree, sums = new Sums(count, this.compares);
    const countedUpTo = new Int32Array(count);
    for (let node = 1; node < size;) {
      if (!this.total.size(node)) {
        node = end[node];
        continue;
      }
      const key = keyOf(node);
      if (key !== NONE && node >= countedUpTo[key]) {
        sums.add(key, this.total, node);
        countedUpTo[key] = end[node];
      }
      node++;
    }
    return sums;
  }

  // For each of `count` keys, the stacks that end in a node that has it.
  selvesBy(count, keyOf) {
    const sums = new Sums(count, this.compares);
    for (let node = 1; node < this.tree.size; node++) {
      const key = this.self.size(node) ? keyOf(node) : NONE;
      if (key !== NONE) sums.add(key, this.self, node);
    }
    return sums;
  }
}
