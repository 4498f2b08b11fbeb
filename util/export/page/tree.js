// Stacks merged into a tree, and the ways to make one tree from another. A tree has no weights, so
// it serves every choice of event, lanes and time.

export const NONE = -1;

// Nodes are numbered depth first from the root, 0, so those under a node run up to its `end`.
export class Tree {
  // `frame` gives each node's function, and `leaves` each tally's node or NONE.
  constructor(parent, frame, leaves) {
    Object.assign(this, { parent, frame, leaves, size: parent.length });
    this.end = new Int32Array(this.size);
    for (let node = this.size - 1; node >= 0; node--) {
      this.end[node] ||= node + 1;
      if (node) this.end[parent[node]] ||= this.end[node];
    }
  }

  static fromDepths(depths, frames, leaves) {
    const parent = new Int32Array(depths.length), path = [];
    for (let node = 0; node < depths.length; node++) {
      parent[node] = node ? path[depths[node] - 1] : NONE;
      path[depths[node]] = node;
    }
    return new Tree(parent, Int32Array.from(frames), leaves);
  }
}

function doubled(numbers) {
  const larger = new Int32Array(2 * numbers.length);
  larger.set(numbers);
  return larger;
}

// A tree under construction. Only the root's children are sure to differ in their functions: the
// views add up the others as they need to, which is quicker than to merge them all here.
class TreeBuilder {
  size = 1;
  #outermost = new Map();

  constructor(expectedSize) {
    this.parent = new Int32Array(expectedSize);
    this.frame = new Int32Array(expectedSize);
  }

  child(parent, frame) {
    if (parent === 0) {
      if (this.#outermost.has(frame)) return this.#outermost.get(frame);
      this.#outermost.set(frame, this.size);
    }
    if (this.size === this.parent.length) {
      this.parent = doubled(this.parent);
      this.frame = doubled(this.frame);
    }
    this.parent[this.size] = parent;
    this.frame[this.size] = frame;
    return this.size++;
  }

  // Renumbers the nodes, and `leaves` with them, depth first.
  finish(leaves) {
    const { size } = this, below = new Int32Array(size), next = new Int32Array(size);
    const number = new Int32Array(size);
    const parent = new Int32Array(size), frame = new Int32Array(size);
    for (let node = size - 1; node > 0; node--) below[this.parent[node]] += below[node] + 1;
    parent[0] = NONE;
    next[0] = 1;
    for (let node = 1; node < size; node++) {
      const place = number[node] = next[this.parent[node]];
      next[this.parent[node]] += below[node] + 1;
      next[node] = place + 1;
      parent[place] = number[this.parent[node]];
      frame[place] = this.frame[node];
    }
    for (let tally = 0; tally < leaves.length; tally++)
      if (leaves[tally] !== NONE) leaves[tally] = number[leaves[tally]];
    return new Tree(parent, frame, leaves);
  }
}

// `place` gives the new node for a frame, from the new node of its caller, which for the outermost
// frames is `start`. It sees the old nodes in their order.
function reshaped(tree, start, place) {
  const builder = new TreeBuilder(tree.size), moved = new Int32Array(tree.size);
  const leaves = new Int32Array(tree.leaves.length);
  moved[0] = start;
  for (let node = 1; node < tree.size; node++)
    moved[node] = place(builder, moved[tree.parent[node]], tree.frame[node], node);
  for (let tally = 0; tally < leaves.length; tally++) {
    const leaf = tree.leaves[tally];
    // A stack that would be left empty keeps its innermost frame.
    leaves[tally] = leaf === NONE ? NONE : moved[leaf] || builder.child(0, tree.frame[leaf]);
  }
  return builder.finish(leaves);
}

// In these, `marked` has a 1 for each function that is meant.

function focused(tree, marked) {
  return reshaped(tree, NONE, (builder, caller, frame) =>
    caller !== NONE || marked[frame] ? builder.child(Math.max(caller, 0), frame) : NONE);
}

export function folded(tree, marked) {
  return reshaped(tree, 0, (builder, caller, frame) =>
    marked[frame] ? caller : builder.child(caller, frame));
}

function withoutRecursion(tree, { length: functionCount }) {
  // A function's nodes before this are under another of its own. No others need a search.
  const recursUpTo = new Int32Array(functionCount);
  return reshaped(tree, 0, (builder, caller, frame, old) => {
    if (old >= recursUpTo[frame]) recursUpTo[frame] = tree.end[old];
    else for (let node = caller; node > 0; node = builder.parent[node])
      if (builder.frame[node] === frame) return node;
    return builder.child(caller, frame);
  });
}

// The steps of util/profile/reshape.h, by the same names. A test gives both the same stacks.
export const STEPS = {
  "focus": { field: "name", apply: focused, title: "Focus" },
  "fold": { field: "name", apply: folded, title: "Fold" },
  "focus-dso": { field: "binary", apply: focused, title: "Focus" },
  "fold-dso": { field: "binary", apply: folded, title: "Fold" },
  "collapse-recursion": { apply: withoutRecursion },
};

// Puts each tally's stack under one more frame, `groupOf(tally)`; or drops it, for NONE.
export function grouped(tree, groupOf) {
  const builder = new TreeBuilder(tree.size), leaves = new Int32Array(tree.leaves.length);
  // Where each node went for the group that it was last seen in. Tallies come by context.
  const moved = new Int32Array(tree.size), movedFor = new Int32Array(tree.size), path = [];
  for (let tally = 0; tally < leaves.length; tally++) {
    const group = groupOf(tally);
    let node = tree.leaves[tally];
    leaves[tally] = NONE;
    if (node === NONE || group === NONE) continue;
    for (; node > 0 && movedFor[node] !== group; node = tree.parent[node]) path.push(node);
    let place = node > 0 ? moved[node] : builder.child(0, group);
    while (path.length) {
      node = path.pop();
      place = moved[node] = builder.child(place, tree.frame[node]);
      movedFor[node] = group;
    }
    leaves[tally] = place;
  }
  return builder.finish(leaves);
}
