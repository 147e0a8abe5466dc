// The VS Code extension's own code on a real `wavestep dap`, with jsdom for the panel's browser.
'use strict';

const assert = require('node:assert/strict');
const { execFileSync, spawnSync } = require('node:child_process');
const fs = require('node:fs');
const Module = require('node:module');
const path = require('node:path');
const { before, test } = require('node:test');
const { JSDOM } = require('jsdom');
const { built, connect, scratchFolder, stopAt } = require('./editor.js');
const { PROGRAMS, WAVESTEP, lineOf } = require('./programs.js');

const EXTENSION = path.resolve(__dirname, '..', '..', 'editors', 'vscode');
const compiled = (name) => import(path.join(EXTENSION, 'out', name));

// `./dev lint` checks the types.
before(() => execFileSync('node_modules/.bin/tsc', ['--noCheck'], { cwd: EXTENSION, stdio: 'inherit' }));

/** The page alone. jsdom has no canvas, so `painted` notes the rectangles. */
async function openPage() {
  const { window } = new JSDOM();
  const { document } = window;
  Object.assign(globalThis, { document });
  const painted = [];
  const pen = { fillRect(x, y) { painted.push([this.fillStyle, x, y]); }, fillStyle: '', beginPath() {}, moveTo() {}, lineTo() {}, stroke() {} };
  window.HTMLCanvasElement.prototype.getContext = () => pen;
  const sent = [];
  const receive = (await compiled('page/page.mjs')).mount(document.body, (message) => sent.push(message));
  const all = (selector) => [...document.querySelectorAll(selector)];
  return { document, painted, sent, receive, all, text: () => document.body.textContent };
}

async function openPanel(editor) {
  const page = await openPage();
  const { Inspector } = await compiled('inspector.js');
  const inspector = new Inspector((command, args) => editor.ask(command, args), page.receive);
  const refresh = () => {
    inspector.select(editor.stopped.threadId);
    return inspector.refresh();
  };
  const clickToFocus = async (element) => {
    element.click();
    await editor.outcomeOf(() => inspector.focus(page.sent.pop().target));
    await refresh();
  };
  await refresh();
  return { ...page, inspector, refresh, clickToFocus };
}

/** The extension's `Launcher`, in a stand-in for VS Code that has one file open and the default settings. */
function launcherWith(fileName, storage) {
  const { properties } = JSON.parse(fs.readFileSync(path.join(EXTENSION, 'package.json'), 'utf8')).contributes.configuration;
  const errors = [];
  let taskEnded;
  const vscode = {
    Task: function (_definition, _scope, name, source, execution) { Object.assign(this, { name, source, execution }); },
    ProcessExecution: function (...call) { this.call = call; },
    TaskScope: {},
    TaskRevealKind: {},
    tasks: {
      onDidEndTaskProcess: (listener) => { taskEnded = listener; },
      executeTask: (task) => taskEnded({ execution: { task }, exitCode: spawnSync.apply(null, task.execution.call).status }),
    },
    window: { visibleTextEditors: [{ document: { fileName } }], showErrorMessage: (text) => errors.push(text) },
    workspace: { getConfiguration: () => ({ get: (name) => name === 'path' ? WAVESTEP : properties[`wavestep.${name}`].default }) },
  };
  const file = path.join(EXTENSION, 'out', 'launching.js');
  const loaded = new Module(file);
  loaded.require = /** @type {any} */ ((name) => name === 'vscode' ? vscode : require(name));
  loaded['load'](file);
  const launcher = new loaded.exports.Launcher(storage);
  const pressF5 = async () => {
    const configuration = launcher.resolveDebugConfiguration(undefined, {});
    return configuration && launcher.resolveDebugConfigurationWithSubstitutedVariables(undefined, configuration);
  };
  return { errors, pressF5 };
}

