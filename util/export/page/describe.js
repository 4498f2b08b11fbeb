// The wording that several views share.
import { changeText, growthText, verdictClass, verdictOf } from "./compare.js";
import { make } from "./dom.js";
import { amountText, countText, joined, percentOf, percentText } from "./text.js";

export function placeText({ inlined, binary, file }) {
  const fileName = file?.endsWith(binary) ? "" : file?.split("/").at(-1);
  return joined(inlined ? `inlined in ${binary}` : binary, fileName);
}

// A duration may be cut by the chosen time, so it has no number of samples.
export function samplesText({ event }, { samples }) {
  return event.isDuration ? "" : countText(samples, "sample");
}

export const shareOf = (model, sum) => percentOf(sum.amount, model.weights.whole.amount);

export function changeLine(model, sum) {
  const { unit } = model.event;
  return make(`span.${verdictClass(model, sum)}`,
    joined(changeText(sum, unit), growthText(sum), verdictOf(model, sum) ? "" : "within noise"));
}

export function sumLines(model, sum) {
  const { unit } = model.event, amount = amountText(sum.amount, unit);
  if (model.compares)
    return [`${amountText(sum.before.amount, unit)} → ${amount}`, changeLine(model, sum)];
  return [joined(percentText(shareOf(model, sum)), amount, samplesText(model, sum))];
}

// A cell with a share over its bar and the amount beside it; in a comparison, with the change.
export function weightCell(model, sum) {
  const { unit } = model.event;
  if (model.compares)
    return make(`div.weight.${verdictClass(model, sum)}`,
      make("span", changeText(sum, unit)), make("span.aside", growthText(sum)));

  const share = shareOf(model, sum);
  const cell = make(`div.weight.bar.${sum.amount ? "" : "faint"}`,
    make("span", percentText(share)), make("span.aside.faint", amountText(sum.amount, unit)));
  cell.style.setProperty("--share", `${share}%`);
  return cell;
}
