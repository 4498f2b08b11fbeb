// The boxes of a flame graph. A box's children are worked out when they are first drawn.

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

// Whether `node` is a start-up frame that is left out, as are all above it.
function isLeftOut({ weights: { tree }, frames, hidesStartUp }, node) {
  while (hidesStartUp && frames[tree.frame[node]].startUp) node = tree.parent[node];
  return hidesStartUp && (node === 0 || Boolean(frames[tree.frame[node]].choice));
}

function entryOf(map, key, makeEntry) {
  if (!map.has(key)) map.set(key, makeEntry());
  return map.get(key);
}

// A function over what it calls. It has several `nodes` where it is called from several lines, or
// where frames that told them apart are folded away.
export class CallerBox extends Box {
  // Of the nodes that are `skipped`, only the self counts: what they call is drawn beside them.
  constructor(flame, frame, parent, { nodes, skipped }) {
    const { self, total } = flame.weights;
    super(flame, frame, parent, flame.weights.sumOf([total, nodes], [self, skipped]));
    this.nodes = nodes;
  }

  static root(flame) {
    return new CallerBox(flame, flame.frames[0], null, { nodes: [0], skipped: [] });
  }

  findChildren() {
    const { flame } = this, { tree, self, total } = flame.weights, byFrame = new Map();
    const visit = above => {
      for (let node = above + 1; node < tree.end[above]; node = tree.end[node]) {
        const frame = flame.frames[tree.frame[node]];
        const isSkipped = frame.startUp && isLeftOut(flame, node);
        if (isSkipped) visit(node);
        if (!(isSkipped ? self : total).size(node)) continue;
        const { nodes, skipped } = entryOf(byFrame, frame, () => ({ nodes: [], skipped: [] }));
        (isSkipped ? skipped : nodes).push(node);
      }
    };
    this.nodes.forEach(visit);
    return [...byFrame].map(([frame, entry]) => new CallerBox(flame, frame, this, entry));
  }
}

// A function over its callers, in the inverted graph. It stands for the stacks that end in
// `leaves`, whose `next` nodes make its children.
export class CalleeBox extends Box {
  constructor(flame, frame, parent, { leaves, next }) {
    super(flame, frame, parent, flame.weights.sumOf([flame.weights.self, leaves]));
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
    const groups = CallerBox.root(flame).children.filter(({ frame }) => frame.choice);
    if (groups.length)
      root.findChildren = () => groups.map(({ frame, nodes: [node] }) =>
        new CalleeBox(flame, frame, root, stacksUnder(node)));
    return root;
  }

  findChildren() {
    const { flame, leaves, next } = this, { tree } = flame.weights, byFrame = new Map();
    const isTop = !this.parent || this.frame.choice;
    for (let i = 0; i < next.length; i++) {
      const node = next[i], frame = flame.frames[tree.frame[node]];
      if (node === 0 || frame.choice) continue;
      if (frame.startUp && !isTop && isLeftOut(flame, node)) continue;
      const stacks = entryOf(byFrame, frame, () => ({ leaves: [], next: [] }));
      stacks.leaves.push(leaves[i]);
      stacks.next.push(tree.parent[node]);
    }
    return [...byFrame].map(([frame, stacks]) => new CalleeBox(flame, frame, this, stacks));
  }
}
