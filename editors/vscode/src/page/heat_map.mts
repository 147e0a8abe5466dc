// A buffer as a heat map.

import type { BufferChoice, Numbers } from '../protocol.js';
import { colourOf, decode, describeNumber, INFINITY_COLOUR, NAN_COLOUR, naturalWidth, toCells, type Cells } from './cells.mjs';
import { button, counted, element, fill, form, heading, note, problem, type Send } from './dom.mjs';

const CANVAS_WIDTH = 1024;
/** A cell's side on the canvas, and on the screen at most. */
const LARGEST_CELL = 64;
const LARGEST_ON_SCREEN = 28;
/** However small the cells are, a NaN gets a mark of this size on the canvas. */
const SMALLEST_MARK = 16;
const TALLEST_ON_SCREEN = 320;

function paint(canvas: HTMLCanvasElement, cells: Cells, numbers: Float64Array, { least = 0, greatest = 0 }: Numbers): void {
  const side = Math.min(LARGEST_CELL, Math.floor(CANVAS_WIDTH / Math.max(cells.columns, cells.rows)));
  canvas.width = cells.columns * side;
  canvas.height = cells.rows * side;
  canvas.style.maxWidth = `${cells.columns * Math.min(LARGEST_ON_SCREEN, TALLEST_ON_SCREEN / cells.rows)}px`;
  const pen = canvas.getContext('2d');
  if (!pen) return;

  // Lines between small cells would shimmer when the canvas is scaled.
  const inner = side - Math.floor(side / 32) * 2;
  const nans: [number, number][] = [];
  cells.shown.forEach((index, cell) => {
    const number = numbers[index];
    if (number === undefined) return;
    const [x, y] = [(cell % cells.columns) * side, Math.floor(cell / cells.columns) * side];
    pen.fillStyle = colourOf(number, least, greatest);
    pen.fillRect(x, y, inner, inner);
    if (Number.isNaN(number)) nans.push([x + inner / 2, y + inner / 2]);
  });

  // A cross, so that a NaN does not depend on its colour.
  const size = Math.max(inner, SMALLEST_MARK);
  const arm = size / 4;
  pen.fillStyle = NAN_COLOUR;
  pen.strokeStyle = 'white';
  pen.lineWidth = size / 9;
  for (const [x, y] of nans) {
    pen.fillRect(x - size / 2, y - size / 2, size, size);
    pen.beginPath();
    for (const slope of [arm, -arm]) {
      pen.moveTo(x - arm, y - slope);
      pen.lineTo(x + arm, y + slope);
    }
    pen.stroke();
  }
}

function key(colour: string, text: string): HTMLElement {
  const swatch = element('span', { className: 'swatch' });
  swatch.style.background = colour;
  return element('span', { className: 'key' }, swatch, text);
}

function scale({ least, greatest, type, nans, infinities, firstNan }: Numbers): HTMLElement {
  const ramp = element('span', { className: 'ramp' });
  ramp.style.background = `linear-gradient(to right, ${[0, 1, 2, 3, 4].map((step) => colourOf(step, 0, 4)).join(',')})`;
  return element('div', { className: 'scale' },
    least !== undefined && greatest !== undefined && (least === greatest
      ? key(colourOf(least, least, greatest), describeNumber(least, type))
      : element('span', { className: 'key' }, describeNumber(least, type), ramp, describeNumber(greatest, type))),
    firstNan !== undefined && key(NAN_COLOUR, `${counted(nans, 'NaN')}, first at [${firstNan}]`),
    infinities > 0 && key(INFINITY_COLOUR, `${infinities.toLocaleString('en')} infinite`));
}

export class HeatMapView {
  private readonly expression = element('input', { className: 'wide', placeholder: 'data or *data@100', ariaLabel: 'Expression' });
  private readonly width = element('input', { type: 'number', min: '1', placeholder: 'width', ariaLabel: 'Width' });
  private readonly header = element('div');
  private readonly names = element('span', { className: 'names' });
  private readonly picture = element('div');
  private choice: BufferChoice = { names: [], expression: '' };
  readonly root: HTMLElement;

  constructor(private readonly send: Send) {
    this.width.addEventListener('input', () => { this.draw(); });
    this.root = element('section', {}, this.header, this.picture,
      form(() => { send({ kind: 'plot', expression: this.expression.value }); },
        this.expression, this.width, element('button', { type: 'submit' }, 'Plot'), this.names));
    this.draw();
  }

  show(choice: BufferChoice): void {
    this.choice = choice;
    this.expression.value = choice.expression;
    fill(this.names, ...choice.names.filter((name) => name !== choice.expression).map((expression) =>
      button({ className: 'name' }, () => { this.send({ kind: 'plot', expression }); }, expression)));
    this.draw();
  }

  private draw(): void {
    const { expression, numbers: outcome } = this.choice;
    if (!outcome || 'error' in outcome) {
      fill(this.header, heading('Buffer', !outcome && note('Name an array or a device pointer.')));
      fill(this.picture, outcome && problem(outcome.error));
      return;
    }
    const buffer = outcome.value;
    const numbers = decode(buffer.data);
    const wanted = Math.floor(Number(this.width.value));
    const cells = toCells(numbers,
      wanted > 0 ? Math.min(wanted, numbers.length || 1) : buffer.width || naturalWidth(numbers.length));
    fill(this.header, heading('Buffer', element('code', {}, expression), note(
      (numbers.length < buffer.total ? `the first ${numbers.length.toLocaleString('en')} of ` : '') +
      `${buffer.total.toLocaleString('en')} × ${buffer.type}, in rows of ${cells.width}` +
      (cells.share > 1 ? `, ${cells.share} to a cell` : ''))));

    const canvas = element('canvas', { role: 'img', ariaLabel: `Heat map of ${expression}` });
    const readout = element('code', { className: 'readout' });
    paint(canvas, cells, numbers, buffer);
    canvas.addEventListener('mousemove', ({ clientX, clientY }) => {
      const box = canvas.getBoundingClientRect();
      const column = Math.floor((clientX - box.left) / box.width * cells.columns);
      const row = Math.floor((clientY - box.top) / box.height * cells.rows);
      const index = column >= 0 && column < cells.columns ? cells.shown[row * cells.columns + column] ?? -1 : -1;
      const number = numbers[index];
      fill(readout, number !== undefined && `[${index}] = ${describeNumber(number, buffer.type)}`);
    });
    canvas.addEventListener('mouseleave', () => { fill(readout); });
    const legend = scale(buffer);
    legend.append(readout);
    fill(this.picture, canvas, legend);
  }
}
