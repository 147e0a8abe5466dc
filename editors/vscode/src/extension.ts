import type { DebugProtocol } from '@vscode/debugprotocol';
import * as vscode from 'vscode';
import { Launcher } from './launching';
import { Panel } from './panel';

export function activate(context: vscode.ExtensionContext): void {
  const launcher = new Launcher((context.storageUri ?? context.globalStorageUri).fsPath);
  const panel = new Panel(context.extensionUri);
  context.subscriptions.push(
    panel,
    vscode.debug.registerDebugConfigurationProvider('wavestep', launcher),
    vscode.debug.registerDebugAdapterDescriptorFactory('wavestep', launcher),
    vscode.debug.registerDebugAdapterTrackerFactory('wavestep', panel),
    vscode.debug.onDidChangeActiveStackItem((item) => { panel.followStackItem(item); }),
    vscode.debug.onDidTerminateDebugSession((session) => { panel.forget(session); }),
    vscode.commands.registerCommand('wavestep.showPanel', () => { panel.show(); }),
    vscode.commands.registerCommand('wavestep.showHeatMap',
      ({ variable }: { variable: DebugProtocol.Variable }) => panel.plot(variable.evaluateName ?? variable.name)),
  );
}
