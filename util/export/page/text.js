// Figures and names as people read them.

const UNITS = {
  nanoseconds: { step: 1000, multiples: ["ns", "µs", "ms", "s"] },
  bytes: { step: 1024, multiples: ["B", "KiB", "MiB", "GiB", "TiB"] },
};
const wholeNumbers = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const largeNumbers =
  new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

// Time and bytes are as unit__format() writes them, which a test holds them to.
export function amountText(amount, unit) {
  if (!UNITS[unit]) return (amount < 1e5 ? wholeNumbers : largeNumbers).format(amount);
  const { step, multiples } = UNITS[unit];
  let multiple = 0;
  for (; multiple + 1 < multiples.length && Math.round(Math.abs(amount)) >= step; multiple++)
    amount /= step;
  const size = Math.abs(amount);
  const decimals = multiple === 0 || size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2;
  return `${amount.toFixed(decimals)} ${multiples[multiple]}`;
}

export const timeText = nanoseconds => amountText(nanoseconds, "nanoseconds");
export const percentOf = (part, whole) => whole ? 100 * part / whole : 0;
export const percentText = percent => `${percent.toFixed(2)}%`;

export function countText(count, noun, plural = `${noun}s`) {
  return `${wholeNumbers.format(count)} ${count === 1 ? noun : plural}`;
}

export const joined = (...parts) => parts.filter(Boolean).join(" · ");

// A function's `labels` are ever shorter forms of its name. The last is cut if even it is too long.
export function labelWithin({ name, labels = [] }, room) {
  const forms = [name, ...labels];
  return forms.find(form => form.length <= room) ?? `${forms.at(-1).slice(0, room - 1)}…`;
}
