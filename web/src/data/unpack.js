// Undoes the packing of columns that src/render/html/pack.c describes.

const DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const [NULL_TOKEN, REPEAT_TOKEN, FIRST_DIFFERENCE_TOKEN] = [0, 1, 2];
const [LEAST_DIGITS, CODES_IN_A_DECADE, LEAST_EXPONENT] = [1000, 9000, -30];

const digitValues = new Uint8Array(128);
[...DIGITS].forEach((digit, value) => (digitValues[digit.charCodeAt(0)] = value));

/**
 * @typedef {object} PackedColumn
 * @property {string} name
 * @property {string} unit
 * @property {string} meaning
 * @property {(number | null)[]} [values]
 * @property {string} [packed]
 * @property {string[]} [words]
 * @property {Record<number, string>} [shortWords] for those of the words that are long
 * @property {boolean} [rounded]
 */

/** @param {string} packed */
function readTokens(packed) {
  const tokens = [];
  for (let i = 0, token = 0, weight = 1; i < packed.length; i++) {
    const digit = digitValues[packed.charCodeAt(i)];
    token += (digit % 32) * weight;
    weight *= 32;
    if (digit >= 32) continue;
    tokens.push(token);
    token = 0;
    weight = 1;
  }
  return tokens;
}

/** @param {number[]} tokens */
function readCodes(tokens) {
  const codes = [];
  for (let i = 0, code = 0; i < tokens.length; i++) {
    const repeats = tokens[i] === REPEAT_TOKEN;
    const token = tokens[repeats ? i - 1 : i];
    const zigzag = token - FIRST_DIFFERENCE_TOKEN;
    const difference = zigzag % 2 ? -(zigzag + 1) / 2 : zigzag / 2;
    for (let count = repeats ? tokens[++i] : 1; count > 0; count--)
      codes.push(token === NULL_TOKEN ? null : (code += difference));
  }
  return codes;
}

/** @param {number} code */
function unround(code) {
  if (code === 0) return 0;
  const position = Math.abs(code) - 1;
  const digits = Math.sign(code) * (LEAST_DIGITS + (position % CODES_IN_A_DECADE));
  const exponent = Math.floor(position / CODES_IN_A_DECADE) + LEAST_EXPONENT - 3;
  return exponent < 0 ? digits / 10 ** -exponent : digits * 10 ** exponent;
}

/**
 * @param {PackedColumn} column
 * @returns {(number | string | null)[]}
 */
export function unpack({ values, packed = "", words, rounded }) {
  if (values) return values;
  const codes = readCodes(readTokens(packed));
  if (words) return codes.map((code) => (code === null ? null : words[code]));
  return rounded ? codes.map((code) => (code === null ? null : unround(code))) : codes;
}
