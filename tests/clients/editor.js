// An editor for the tests of `wavestep dap`: Microsoft's test client, and short ways to use it.
'use strict';

const assert = require('node:assert/strict');
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { DebugClient } = require('@vscode/debugadapter-testsupport');
const { PROGRAMS, WAVESTEP, hip, host, lineOf } = require('./programs.js');

class Editor extends DebugClient {
  /** @type {{event: string, body: any}[]} */
  events = [];
  /** @type {any} */
  capabilities;
  /** The body of the last `stopped` event. @type {any} */
  stopped;

  constructor() {
    super(WAVESTEP, 'dap', 'wavestep');
    this.adapter = spawn(WAVESTEP, ['dap'], { stdio: ['pipe', 'pipe', 'inherit'] });
    this.exit = once(this.adapter, 'close');
    this.connect(this.adapter.stdout, this.adapter.stdin);
  }

  emit(name, event) {
    if (event?.type === 'event') {
      this.events.push(event);
      if (name === 'stopped') this.stopped = event.body;
      super.emit('news');
    }
    return super.emit(name, event);
  }

  /** Gives the body of the response. @returns {Promise<any>} */
  async ask(command, args) {
    const response = await Promise.race([this.send(command, args), this.exit]);
    assert.ok('success' in response, `wavestep ended with ${response} during ${command}`);
    return response.body;
  }

  /** Waits until `find` gives something. */
  async until(find) {
    while (!find()) {
      const isOver = await Promise.race([once(this, 'news').then(() => false), this.exit.then(() => true)]);
      assert.ok(!isOver || find(), `wavestep has ended:\n${this.printed()}`);
    }
    return find();
  }

  bodies(name) {
    return this.events.filter(({ event }) => event === name).map(({ body }) => body);
  }

  printed(category) {
    return this.bodies('output').filter((body) => !category || body.category === category)
      .map((body) => body.output).join('');
  }

  /** Gives the first stop or end that follows `action`. */
  async outcomeOf(action) {
    const from = this.events.length;
    await action();
    return this.until(() => this.events.slice(from).find(({ event }) => event === 'stopped' || event === 'terminated'));
  }

  /** Sends a request for the thread that last stopped, and gives the next stop. */
  async go(command, args) {
    const outcome = await this.outcomeOf(() => this.ask(command, { threadId: this.stopped?.threadId, ...args }));
    assert.equal(outcome.event, 'stopped', this.printed());
    return outcome.body;
  }

  /** The same, for a request after which the program ends. Gives its exit code. */
  async finish(command = 'continue', args = {}) {
    const outcome = await this.outcomeOf(() => this.ask(command, { threadId: this.stopped?.threadId, ...args }));
    assert.equal(outcome.event, 'terminated', JSON.stringify(outcome) + this.printed());
    return this.bodies('exited')[0]?.exitCode;
  }

  /** Each is a label, or a breakpoint with one. */
  async breakAt(source, ...wishes) {
    const breakpoints = wishes.map((wish) => typeof wish === 'string' ? { label: wish } : wish)
      .map(({ label, ...rest }) => ({ line: lineOf(source, label), ...rest }));
    return (await this.ask('setBreakpoints', { source: { path: path.join(PROGRAMS, source) }, breakpoints })).breakpoints;
  }

  async frames(threadId = this.stopped.threadId) {
    return (await this.ask('stackTrace', { threadId })).stackFrames;
  }

  async top() {
    return (await this.frames())[0];
  }

  async threads() {
    return (await this.ask('threads')).threads;
  }

  /** By name. */
  async children({ variablesReference }, page) {
    const { variables } = await this.ask('variables', { variablesReference, ...page });
    return Object.fromEntries(variables.map((variable) => [variable.name, variable]));
  }

  async scope(name, level = 0) {
    const { scopes } = await this.ask('scopes', { frameId: (await this.frames())[level].id });
    return scopes.find((scope) => scope.name === name);
  }

  async locals(level = 0) {
    return this.children(await this.scope('Locals', level));
  }

  async evaluated(expression, context = 'watch', level = 0) {
    return this.ask('evaluate', { expression, context, frameId: (await this.frames())[level].id });
  }

  async value(expression, level = 0) {
    return (await this.evaluated(expression, 'watch', level)).result;
  }

  async type(line) {
    return (await this.ask('evaluate', { expression: line, context: 'repl' })).result;
  }
}

/** An initialized editor, which goes away with the test. */
async function connect(context, about = {}) {
  const editor = new Editor();
  context.after(async () => {
    editor.adapter.stdin.end();
    assert.deepEqual(await editor.exit, [0, null]);
  });
  editor.capabilities = await editor.ask('initialize',
    { adapterID: 'wavestep', supportsVariableType: true, supportsInvalidatedEvent: true, ...about });
  await editor.until(() => editor.bodies('initialized').length);
  return editor;
}

function built(source) {
  return source.endsWith('.hip') ? hip(source, '-O0') : host(source);
}

/** The program starts at `configurationDone`. */
async function launch(context, source, configuration = {}) {
  const editor = await connect(context);
  await editor.ask('launch', { program: built(source), ...configuration });
  return editor;
}

/** Runs to a breakpoint, and removes it. */
async function stopAt(context, source, wish, configuration = {}) {
  const editor = await launch(context, source, configuration);
  await editor.breakAt(source, wish);
  await editor.go('configurationDone');
  await editor.breakAt(source);
  return editor;
}

function scratchFolder(context) {
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'wavestep-')));
  context.after(() => fs.rmSync(folder, { recursive: true }));
  return folder;
}

module.exports = { Editor, built, connect, launch, scratchFolder, stopAt };
