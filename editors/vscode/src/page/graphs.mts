// Graphs, from top to bottom, with each node below all that it depends on.

import type { Graph, GraphNode, Graphs, Outcome } from '../protocol.js';
import { counted, element, fill, heading, note, problem } from './dom.mjs';

const SVG = 'http://www.w3.org/2000/svg';
const WIDTH = 200;
const HEIGHT = 38;
const GAP = 16;

interface Corner {
  x: number;
  y: number;
}

function layOut(nodes: GraphNode[]): { corners: Map<number, Corner>; width: number; height: number } {
  const depths = new Map<number, number>();
  const rows: number[][] = [];
  for (const { id, after } of nodes) {
    const depth = Math.max(-1, ...after.map((earlier) => depths.get(earlier) ?? -1)) + 1;
    depths.set(id, depth);
    (rows[depth] ??= []).push(id);
  }
  const widest = Math.max(0, ...rows.map((row) => row.length));
  const corners = new Map(rows.flatMap((row, depth) => row.map((id, column): [number, Corner] =>
    [id, { x: GAP + (column + (widest - row.length) / 2) * (WIDTH + GAP), y: depth * (HEIGHT + GAP) }])));
  return { corners, width: widest * (WIDTH + GAP) + GAP, height: Math.max(0, rows.length * (HEIGHT + GAP) - GAP) };
}

/** One that skips a row goes round the side, or it would seem to end at the node in between. */
function edge(from: Corner, to: Corner): SVGElement {
  const path = document.createElementNS(SVG, 'path');
  const [top, bottom] = [from.y + HEIGHT, to.y];
  path.setAttribute('d', bottom - top > GAP
    ? `M${from.x},${top - HEIGHT / 2} H${Math.min(from.x, to.x) - GAP / 2} V${bottom + HEIGHT / 2} H${to.x}`
    : `M${from.x + WIDTH / 2},${top} C${from.x + WIDTH / 2},${bottom} ${to.x + WIDTH / 2},${top} ${to.x + WIDTH / 2},${bottom}`);
  return path;
}

function box(node: GraphNode, { x, y }: Corner): HTMLElement {
  const made = element('div', {
    className: `node ${node.hasFocus ? 'focused' : ''}`,
    title: `${node.operation}\n${node.origin}`,
  },
  element('div', {}, element('b', {}, `${node.id} ${node.kind}`), element('span', { className: 'state' }, node.state)),
  element('code', {}, node.operation));
  made.dataset.state = node.state;
  Object.assign(made.style, { left: `${x}px`, top: `${y}px`, width: `${WIDTH}px`, height: `${HEIGHT}px` });
  return made;
}

function section(graph: Graph): HTMLElement {
  const { corners, width, height } = layOut(graph.nodes);
  const edges = document.createElementNS(SVG, 'svg');
  const drawing = element('div', { className: 'drawing' }, edges);
  Object.assign(drawing.style, { width: `${width}px`, height: `${height}px` });
  for (const node of graph.nodes) {
    const corner = corners.get(node.id);
    if (!corner) continue;
    drawing.append(box(node, corner));
    edges.append(...node.after.flatMap((id) => corners.get(id) ?? []).map((from) => edge(from, corner)));
  }
  return element('section', {},
    heading(`Graph ${graph.id}`, note(graph.heading.replace(/^Graph \d+, /, ''))),
    element('div', { className: 'graph' }, drawing),
    graph.nodes.length < graph.size && note(`${graph.nodes.length} of ${counted(graph.size, 'node')} are shown.`));
}

export class GraphsView {
  readonly root = element('div');

  show(outcome: Outcome<Graphs>): void {
    if ('error' in outcome) {
      fill(this.root, element('section', {}, heading('Graph'), problem(outcome.error)));
      return;
    }
    const { graphs, total } = outcome.value;
    fill(this.root, ...graphs.map(section),
      graphs.length < total && note(`"info graphs" in the console lists all ${total}.`));
    for (const frame of this.root.querySelectorAll('.graph')) {
      const node = frame.querySelector<HTMLElement>('.focused') ?? frame.querySelector<HTMLElement>('[data-state=running]');
      if (!node) continue;
      frame.scrollTop = node.offsetTop + (HEIGHT - frame.clientHeight) / 2;
      frame.scrollLeft = node.offsetLeft + (WIDTH - frame.clientWidth) / 2;
    }
  }
}
