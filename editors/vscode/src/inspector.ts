// Asks the debugger for what the page shows. It knows nothing of VS Code.

import type { DebugProtocol } from '@vscode/debugprotocol';
import type { BufferChoice, Graphs, Grid, Numbers, Outcome, Target, ToPage } from './protocol';

/** Gives the body of the response, or rejects with its error. */
export type Request = (command: string, args: object) => PromiseLike<unknown>;

export class Inspector {
  private threadId: number | undefined;
  private frameId: number | undefined;
  private expression = '';
  /** The user wrote the expression, so it stays even where it means nothing. */
  private isTyped = false;
  private names: string[] = [];
  /** Count what was asked, so that a late answer never covers a newer one. */
  private stops = 0;
  private plots = 0;

  constructor(private readonly request: Request, private readonly post: (message: ToPage) => void) {}

  running(): void {
    this.threadId = undefined;
    this.stops++;
    this.plots++;
    this.post({ kind: 'running' });
  }

  /** Without a frame, it takes the innermost that the user wrote. */
  select(threadId: number, frameId?: number): void {
    this.threadId = threadId;
    this.frameId = frameId;
  }

  async refresh(): Promise<void> {
    const { threadId } = this;
    if (threadId === undefined) {
      this.running();
      return;
    }
    const turn = ++this.stops;
    const [grid, graphs] = await Promise.all([
      this.ask<Grid>('wavestep/grid', { threadId }),
      this.ask<Graphs>('wavestep/graphs', { threadId }),
    ]);
    if (turn !== this.stops) return;
    this.post({ kind: 'stop', grid, graphs });
    await this.refreshBuffer();
  }

  async plot(expression: string): Promise<void> {
    this.expression = expression.trim();
    this.isTyped = this.expression !== '' && !this.names.includes(this.expression);
    await this.refreshBuffer();
  }

  /** The debugger answers with a stop, which the editor and the page both follow. */
  async focus(target: Target): Promise<void> {
    const outcome = await this.ask('wavestep/focus', target);
    if ('error' in outcome) this.post({ kind: 'problem', text: outcome.error });
  }

  async runTo(target: Target): Promise<void> {
    const outcome = await this.ask('wavestep/runToWorkItem', target);
    if ('error' in outcome) this.post({ kind: 'problem', text: outcome.error });
  }

  private async refreshBuffer(): Promise<void> {
    if (this.threadId === undefined) return;
    const turn = ++this.plots;
    const frameId = this.frameId ?? await this.usersFrame(this.threadId);
    const found = await this.ask<{ names: string[] }>('wavestep/bufferNames', { frameId });
    if (turn !== this.plots) return;
    this.names = 'value' in found ? found.value.names : [];
    const isKept = this.isTyped || this.names.includes(this.expression);
    const choice: BufferChoice = { names: this.names, expression: isKept ? this.expression : this.names[0] ?? '' };
    if (choice.expression !== '') {
      choice.numbers = await this.ask<Numbers>('wavestep/buffer', { frameId, expression: choice.expression });
    }
    if (turn === this.plots) this.post({ kind: 'buffer', ...choice });
  }

  private async usersFrame(threadId: number): Promise<number | undefined> {
    const trace = await this.ask<DebugProtocol.StackTraceResponse['body']>('stackTrace', { threadId, levels: 32 });
    if ('error' in trace) return undefined;
    return trace.value.stackFrames.find((frame) => frame.presentationHint !== 'subtle')?.id;
  }

  private async ask<Body>(command: string, args: object): Promise<Outcome<Body>> {
    try {
      return { value: await this.request(command, args) as Body };
    } catch (error) {
      return { error: error instanceof Error ? error.message : String(error) };
    }
  }
}
