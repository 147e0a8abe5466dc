// The GPU panel's tab, and the debug session that it follows.

import type { DebugProtocol } from '@vscode/debugprotocol';
import * as vscode from 'vscode';
import { Inspector } from './inspector';
import type { FromPage, Grid, ToPage } from './protocol';
import { pageShell } from './shell';

/** The protocol has no `continued` event for these: their responses say it. */
const RESUMING = new Set(['continue', 'next', 'stepIn', 'stepOut', 'stepBack', 'reverseContinue']);
/** A stop is followed at once by the editor's choice of a frame. One refresh does for both. */
const SETTLING_MS = 60;

export class Panel implements vscode.DebugAdapterTrackerFactory, vscode.Disposable {
  private readonly inspectors = new Map<vscode.DebugSession, Inspector>();
  /** Sessions for which the tab has been open, so that closing it is final. */
  private readonly introduced = new WeakSet<vscode.DebugSession>();
  private session: vscode.DebugSession | undefined;
  private tab: vscode.WebviewPanel | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly home: vscode.Uri) {}

  dispose(): void {
    clearTimeout(this.timer);
    this.tab?.dispose();
  }

  createDebugAdapterTracker(session: vscode.DebugSession): vscode.DebugAdapterTracker {
    const inspector = new Inspector((command, args) => session.customRequest(command, args), (message) => {
      if (session === this.session) this.post(message);
    });
    this.inspectors.set(session, inspector);
    this.follow(session);
    return {
      onDidSendMessage: (message: DebugProtocol.ProtocolMessage) => {
        if (message.type === 'event') {
          this.hear(session, inspector, message as DebugProtocol.Event);
        } else if (message.type === 'response') {
          const { command, success } = message as DebugProtocol.Response;
          if (success && RESUMING.has(command)) inspector.running();
        }
      },
    };
  }

  forget(session: vscode.DebugSession): void {
    this.inspectors.delete(session);
    if (session === this.session) this.follow([...this.inspectors.keys()].pop());
  }

  followStackItem(item: vscode.DebugThread | vscode.DebugStackFrame | undefined): void {
    if (!(item instanceof vscode.DebugStackFrame) || !this.inspectors.has(item.session)) return;
    this.inspectors.get(item.session)?.select(item.threadId, item.frameId);
    this.follow(item.session);
  }

  show(): void {
    if (this.session) this.introduced.add(this.session);
    if (this.tab) {
      this.tab.reveal(undefined, true);
      return;
    }
    const script = vscode.Uri.joinPath(this.home, 'out', 'page');
    const media = vscode.Uri.joinPath(this.home, 'media');
    this.tab = vscode.window.createWebviewPanel('wavestep.gpu', 'GPU',
      { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true },
      { enableScripts: true, localResourceRoots: [script, media] });
    const { webview } = this.tab;
    const address = (folder: vscode.Uri, name: string) =>
      webview.asWebviewUri(vscode.Uri.joinPath(folder, name)).toString();
    webview.onDidReceiveMessage((message: FromPage) => this.obey(message));
    webview.html = pageShell(address(script, 'main.mjs'), address(media, 'panel.css'));
    this.tab.onDidDispose(() => { this.tab = undefined; });
  }

  async plot(expression: string): Promise<void> {
    this.show();
    await this.inspector?.plot(expression);
  }

  private get inspector(): Inspector | undefined {
    return this.session && this.inspectors.get(this.session);
  }

  private hear(session: vscode.DebugSession, inspector: Inspector, event: DebugProtocol.Event): void {
    if (event.event === 'continued') inspector.running();
    if (event.event === 'invalidated') this.follow(session);
    if (event.event !== 'stopped') return;
    const { threadId } = (event as DebugProtocol.StoppedEvent).body;
    if (threadId === undefined) return;
    inspector.select(threadId);
    this.follow(session);
    void this.introduce(session, threadId);
  }

  private async introduce(session: vscode.DebugSession, threadId: number): Promise<void> {
    if (this.tab) this.introduced.add(session);
    if (this.introduced.has(session) || !vscode.workspace.getConfiguration('wavestep').get('openPanel')) return;
    // It fails if the program has moved on already.
    const isOnWave = await session.customRequest('wavestep/grid', { threadId })
      .then((grid: Grid) => grid.focus !== undefined, () => false);
    if (isOnWave) this.show();
  }

  private follow(session: vscode.DebugSession | undefined): void {
    this.session = session;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void this.refresh(), SETTLING_MS);
  }

  /** A hidden tab loses its page, which says `ready` when it is back. */
  private async refresh(): Promise<void> {
    if (!this.tab?.visible) return;
    if (this.inspector) await this.inspector.refresh();
    else this.post({ kind: 'idle' });
  }

  private post(message: ToPage): void {
    void this.tab?.webview.postMessage(message);
  }

  private async obey(message: FromPage): Promise<void> {
    switch (message.kind) {
      case 'ready': return this.refresh();
      case 'focus': return this.inspector?.focus(message.target);
      case 'runTo': return this.inspector?.runTo(message.target);
      case 'plot': return this.inspector?.plot(message.expression);
      case 'reveal':
        await vscode.window.showTextDocument(vscode.Uri.file(message.path), {
          viewColumn: vscode.ViewColumn.One,
          selection: new vscode.Range(message.line - 1, 0, message.line - 1, 0),
        });
    }
  }
}
