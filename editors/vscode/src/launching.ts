// What F5 does: completes a configuration, builds its source, and finds the debugger.

import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import * as path from 'node:path';
import * as vscode from 'vscode';

interface Configuration extends vscode.DebugConfiguration {
  program?: string;
  source?: string;
  core?: string;
  cwd?: string;
}

const SOURCE_FILE = /\.(hip|cu|cpp|cc|cxx)$/;

/** Throws if there is none. A relative path starts at the workspace's folder. */
function findProgram(name: string, setting: string, folder: vscode.WorkspaceFolder | undefined): string {
  const folders = name.includes('/') ? [folder?.uri.fsPath ?? '/'] : process.env.PATH?.split(path.delimiter) ?? [];
  const found = folders.map((start) => path.resolve(start, name)).find((file) => {
    try {
      fs.accessSync(file, fs.constants.X_OK);
      return fs.statSync(file).isFile();
    } catch {
      return false;
    }
  });
  if (found === undefined) throw new Error(`Cannot find "${name}". Install it, or change the setting ${setting}.`);
  return found;
}

function findDebugger(folder: vscode.WorkspaceFolder | undefined): string {
  const name = vscode.workspace.getConfiguration('wavestep', folder).get('path', 'wavestep');
  return findProgram(name, 'wavestep.path', folder);
}

/** Gives the exit status, or nothing if the task was stopped. */
async function runTask(task: vscode.Task): Promise<number | undefined> {
  let listener: vscode.Disposable | undefined;
  const status = new Promise<number | undefined>((resolve) => {
    listener = vscode.tasks.onDidEndTaskProcess(({ execution, exitCode }) => {
      if (execution.task.name === task.name && execution.task.source === task.source) resolve(exitCode);
    });
  });
  try {
    await vscode.tasks.executeTask(task);
    return await status;
  } finally {
    listener?.dispose();
  }
}

export class Launcher implements vscode.DebugConfigurationProvider, vscode.DebugAdapterDescriptorFactory {
  /** Programs are built under `storage`, which keeps them out of the user's tree. */
  constructor(private readonly storage: string) {}

  /** Without a launch.json, the configuration is empty. */
  resolveDebugConfiguration(_folder: unknown, given: Partial<Configuration>): Configuration | undefined {
    if (given.request !== undefined) return given as Configuration;
    // The panel may have the keyboard.
    const source = [vscode.window.activeTextEditor, ...vscode.window.visibleTextEditors]
      .map((editor) => editor?.document.fileName).find((name) => name !== undefined && SOURCE_FILE.test(name));
    if (source === undefined) {
      void vscode.window.showErrorMessage('Open a HIP source file to debug, or name a "program" in launch.json.');
      return undefined;
    }
    return { ...given, type: 'wavestep', request: 'launch', name: path.basename(source), source };
  }

  async resolveDebugConfigurationWithSubstitutedVariables(
    folder: vscode.WorkspaceFolder | undefined, given: Configuration): Promise<Configuration | undefined> {
    const cwd = path.resolve(folder?.uri.fsPath ?? path.dirname(given.source ?? given.program ?? '.'), given.cwd ?? '.');
    try {
      findDebugger(folder);
      if (given.source === undefined || given.core !== undefined) return { ...given, cwd };
      return { ...given, cwd, program: await this.build(folder, path.resolve(cwd, given.source)) };
    } catch (error) {
      // If this were thrown on, VS Code would write a launch.json, which is not what is lacking.
      void vscode.window.showErrorMessage((error as Error).message);
      return undefined;
    }
  }

  createDebugAdapterDescriptor(session: vscode.DebugSession): vscode.DebugAdapterDescriptor {
    return new vscode.DebugAdapterExecutable(findDebugger(session.workspaceFolder), ['dap']);
  }

  private async build(folder: vscode.WorkspaceFolder | undefined, source: string): Promise<string> {
    const { base, dir, name } = path.parse(source);
    if (!SOURCE_FILE.test(base)) throw new Error(`${base} is not a HIP source file.`);
    const [compiler = 'hipcc', ...flags] = vscode.workspace.getConfiguration('wavestep', folder).get<string[]>('compiler', []);
    const program = path.join(this.storage, createHash('sha256').update(source).digest('hex').slice(0, 12), name);
    await fs.promises.mkdir(path.dirname(program), { recursive: true });

    // By its bare name, which is then how the debugger's messages have it.
    const args = [base.startsWith('-') ? `./${base}` : base, ...flags, '-o', program];
    const task = new vscode.Task({ type: 'wavestep' }, folder ?? vscode.TaskScope.Workspace, `build ${base}`, 'Wavestep',
      new vscode.ProcessExecution(findProgram(compiler, 'wavestep.compiler', folder), args, { cwd: dir }),
      '$wavestep-hipcc');
    task.presentationOptions = { reveal: vscode.TaskRevealKind.Silent, clear: true, showReuseMessage: false };
    if (await runTask(task) !== 0) throw new Error(`${base} did not build. The terminal has the compiler's messages.`);
    return program;
  }
}
