// Everything that the views show, worked out from the page's data and the user's choices. Each part
// is kept until something that it rests on changes. page-data.c describes the data.
import { splitOnce } from "./address.js";
import { Memory } from "./memory.js";
import { Pattern } from "./pattern.js";
import { NONE, STEPS, Tree, folded, grouped } from "./tree.js";
import { BASELINE, LEFT_OUT, RECORDING, Weights } from "./weights.js";

const LANE_GROUPS = ["process", "thread"];

// In the address a function goes by its name, with a number after it if it has namesakes.
function giveKeys(functions) {
  const byKey = new Map();
  functions.forEach((each, id) => {
    each.id = id;
    each.key = each.name;
    for (let number = 2; byKey.has(each.key); number++) each.key = `${each.name}~${number}`;
    byKey.set(each.key, each);
  });
  return byKey;
}

// The data gives each context its own tallies, and their nodes as differences.
function unpackTallies({ contexts, recording, baseline }) {
  const count = contexts.reduce((sum, { node }) => sum + node.length, 0);
  const tallies = {
    leaves: new Int32Array(count), column: new Int32Array(count), context: new Int32Array(count),
    samples: new Float64Array(count), amount: new Float64Array(count),
  };
  let tally = 0;
  contexts.forEach(({ node, column, samples, amount, scale, inBaseline }, context) => {
    const { costFactor } = inBaseline ? baseline : recording;
    for (let i = 0, leaf = 0; i < node.length; i++, tally++) {
      tallies.leaves[tally] = leaf += node[i];
      tallies.column[tally] = column[i];
      tallies.context[tally] = context;
      tallies.samples[tally] = samples[i];
      tallies.amount[tally] = (amount ?? samples)[i] * scale * costFactor;
    }
  });
  return tallies;
}

export class Model extends Memory {
  state = null; // see address.js
  #byKey;

  constructor(data) {
    super();
    this.data = data;
    this.functions = data.functions;
    this.#byKey = giveKeys(data.functions);
    this.compares = Boolean(data.baseline);
    this.tallies = unpackTallies(data);
    // The functions whose source the page holds have a node for each line.
    this.lineTree = Tree.fromDepths(data.nodes.depth, data.nodes.function, this.tallies.leaves);
  }

