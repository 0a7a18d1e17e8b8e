// Values as people read them. What the mode cannot know is a dash.

export const UNKNOWN = "–";

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** @param {number | null} value */
export const count = (value) => value?.toLocaleString("en") ?? UNKNOWN;

/** @param {number} value */
export const roughly = (value) => compact.format(value);

/** @param {number} value @param {string} noun */
export const plural = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

/** @type {[number, string][]} */
const UNITS = [
  [86400e3, "d"],
  [3600e3, "h"],
  [60e3, "min"],
  [1e3, "s"],
];

/** @param {number} ms */
export function duration(ms) {
  const [size, unit] = UNITS.find(([size]) => ms >= size) ?? [1, "ms"];
  const value = ms / size;
  return `${value < 10 ? Number(value.toPrecision(2)) : Math.round(value)} ${unit}`;
}

/** @param {string} time */
export function relative(time) {
  const ahead = Date.parse(time) - Date.now();
  if (Math.abs(ahead) < 1000) return "now";
  const span = duration(Math.round(Math.abs(ahead) / 1000) * 1000);
  return ahead > 0 ? `in ${span}` : `${span} ago`;
}

/**
 * The first and last lines of an error, for a table: a traceback has its cause at the end.
 * @param {string} error
 */
export function gist(error) {
  const lines = error.trim().split(/\s*\n\s*/);
  return lines.length > 2 ? `${lines[0]} … ${lines.at(-1)}` : lines.join(" ");
}

/** @param {number[]} values */
export const sum = (values) => values.reduce((left, right) => left + right, 0);

/** The sum of what is known; null if there are values and none is. @param {(number | null)[]} values */
export function total(values) {
  if (values.length && values.every((value) => value === null)) return null;
  return sum(values.map(Number));
}
