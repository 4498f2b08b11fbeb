"use strict";
// The numbers behind the page. html.c describes the arrays.

class Sum {
  samples = 0;
  value = 0;
  samplesBefore = 0;
  valueBefore = 0;

  add(other) {
    this.samples += other.samples;
    this.value += other.value;
    this.samplesBefore += other.samplesBefore;
    this.valueBefore += other.valueBefore;
  }
}

// One event's tree, weighed for one task or, if that is null, for all.
class Profile {
  constructor(event, task) {
    const count = event.nodes.length / 2;
    this.event = event;
    this.frames = event.frames.map(([name, dso, dsoNumber, kind], id) =>
      ({ id, name, dso, dsoNumber, kind, lowerName: name.toLowerCase() }));
    this.parent = Int32Array.from({ length: count }, (_, node) => node - event.nodes[2 * node]);
    this.frameOf = Int32Array.from({ length: count }, (_, node) => event.nodes[2 * node + 1]);
    this.self = new Array(count);
    this.total = new Array(count);
    this.#weigh(event.weights, task, "samples", "value");
    this.#weigh(event.baseline ?? [], null, "samplesBefore", "valueBefore");

    this.firstChild = new Int32Array(count);
    this.nextSibling = new Int32Array(count);
    for (let node = count - 1; node > 0; node--) {
      if (!this.total[node]) continue;
      const parent = this.parent[node];
      (this.total[parent] ??= new Sum()).add(this.total[node]);
      this.nextSibling[node] = this.firstChild[parent];
      this.firstChild[parent] = node;
    }
    this.whole = this.total[0] ??= new Sum();
  }

  #weigh(weights, task, samples, value) {
    for (let i = 0; i < weights.length; i += 4) {
      if (task !== null && weights[i + 1] !== task) continue;
      for (const sums of [this.self, this.total]) {
        const sum = sums[weights[i]] ??= new Sum();
        sum[samples] += weights[i + 2];
        sum[value] += weights[i + 3];
      }
    }
  }

  percent(sum) {
    return 100 * sum.value / (this.whole.value || 1);
  }

  // The change in share since the baseline. The test is that of util/profile/diff.c.
  change(sum) {
    const { samples, samplesBefore, valueBefore } = this.whole;
    const after = this.percent(sum), before = 100 * sum.valueBefore / (valueBefore || 1);
    const pooled = (sum.samples + sum.samplesBefore) / (samples + samplesBefore);
    const grain = 1 / samples + 1 / samplesBefore;
    const varianceOf = (part, own, all) =>
      own && own < all ? (part * (1 - part)) ** 2 * (1 / own + 1 / (all - own)) : 0;
    const variance = Math.max(pooled * (1 - pooled) * grain,
      varianceOf(before / 100, sum.samplesBefore, samplesBefore) +
      varianceOf(after / 100, sum.samples, samples));
    const noise = 100 * (3.29 * Math.sqrt(variance) + grain / 2);
    return {
      points: after - before,
      relative: (after - before) / Math.max(after, before),
      significant: Math.abs(after - before) > noise,
    };
  }

  // Each function's self and total, with recursion counted once.
  functions() {
    const rows = this.frames.map(frame => ({ frame, self: new Sum(), total: new Sum(), open: 0 }));
    for (let node = this.firstChild[0]; node;) {
      const row = rows[this.frameOf[node]];
      if (this.self[node]) row.self.add(this.self[node]);
      if (!row.open++) row.total.add(this.total[node]);

      let next = this.firstChild[node];
      for (; node && !next; node = this.parent[node]) {
        rows[this.frameOf[node]].open--;
        next = this.nextSibling[node];
      }
      node = next;
    }
    return rows.filter(row => row.total.samples || row.total.samplesBefore);
  }

  // The share of the stacks that hold one of the frames marked in `matches`.
  percentMatching(matches) {
    const within = new Uint8Array(this.parent.length), sum = new Sum();
    for (let node = 1; node < within.length; node++) {
      within[node] = within[this.parent[node]] || matches[this.frameOf[node]];
      if (within[node] && this.self[node]) sum.add(this.self[node]);
    }
    return this.percent(sum);
  }
}

// A box of the flame graph. Its children are worked out when they are first drawn.
class Box {
  #children = null;
  sum = new Sum();
  cursors = []; // where its stacks have got to: [node, their sum]

  constructor(profile, inverted, frame, parent) {
    Object.assign(this, { profile, inverted, frame, parent, depth: parent ? parent.depth + 1 : 0 });
  }

  static root(profile, inverted) {
    const root = new Box(profile, inverted, profile.frames[0], null);
    root.sum = profile.whole;
    root.cursors = [[0, profile.whole]];
    return root;
  }

  *#steps() {
    const { parent, firstChild, nextSibling, self, total } = this.profile;
    for (const [node, sum] of this.cursors) {
      if (!this.inverted) {
        for (let next = firstChild[node]; next; next = nextSibling[next]) yield [next, total[next]];
      } else if (node === 0) {
        for (let leaf = 1; leaf < self.length; leaf++) if (self[leaf]) yield [leaf, self[leaf]];
      } else if (parent[node]) {
        yield [parent[node], sum];
      }
    }
  }

  get children() {
    if (this.#children) return this.#children;
    const byFrame = new Map();
    for (const step of this.#steps()) {
      const frame = this.profile.frames[this.profile.frameOf[step[0]]];
      if (!byFrame.has(frame)) byFrame.set(frame, new Box(this.profile, this.inverted, frame, this));
      byFrame.get(frame).cursors.push(step);
      byFrame.get(frame).sum.add(step[1]);
    }
    return this.#children = [...byFrame.values()].sort((a, b) => b.sum.value - a.sum.value);
  }
}
