// The boxes of a flame graph. A box's children are worked out when they are first drawn.
import { Sums } from "./weights.js";

class Box {
  #children = null;

  constructor(flame, frame, parent, sum) {
    Object.assign(this, { flame, frame, parent, sum, depth: parent ? parent.depth + 1 : 0 });
  }

  // The heaviest first.
  get children() {
    return this.#children ??= this.findChildren().sort((a, b) => b.sum.size - a.sum.size);
  }

  // The keys of the frames from under the root down to this box.
  get path() {
    const keys = [];
    for (let box = this; box.parent; box = box.parent) keys.push(box.frame.key);
    return keys.reverse();
  }

  // The box at the end of `path`, or as far along it as this graph goes.
  follow(path) {
    let box = this;
    for (const key of path) {
      const next = box.children.find(({ frame }) => frame.key === key);
      if (!next) break;
      box = next;
    }
    return box;
  }
}

// A node of the tree, over what it calls.
export class CallerBox extends Box {
  constructor(flame, node = 0, parent = null) {
    const { tree, total } = flame.weights;
    super(flame, flame.frames[tree.frame[node]], parent, total.at(node));
    this.node = node;
  }

  findChildren() {
    const { tree: { end }, total } = this.flame.weights, children = [];
    for (let node = this.node + 1; node < end[this.node]; node = end[node])
      if (total.size(node)) children.push(new CallerBox(this.flame, node, this));
    return children;
  }
}

// A box of the inverted graph, over its callers. It stands for the stacks that end in `leaves`,
// whose `next` nodes make its children.
export class CalleeBox extends Box {
  constructor(flame, frame, parent, { leaves, next }) {
    const { self, compares } = flame.weights, sum = new Sums(1, compares);
    for (const leaf of leaves) sum.add(0, self, leaf);
    super(flame, frame, parent, sum.at(0));
    Object.assign(this, { leaves, next });
  }

  // Groups stay on top. `ownerOf` gives the node at which a leaf's stack starts.
  static root(flame, ownerOf) {
    const { tree, self } = flame.weights;
    const stacksUnder = top => {
      const leaves = [];
      for (let node = top + 1; node < tree.end[top]; node++) if (self.size(node)) leaves.push(node);
      return { leaves, next: leaves.map(ownerOf) };
    };
    const root = new CalleeBox(flame, flame.frames[0], null, stacksUnder(0));
    const groups = new CallerBox(flame).children.filter(({ frame }) => frame.choice);
    if (groups.length)
      root.findChildren = () =>
        groups.map(({ frame, node }) => new CalleeBox(flame, frame, root, stacksUnder(node)));
    return root;
  }

  findChildren() {
    const { frames, weights: { tree } } = this.flame, byFrame = new Map();
    this.next.forEach((node, i) => {
      const frame = frames[tree.frame[node]];
      if (node === 0 || frame.choice) return;
      if (!byFrame.has(frame)) byFrame.set(frame, { leaves: [], next: [] });
      byFrame.get(frame).leaves.push(this.leaves[i]);
      byFrame.get(frame).next.push(tree.parent[node]);
    });
    return [...byFrame].map(([frame, stacks]) => new CalleeBox(this.flame, frame, this, stacks));
  }
}