test('F5 with no configuration builds the open file, and stops in its kernel', async (context) => {
  const folder = scratchFolder(context);
  const source = path.join(folder, 'mon été.hip');
  const notes = launcherWith(path.join(folder, 'notes.txt'), folder);
  assert.equal(await notes.pressF5(), undefined);
  assert.match(notes.errors[0], /Open a HIP source file/);

  const { errors, pressF5 } = launcherWith(source, folder);
  assert.equal(await pressF5(), undefined);
  assert.match(errors[0], /mon été.hip did not build/);

  fs.writeFileSync(source, `#include <hip/hip_runtime.h>
    __global__ void greet(int n) {
      n += threadIdx.x;
    }
    int main() { greet<<<1, 4>>>(7); return hipDeviceSynchronize(); }`);
  const editor = await connect(context);
  await editor.ask('launch', await pressF5());
  await editor.ask('setBreakpoints', { source: { path: source }, breakpoints: [{ line: 3 }] });
  await editor.go('configurationDone');
  assert.equal(await editor.value('n'), '7');
});

const colourOf = (element) => /place-\d/.exec(element.className)?.[0];

test('lanes are coloured by where they are, and a click moves the focus', async (context) => {
  const editor = await stopAt(context, 'lanes.hip', 'odd');
  const panel = await openPanel(editor);
  const lanes = panel.all('.lane');
  assert.equal(lanes.length, 64);
  assert.deepEqual(lanes.map(colourOf), lanes.map((_, lane) => colourOf(lanes[lane % 2])));
  assert.notEqual(colourOf(lanes[0]), colourOf(lanes[1]));
  assert.equal(lanes[1].title, `Lane 1, thread 1: at lanes.hip:${lineOf('lanes.hip', 'odd')}`);
  assert.match(lanes[2].title, /waits at lanes.hip:\d+/);
  assert.match(panel.text(), /32 of 64 active/);

  await panel.clickToFocus(lanes[41]);
  assert.equal(await editor.value('id'), '41');
  assert.deepEqual(panel.all('.lane.focused').map((lane) => lane.textContent), ['41']);
  await panel.clickToFocus(panel.all('.lane')[2]);
  assert.equal(await editor.value('id'), '2');
  await panel.clickToFocus(panel.all('.wave')[0]);
  assert.equal(await editor.value('id'), '1', 'a click on a wave picks an active lane');
  panel.all('.place')[0].click();
  assert.deepEqual(panel.sent, [{ kind: 'reveal', path: path.join(PROGRAMS, 'lanes.hip'), line: lineOf('lanes.hip', 'odd') }]);
});

test('blocks show their waves, and a click or a position moves the focus', async (context) => {
  const editor = await stopAt(context, 'debug/multitude.hip', 'wait');
  const panel = await openPanel(editor);
  assert.match(panel.text(), /1024 blocks of 256, 4,096 waves on the GPU/);
  assert.deepEqual([panel.all('.block').length, panel.all('.lane').length], [256, 64]);
  await editor.go('wavestep/focus', { block: [0], thread: [0] });
  await panel.refresh();
  panel.all('.pager button')[1].click();
  await panel.clickToFocus(panel.all('.block')[3].children[2]);
  assert.equal(await editor.value('blockIdx.x * 1000 + threadIdx.x'), '259128');
  assert.match(panel.all('.block.focused .focused')[0].title, /^Block 259, wave 2/);

  const [block, thread] = panel.all('.tools input');
  [block.value, thread.value] = ['900', '17'];
  await panel.clickToFocus(panel.all('.tools button')[0]);
  assert.match(panel.text(), /block 900, thread 17/);
  await panel.inspector.focus({ threadId: editor.stopped.threadId, block: [5000], thread: [0] });
  assert.match(panel.all('.status .problem')[0].textContent, /5000/);
});

test('the graph shows its running node', async (context) => {
  const editor = await stopAt(context, 'debug/graphs.hip',
    { label: 'mark', condition: '$_graph_launch == 2 && $_graph_node == 4' }, { args: ['captured'] });
  const panel = await openPanel(editor);
  const nodes = panel.all('.node').sort((a, b) => parseInt(a.textContent) - parseInt(b.textContent));
  assert.deepEqual(nodes.map((node) => node.dataset.state), ['done', 'done', 'done', 'running', 'waiting', 'waiting']);
  assert.deepEqual(panel.all('.node.focused'), [nodes[3]]);
  assert.equal(nodes[1].style.top, nodes[2].style.top);
  assert.equal(panel.all('.graph path').length, 6);
  assert.match(panel.text(), /Launch 2 of/);
});

