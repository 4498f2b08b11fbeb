// How a cost changed since the baseline, by the rules of util/profile/cost.c. A test holds the two
// to the same answers.
import { amountText } from "./text.js";

const NOISE_DEVIATIONS = 3.29, LEAST_CHANGE = 0.05, NANOSECONDS_PER_DRAW = 1e6;

function varianceOf({ amount, samples }, { isDuration }, { costFactor }) {
  const ticks = isDuration ? Math.floor(amount / costFactor / NANOSECONDS_PER_DRAW) : 0;
  return amount ** 2 / Math.max(samples, ticks, 1);
}

// 1 if it grew beyond noise, -1 if it shrank, and otherwise 0.
export function verdictOf({ event, data }, sum) {
  const change = sum.amount - sum.before.amount;
  const variance = varianceOf(sum, event, data.recording) +
    varianceOf(sum.before, event, data.baseline);
  const noise = Math.max(NOISE_DEVIATIONS * Math.sqrt(variance), LEAST_CHANGE * sum.before.amount);
  return Math.abs(change) > noise ? Math.sign(change) : 0;
}

export const verdictClass = (model, sum) => ["shrank", "faint", "grew"][verdictOf(model, sum) + 1];

const signed = (number, text) => `${number < 0 ? "−" : "+"}${text}`;

export function changeText({ amount, before }, unit) {
  return signed(amount - before.amount, amountText(Math.abs(amount - before.amount), unit));
}

export function growthText({ amount, before }) {
  if (!amount || !before.amount) return amount ? "new" : before.amount ? "gone" : "";
  const percent = 100 * (amount / before.amount - 1);
  return signed(percent, `${Math.abs(percent).toFixed(Math.abs(percent) < 99.95 ? 1 : 0)}%`);
}

// The data has a colour for noise, and for each verdict some that grow stronger with the change.
export function changeColours(model, sum) {
  const { colours } = model.data;
  const shades = [colours.shrank, [colours.noise], colours.grew][verdictOf(model, sum) + 1];
  const greater = Math.max(sum.amount, sum.before.amount);
  const part = greater && Math.abs(sum.amount - sum.before.amount) / greater;
  return shades[Math.min(Math.floor(part * shades.length), shades.length - 1)];
}
