// Turns a buffer into the cells of a heat map.

const MOST_COLUMNS = 256;
const MOST_ROWS = 128;

/** From dark to light, so that it also reads in grey. */
const RAMP = [[24, 32, 84], [35, 96, 150], [34, 158, 148], [132, 205, 104], [250, 232, 92]];

export const NAN_COLOUR = '#ff2e88';
export const INFINITY_COLOUR = '#ff9330';

export interface Cells {
  /** How many numbers a row of the buffer has. */
  width: number;
  columns: number;
  rows: number;
  /** For each cell, the index of the number that it shows, or -1 past the end. */
  shown: Int32Array;
  /** How many numbers one cell stands for. */
  share: number;
}

export function decode(base64: string): Float64Array {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Float64Array(bytes.buffer);
}

/** A power of two that makes the map about four times as wide as it is high. */
export function naturalWidth(count: number): number {
  return Math.max(1, Math.min(count, Math.max(16, 2 ** Math.round(Math.log2(count * 4) / 2))));
}

function urgency(number: number): number {
  return Number.isNaN(number) ? 2 : Number.isFinite(number) ? 0 : 1;
}

/** A cell that stands for many shows a NaN if there is one, else an infinity, else the largest in size. */
export function toCells(numbers: Float64Array, width: number): Cells {
  const height = Math.ceil(numbers.length / width);
  const across = Math.ceil(width / MOST_COLUMNS);
  const down = Math.max(1, Math.ceil(height / MOST_ROWS));
  const columns = Math.ceil(width / across);
  const rows = Math.ceil(height / down);
  const shown = new Int32Array(columns * rows).fill(-1);
  numbers.forEach((number, index) => {
    const cell = Math.floor(index / width / down) * columns + Math.floor((index % width) / across);
    const rival = numbers[shown[cell] ?? -1];
    if (rival === undefined || (urgency(number) - urgency(rival) || Math.abs(number) - Math.abs(rival)) > 0) {
      shown[cell] = index;
    }
  });
  return { width, columns, rows, shown, share: across * down };
}

export function colourOf(number: number, least: number, greatest: number): string {
  if (Number.isNaN(number)) return NAN_COLOUR;
  if (!Number.isFinite(number)) return INFINITY_COLOUR;
  // In halves, since the whole range may be too large for a double.
  const part = greatest > least ? (number / 2 - least / 2) / (greatest / 2 - least / 2) || 0 : 0;
  const at = part * (RAMP.length - 1);
  const [low = [], high = []] = [RAMP[Math.floor(at)], RAMP[Math.ceil(at)]];
  return `rgb(${low.map((channel, i) => Math.round(channel + ((high[i] ?? 0) - channel) * (at % 1))).join(',')})`;
}

/** Numbers arrive as doubles: a float gets no more digits than it has, and a rounded integer says so. */
export function describeNumber(number: number, type: string): string {
  if (!Number.isFinite(number)) return Number.isNaN(number) ? 'NaN' : number > 0 ? 'inf' : '-inf';
  if (Object.is(number, -0)) return '-0';
  if (type === 'double' || Number.isSafeInteger(number)) return String(number);
  if (type !== 'float') return Number.isInteger(number) ? `≈${number}` : String(number);
  let digits = 1;
  while (digits < 9 && Math.fround(Number(number.toPrecision(digits))) !== number) digits++;
  return String(Number(number.toPrecision(digits)));
}