test('the heat map marks NaNs, and follows the choice of buffer', async (context) => {
  const editor = await stopAt(context, 'nan_origin.hip', 'smooth');
  const panel = await openPanel(editor);
  const { NAN_COLOUR } = await compiled('page/cells.mjs');
  assert.match(panel.text(), /128 × float, in rows of (16|32).*-11.*1 NaN, first at \[38\]/);
  assert.deepEqual(panel.painted.slice(0, 128).flatMap(([colour], index) => colour === NAN_COLOUR ? [index] : []), [38]);
  assert.notEqual(panel.painted[37][0], panel.painted[39][0]);

  assert.deepEqual(panel.all('.name').map((name) => name.textContent), ['out']);
  await panel.inspector.plot('*data@8');
  await panel.refresh();
  assert.match(panel.text(), /8 × float/);
  assert.doesNotMatch(panel.text(), /NaN/);
  await panel.inspector.plot('data++');
  assert.match(panel.text(), /neither assign nor call/);
});

test('one NaN among a million is not lost in scaling, and no number gains digits', async () => {
  const { describeNumber, naturalWidth, toCells } = await compiled('page/cells.mjs');
  const numbers = Float64Array.from({ length: 1000003 }, (_, index) => index);
  [numbers[777776], numbers[777777], numbers[777778]] = [Infinity, NaN, 1e300];
  for (const width of [1, 7, naturalWidth(numbers.length), numbers.length]) {
    const { shown } = toCells(numbers, width);
    assert.ok(shown.length <= 256 * 128 && shown.includes(777777), `in rows of ${width}`);
  }
  assert.equal(describeNumber(Math.fround(0.1), 'float'), '0.1');
  assert.equal(describeNumber(Math.fround(0.1), 'double'), '0.10000000149011612');
  assert.match(describeNumber(2 ** 60, 'long'), /^≈/);
});

test('an answer that comes after the program has run again is dropped', async (context) => {
  const editor = await connect(context);
  await editor.ask('launch', { program: built('host/walk.cpp'), stopOnEntry: true });
  await editor.go('configurationDone');
  const panel = await openPanel(editor);
  assert.match(panel.text(), /No kernel is running/);
  const late = panel.refresh();
  panel.inspector.running();
  await late;
  assert.match(panel.text(), /Running/);
});

test('text from the program stays text', async () => {
  const markup = '"><img src=x onerror=alert(1)><script>alert(2)</script>&amp;';
  const page = await openPage();
  const place = { label: markup, text: markup, source: { path: markup }, line: 1, atBarrier: false };
  const wave = { threadId: 2, block: [0, 0, 0], index: 0, place: 0 };
  const node = { id: 1, kind: markup, state: markup, operation: markup, origin: markup, after: [], hasFocus: true };
  const grid = {
    dispatches: [{ id: 1, kernel: markup, gridDim: [1, 1, 1], blockDim: [1, 1, 1], waves: [wave] }],
    places: [place],
    focus: { threadId: 2, lane: 0, lanes: [{ thread: [0, 0, 0], active: true, place: 0 }] },
  };
  const numbers = { data: 'AAAAAAAAAAA=', total: 1, width: 0, type: markup, nans: 0, infinities: 0 };
  const assertShown = (times) => {
    assert.deepEqual(page.all('img, script, [onerror], [src]'), []);
    assert.equal(page.text().split(markup).length - 1, times);
  };
  page.receive({ kind: 'stop', grid: { value: grid }, graphs: { value: { total: 1, graphs: [{ id: 1, heading: markup, size: 1, nodes: [node] }] } } });
  page.receive({ kind: 'buffer', names: [`${markup}2`], expression: markup, numbers: { value: numbers } });
  assertShown(10);
  page.receive({ kind: 'stop', grid: { error: markup }, graphs: { error: markup } });
  page.receive({ kind: 'buffer', names: [], expression: '', numbers: { error: markup } });
  page.receive({ kind: 'problem', text: markup });
  assertShown(4);

  const { pageShell } = await compiled('shell.js');
  const { document } = new JSDOM(pageShell('main.mjs', 'panel.css')).window;
  const policy = document.querySelector('meta[http-equiv=Content-Security-Policy]').getAttribute('content').split('; ');
  for (const rule of ["default-src 'none'", `script-src 'nonce-${document.scripts[0].getAttribute('nonce')}'`,
    "require-trusted-types-for 'script'"]) assert.ok(policy.includes(rule), rule);
});
