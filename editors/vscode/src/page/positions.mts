// Positions in a grid or a block.

import type { Triple } from '../protocol.js';

export function volume([x, y, z]: Triple): number {
  return x * y * z;
}

export function indexOf([x, y, z]: Triple, [width, height]: Triple): number {
  return x + width * (y + height * z);
}

export function positionOf(index: number, [width, height]: Triple): Triple {
  return [index % width, Math.floor(index / width) % height, Math.floor(index / (width * height))];
}

function rank([, height, depth]: Triple): number {
  return depth > 1 ? 3 : height > 1 ? 2 : 1;
}

/** Leaves out the dimensions that `extent` does not use. */
export function describePosition(position: Triple, extent: Triple): string {
  return rank(extent) === 1 ? String(position[0]) : `(${position.slice(0, rank(extent)).join(',')})`;
}

export function describeExtent(extent: Triple): string {
  return extent.slice(0, rank(extent)).join('×');
}

/** "3", "3,1" or "(3, 1, 0)". Nothing at all is the origin. */
export function parsePosition(text: string): Triple | undefined {
  const words = text.split(/[\s,()]+/).filter(Boolean);
  if (words.length > 3 || !words.every((word) => /^\d+$/.test(word))) return undefined;
  const [x = 0, y = 0, z = 0] = words.map(Number);
  return [x, y, z];
}