  #marks(test) {
    const marks = new Uint8Array(this.functions.length);
    this.functions.forEach((each, id) => marks[id] = test(each));
    return marks;
  }

  get event() {
    return this.data.events.find(({ name }) => name === this.state.event) ?? this.data.events[0];
  }

  get timeline() {
    return this.data.timelines[this.event.timeline];
  }

  // What each lane has of the event, in all.
  get laneAmounts() {
    const { event, data: { contexts, events, lanes }, tallies: { context, amount } } = this;
    return this.keep("lane amounts", [event], () => {
      const ofContext = new Float64Array(contexts.length), amounts = new Map();
      context.forEach((number, tally) => ofContext[number] += amount[tally]);
      contexts.forEach((each, i) => {
        for (const lane of events[each.event] === event ? this.withParents(lanes[each.lane]) : [])
          amounts.set(lane, (amounts.get(lane) ?? 0) + ofContext[i]);
      });
      return amounts;
    });
  }

  // The chosen lanes, without the threads that a process brings along.
  get lanes() {
    return this.keep("lanes", [this.state.lane.join()], () =>
      this.data.lanes.filter(({ id }) => this.state.lane.includes(id)));
  }

  // A lane, and those that include it.
  withParents(lane) {
    return lane ? [lane, ...this.withParents(this.data.lanes[lane.parent])] : [];
  }

  isChosen(lane) {
    const { lanes } = this;
    return !lanes.length || this.withParents(lane).some(each => lanes.includes(each));
  }

  // The chosen columns of the timeline, from the first to before the second; or null.
  get range() {
    const { columns, columnLength } = this.data.time;
    const [from, to] = this.state.time.split(",")
      .map(seconds => Math.min(Math.max(Math.round(1e9 * seconds / columnLength), 0), columns));
    return from < to ? [from, to] : null;
  }

  // The steps that the address names, less those that it names wrongly.
  get steps() {
    return this.state.step.map(text => [text, ...splitOnce(text, ":")])
      .filter(([, kind]) => Object.hasOwn(STEPS, kind))
      .map(([text, kind, name]) => ({ ...STEPS[kind], text, name }));
  }

  #sideOf({ event, lane, labels, inBaseline }) {
    const passes = this.data.events[event] === this.event &&
      (lane === null || this.isChosen(this.data.lanes[lane])) &&
      this.state.where.map(text => splitOnce(text, "="))
        .every(([attribute, value]) => (labels[attribute] ?? "N/A") === value);
    return !passes ? LEFT_OUT : inBaseline ? BASELINE : RECORDING;
  }

  // How each tally counts.
  get sides() {
    const { event, lanes, state } = this;
    return this.keep("sides", [event, lanes, state.time, state.where.join("\n")], () => {
      const { column, context } = this.tallies, sides = new Uint8Array(column.length);
      const ofContext = this.data.contexts.map(each => this.#sideOf(each));
      const [from, to] = this.range ?? [0, Infinity];
      for (let tally = 0; tally < sides.length; tally++)
        if (column[tally] >= from && column[tally] < to) sides[tally] = ofContext[context[tally]];
      return sides;
    });
  }

  #weigh(name, tree, sides = this.sides) {
    return this.keep(name, [tree, sides], () =>
      new Weights(tree, this.tallies, sides, this.compares));
  }

  // The stacks as the user has shaped them.
  get tree() {
    const shaped = this.steps.reduce((tree, { text, field, name, apply }, i) =>
      this.keep(`step ${i}`, [tree, text], () =>
        apply(tree, this.#marks(each => each[field] === name))), this.lineTree);
    if (!this.state.own) return shaped;
    return this.keep("own", [shaped], () => folded(shaped, this.#marks(({ own }) => !own)));
  }

  get weights() {
    return this.#weigh("weights", this.tree);
  }

  // The stacks that pass, as they were recorded.
  get lineWeights() {
    const { tree, sides, lineTree } = this;
    if (tree === lineTree) return this.weights;
    return this.#weigh("line weights", lineTree, this.keep("passing", [tree, sides], () =>
      sides.map((side, tally) => tree.leaves[tally] === NONE ? LEFT_OUT : side)));
  }

  // What a context is grouped under, and the choice that would show that group alone.
  #groupOf({ lane: number, labels }) {
    const { group } = this.state, { lanes } = this.data;
    if (!LANE_GROUPS.includes(group)) {
      const name = labels[group] ?? "N/A";
      return { name, choice: { where: [`${group}=${name}`] } };
    }
    const own = lanes[number];
    const lane = group === "process" && own.kind === "thread" ? lanes[own.parent] : own;
    return { name: `${lane.name} (${lane.number})`, choice: { lane: [lane.id] } };
  }

  // What the event's samples differ in.
  get groupings() {
    const { event, data: { lanes, contexts, events } } = this;
    return this.keep("groupings", [event], () => {
      const labels = contexts.filter(each => events[each.event] === event).map(each => each.labels);
      return [
        ...LANE_GROUPS.filter(wanted => lanes.filter(({ kind }) => kind === wanted).length > 1),
        ...[...new Set(labels.flatMap(Object.keys))]
          .filter(name => labels.some(each => each[name] !== labels[0][name])),
      ];
    });
  }

  // Groups are frames too, numbered after the functions.
  #grouped(tree) {
    const frames = [...this.functions], ids = new Map(), { context } = this.tallies;
    const ofContext = this.data.contexts.map(each => {
      if (this.data.events[each.event] !== this.event) return NONE;
      const { name, choice } = this.#groupOf(each), id = frames.length;
      if (!ids.has(name)) {
        ids.set(name, id);
        const { colours } = this.timeline?.states.find(state => state.name === name) ?? frames[0];
        frames.push({ id, name, key: name, choice, colours });
      }
      return ids.get(name);
    });
    return { frames, tree: grouped(tree, tally => ofContext[context[tally]]) };
  }

  get hidesStartUp() {
    return !this.state.startUp && !this.steps.some(({ title }) => title === "Focus");
  }

  // The flame graph's weights, and the frames that its nodes stand for.
  get flame() {
    const { tree, hidesStartUp, event, state: { group } } = this;
    const groups = this.groupings.includes(group) &&
      this.keep("groups", [tree, group, event], () => this.#grouped(tree));
    const weights = groups ? this.#weigh("group weights", groups.tree) : this.weights;
    return this.keep("flame", [weights, hidesStartUp], () =>
      ({ weights, hidesStartUp, frames: groups ? groups.frames : this.functions }));
  }

  // The node that has the self time of a stack which ends in `node`.
  ownerOf({ frame, parent }, node) {
    while (this.functions[frame[node]].givesSelf && parent[node] > 0 &&
           frame[parent[node]] < this.functions.length) node = parent[node];
    return node;
  }

  // A row for each function that has weight, by falling total.
  get rows() {
    const { weights, tree, functions } = this;
    return this.keep("rows", [weights], () => {
      const selves = weights.selvesBy(functions.length,
        node => tree.frame[this.ownerOf(tree, node)]);
      const totals = weights.totalsBy(functions.length, node => tree.frame[node]);
      return functions.filter(({ id }) => totals.size(id))
        .map(each => ({ function: each, self: selves.at(each.id), total: totals.at(each.id) }))
        .sort((a, b) => b.total.size - a.total.size);
    });
  }

  // Who calls `subject`, and whom it calls, each with the stacks in which that happens.
  callsOf(subject) {
    const { weights, functions, tree: { frame, parent } } = this;
    const listed = keyOf => {
      const sums = weights.totalsBy(functions.length, keyOf);
      return functions.filter(({ id }) => id && sums.size(id))
        .map(each => ({ function: each, sum: sums.at(each.id) }))
        .sort((a, b) => b.sum.size - a.sum.size);
    };
    return {
      callers: listed(node => frame[node] === subject.id ? frame[parent[node]] : NONE),
      callees: listed(node => frame[parent[node]] === subject.id ? frame[node] : NONE),
    };
  }

  // The weights of a function's lines, in the order of its source. Index 0 is for no line.
  linesOf(subject) {
    const { lineWeights, lineTree } = this, count = subject.source.lines.length + 1;
    const lineOf = node => lineTree.frame[node] === subject.id ? this.data.nodes.line[node] : NONE;
    return {
      selves: lineWeights.selvesBy(count, node => lineOf(this.ownerOf(lineTree, node))),
      totals: lineWeights.totalsBy(count, lineOf),
    };
  }

  functionByKey(key) {
    return this.#byKey.get(key);
  }

  // The functions and lanes that the search matches; null without a search.
  get matches() {
    const text = this.state.search.trim();
    return this.keep("matches", [text], () => {
      if (!text) return null;
      const pattern = new Pattern(text);
      return {
        functions: this.#marks(each => each.id > 0 && pattern.matchesFunction(each)),
        lanes: this.data.lanes.map(({ name, kind }) => kind !== "all" && pattern.matches(name)),
      };
    });
  }

  // The weight of the stacks that hold a match, in all and in each column of each lane.
  get matched() {
    const { matches, tree, sides } = this;
    return matches && this.keep("matched", [matches, tree, sides], () => {
      const { lanes, contexts, time } = this.data, { amount, column, context } = this.tallies;
      const holds = new Uint8Array(tree.size), byLane = new Map();
      const mark = (lane, tally) => {
        if (!byLane.has(lane)) byLane.set(lane, new Float64Array(time.columns));
        byLane.get(lane)[column[tally]] += amount[tally];
        if (lane.parent !== null) mark(lanes[lane.parent], tally);
      };
      let sum = 0;
      for (let node = 1; node < tree.size; node++)
        holds[node] = holds[tree.parent[node]] | matches.functions[tree.frame[node]];
      for (let tally = 0; tally < sides.length; tally++) {
        if (sides[tally] !== RECORDING || tree.leaves[tally] === NONE) continue;
        const { lane } = contexts[context[tally]];
        if (!holds[tree.leaves[tally]] && !matches.lanes[lane]) continue;
        sum += amount[tally];
        if (lane !== null) mark(lanes[lane], tally);
      }
      return { amount: sum, byLane };
    });
  }
}
