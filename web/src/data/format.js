// Quantities as people read them, and as src/base/words.c says them on a terminal.

const TIMES = ["ns", "µs", "ms", "s"];
const BYTES = ["B", "kB", "MB", "GB", "TB"];
const FLOPS = ["FLOP", "kFLOP", "MFLOP", "GFLOP", "TFLOP", "PFLOP"];

/**
 * @param {number} value
 * @param {string[]} units each 1,000 times the last
 */
function sayScaled(value, units) {
  let unit = 0;
  for (; Math.abs(value) >= 999.5 && unit + 1 < units.length; unit++) value /= 1000;
  const size = Math.abs(value);
  const decimals = unit === 0 || size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2;
  return `${value.toFixed(decimals)}\u00a0${units[unit]}`;
}

/** @param {number} ns */
export function sayTime(ns) {
  return Math.abs(ns) < 0.5 ? "0" : sayScaled(ns, TIMES);
}

/** @param {number} bytes */
function sayBytes(bytes) {
  return sayScaled(bytes, BYTES);
}

/** @param {number} flops */
function sayFlops(flops) {
  return sayScaled(flops, FLOPS);
}

/** @param {number} share */
export function sayShare(share) {
  if (share > 0 && share < 0.0005) return "<0.1%";
  return `${(100 * share).toFixed(share !== 0 && Math.abs(share) < 0.0995 ? 1 : 0)}%`;
}

export const groupDigits = new Intl.NumberFormat("en").format;

/** @param {number} value */
export function sayNumber(value) {
  if (Math.abs(value) >= 10000) return groupDigits(Math.round(value));
  return String(Number(value.toPrecision(4)));
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function sayCount(count, noun) {
  return `${groupDigits(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * With a plus sign where it is due.
 * @param {number} change
 * @param {(value: number) => string} say
 */
export function sayChange(change, say = sayTime) {
  return `${change > 0 ? "+" : change < 0 ? "−" : ""}${say(Math.abs(change))}`;
}

/** @type {Map<string, (value: number) => string>} */
const sayers = new Map([
  ["ns", sayTime],
  ["time", sayTime],
  ["bytes", sayBytes],
  ["GiB", (bytes) => `${(bytes / 2 ** 30).toFixed(1)}\u00a0GiB`],
  ["bytes/s", (value) => `${sayBytes(value)}/s`],
  ["flops", sayFlops],
  ["flops/s", (value) => `${sayFlops(value)}/s`],
  ["share", sayShare],
]);

/**
 * @param {number | string | null} value
 * @param {string} unit as a schema or a column `unit` spells it
 */
export function sayValue(value, unit) {
  if (typeof value !== "number") return value ?? "–";
  return (sayers.get(unit) ?? sayNumber)(value);
}

/**
 * @param {string} kind
 * @param {string[]} units
 * @param {number} base
 * @returns {[string, {kind: string, size: number}][]}
 */
function scaleOf(kind, units, base = 1000) {
  return units.map((unit, power) => [unit.toLowerCase(), { kind, size: base ** power }]);
}

const UNITS = new Map([
  ...scaleOf("time", TIMES),
  ...scaleOf("time", ["ns", "us"]),
  ...scaleOf("bytes", BYTES),
  ...scaleOf("bytes", ["B", "KiB", "MiB", "GiB", "TiB"], 1024),
  ...scaleOf("flops", FLOPS),
  ["%", { kind: "share", size: 0.01 }],
]);

export const UNIT_PATTERN = `(?:${[...UNITS.keys()].join("|")})(?:/s)?`;

/**
 * Reads what sayValue() says. The value is NaN if it cannot, and a bare number has no kind.
 * @param {string} text
 */
export function readQuantity(text) {
  const [, digits, unit] = text.toLowerCase().match(/^(.*[\d.])\s*(.*?)(?:\/s)?$/) ?? [];
  const { kind = "", size = unit ? NaN : 1 } = UNITS.get(unit) ?? {};
  return { kind, value: Number(digits?.replaceAll(",", "")) * size };
}

/**
 * A column's or a part's name, without its unit.
 * @param {string} name
 */
export function sayName(name) {
  return name
    .replace(/_(ns|bytes_per_s)$/, "")
    .replaceAll("_", " ")
    .replace(/\b([dtcems]p|v?pp|mb[sn]|[cg]pu|io|[mh]fu|mape)(?=s?\b)/g, (word) =>
      word.toUpperCase(),
    );
}

/** @param {string} text */
export function capitalise(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
