// The blocks of each dispatch, and the lanes of the focused wave.

import type { Dispatch, Grid, Outcome, Triple, Wave } from '../protocol.js';
import { button, counted, element, fill, form, heading, note, problem, type Child, type Send } from './dom.mjs';
import { Places } from './places.mjs';
import { describeExtent, describePosition, indexOf, parsePosition, positionOf, volume } from './positions.mjs';

const BLOCKS_ON_A_PAGE = 256;
/** Rows of the grid's own length fit the panel up to this. */
const LONGEST_ROW = 32;

export class GridView {
  readonly root = element('div');
  private readonly places = new Places();
  /** By dispatch, where the user has turned away from the page with the focus. */
  private readonly pages = new Map<number, number>();
  private grid: Grid = { dispatches: [], places: [] };

  constructor(private readonly send: Send) {}

  show(outcome: Outcome<Grid>): void {
    if ('error' in outcome) {
      fill(this.root, element('section', {}, heading('Grid'), problem(outcome.error)));
      return;
    }
    this.grid = outcome.value;
    this.places.update(this.grid.places);
    this.pages.clear();
    this.draw();
  }

  private draw(): void {
    const { dispatches, places } = this.grid;
    fill(this.root,
      dispatches.length === 0 && element('section', {}, heading('Grid', note('No kernel is running.'))),
      ...dispatches.flatMap((dispatch) => {
        const focused = dispatch.waves.find((wave) => wave.threadId === this.grid.focus?.threadId);
        return [this.blocks(dispatch, focused), focused && this.lanes(dispatch, focused)];
      }),
      places.length > 0 && this.places.legend(this.grid, this.send));
  }

  private blocks(dispatch: Dispatch, focused: Wave | undefined): HTMLElement {
    const { gridDim, blockDim, waves } = dispatch;
    const total = volume(gridDim);
    const keepsRows = gridDim[0] <= LONGEST_ROW && total > gridDim[0];
    const pageSize = BLOCKS_ON_A_PAGE - (keepsRows ? BLOCKS_ON_A_PAGE % gridDim[0] : 0);
    const home = indexOf((focused ?? waves[0])?.block ?? [0, 0, 0], gridDim);
    const first = (this.pages.get(dispatch.id) ?? Math.floor(home / pageSize)) * pageSize;
    const resident = Array.from({ length: Math.min(pageSize, total - first) }, (): Wave[] => []);
    for (const wave of waves) resident[indexOf(wave.block, gridDim) - first]?.push(wave);

    const finder = focused && this.finder(focused);
    const cells = element('div', { className: `blocks ${total <= 64 ? 'few' : ''}` },
      ...resident.map((own, offset) => {
        const position = positionOf(first + offset, gridDim);
        return this.block(describePosition(position, gridDim), own, focused, () => finder?.propose(position));
      }));
    if (keepsRows) cells.style.gridTemplateColumns = `repeat(${gridDim[0]}, minmax(0, var(--block)))`;

    const turn = (label: string, title: string, by: number, disabled: boolean) => button({ title, disabled }, () => {
      this.pages.set(dispatch.id, first / pageSize + by);
      this.draw();
    }, label);
    const pager = total > pageSize && element('div', { className: 'pager' },
      turn('‹', 'Earlier blocks', -1, first === 0),
      note(`${first}–${first + resident.length - 1}`),
      turn('›', 'Later blocks', 1, first + pageSize >= total));
    return element('section', {},
      heading('Grid', element('code', { title: dispatch.kernel }, dispatch.kernel),
        note(`${describeExtent(gridDim)} ${total === 1 ? 'block' : 'blocks'} of ${describeExtent(blockDim)}, ` +
          `${counted(waves.length, 'wave')} on the GPU`)),
      cells, element('div', { className: 'tools' }, finder?.root, pager));
  }

  /** Has a stripe for each of its waves. */
  private block(name: string, waves: Wave[], focused: Wave | undefined, propose: () => void): HTMLElement {
    if (waves.length === 0) {
      return button({ className: 'block absent', title: `Block ${name} has finished or has not begun` }, propose);
    }
    return element('div', { className: `block ${focused && waves.includes(focused) ? 'focused' : ''}` },
      ...waves.sort((a, b) => a.index - b.index).map((wave) => button({
        className: `wave ${this.places.classOf(wave.place)} ${wave === focused ? 'focused' : ''}`,
        title: `Block ${name}, wave ${wave.index}: ${this.places.labelOf(wave.place)}`,
      }, () => { this.send({ kind: 'focus', target: { threadId: wave.threadId } }); })));
  }

  /** Reaches any work-item of the focused wave's dispatch. */
  private finder({ threadId }: Wave): { root: HTMLElement; propose: (block: Triple) => void } {
    const block = element('input', { placeholder: 'block', ariaLabel: 'Block' });
    const thread = element('input', { placeholder: 'thread', ariaLabel: 'Thread' });
    const read = (input: HTMLInputElement) => {
      const position = parsePosition(input.value);
      input.ariaInvalid = String(position === undefined);
      return position;
    };
    const go = (kind: 'focus' | 'runTo') => () => {
      const [blockAt, threadAt] = [read(block), read(thread)];
      if (blockAt && threadAt) this.send({ kind, target: { threadId, block: blockAt, thread: threadAt } });
    };
    const run = button({ title: 'Continue until this work-item reaches the focused wave\'s line' }, go('runTo'), 'Run to');
    return {
      root: form(go('focus'), block, thread, element('button', { type: 'submit' }, 'Focus'), run),
      propose: (position) => {
        block.value = position.join(',');
        run.focus();
      },
    };
  }

  private lanes({ gridDim, blockDim }: Dispatch, wave: Wave): Child {
    if (!this.grid.focus) return undefined;
    const { threadId, lane: focused, lanes } = this.grid.focus;
    const cells = lanes.map(({ thread, active, place }, lane) => {
      const where = place === undefined ? 'inactive' : `${active ? 'at' : 'waits at'} ${this.places.labelOf(place)}`;
      return button({
        className: `lane ${this.places.classOf(place)} ${active ? '' : 'inactive'} ${lane === focused ? 'focused' : ''}`,
        title: `Lane ${lane}, thread ${describePosition(thread, blockDim)}: ${where}`,
      }, () => { this.send({ kind: 'focus', target: { threadId, lane } }); }, String(lane));
    });
    const thread = describePosition(lanes[focused]?.thread ?? [0, 0, 0], blockDim);
    return element('section', {},
      heading('Lanes', element('code', {}, `block ${describePosition(wave.block, gridDim)}, thread ${thread}`),
        note(`${lanes.filter((lane) => lane.active).length} of ${lanes.length} active`)),
      element('div', { className: 'lanes' }, ...cells));
  }
}
