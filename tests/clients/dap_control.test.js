// Breakpoints, exceptions, stepping and many waves, through `wavestep dap`.
'use strict';

const assert = require('node:assert/strict');
const path = require('node:path');
const { test } = require('node:test');
const { launch, stopAt } = require('./editor.js');
const { PROGRAMS, lineOf } = require('./programs.js');

const KERNELS = 'debug/kernels.hip';
const WALK = 'host/walk.cpp';

async function assertAt(editor, source, label) {
  const frame = (await editor.frames()).find(({ presentationHint }) => presentationHint !== 'subtle');
  assert.deepEqual([frame.source.path, frame.line], [path.join(PROGRAMS, source), lineOf(source, label)]);
}

async function exceptionOf(editor) {
  assert.equal(editor.stopped.reason, 'exception');
  return editor.ask('exceptionInfo', { threadId: editor.stopped.threadId });
}

test('a source breakpoint moves to code, and a bad one says why', async (context) => {
  const editor = await launch(context, KERNELS, { args: ['step'] });
  const [moved, ...bad] = await editor.breakAt(KERNELS, 'comment', { label: 'fill', condition: '1 +' },
    { label: 'grid', hitCondition: 'often' }, { label: 'spin', logMessage: '{out' });
  assert.deepEqual([moved.verified, moved.line], [true, lineOf(KERNELS, 'step_body')]);
  assert.deepEqual(bad.map(({ verified, message }) => [verified, message.length > 0]), Array(3).fill([false, true]));
  const { breakpoints } = await editor.ask('setBreakpoints', { source: { path: '/no/such.hip' }, breakpoints: [{ line: 1 }] });
  assert.equal(breakpoints[0].verified, false);

  const stop = await editor.go('configurationDone');
  assert.deepEqual([stop.reason, stop.hitBreakpointIds, stop.allThreadsStopped], ['breakpoint', [moved.id], true]);
  assert.equal((await editor.breakAt(KERNELS, 'report', 'comment'))[1].id, moved.id);
  await editor.go('continue');
  await assertAt(editor, KERNELS, 'report');
});

test('a function breakpoint stops in each instance of a kernel', async (context) => {
  const editor = await launch(context, KERNELS, { args: ['fill'] });
  const { breakpoints } = await editor.ask('setFunctionBreakpoints', { breakpoints: [{ name: 'maths::fill' }, { name: 'absent' }] });
  assert.deepEqual(breakpoints.map(({ verified }) => verified), [true, false]);
  assert.equal((await editor.go('configurationDone')).reason, 'function breakpoint');
  assert.equal(await editor.value('value'), '5');
  await editor.go('continue');
  assert.equal(await editor.value('value'), '2.5');
  assert.equal(await editor.finish(), 0);
});

test('log points print without stopping, and a hit count skips', async (context) => {
  const source = 'graph_replay.hip';
  const editor = await launch(context, source);
  await editor.breakAt(source, { label: 'add_one', logMessage: '100% "out" \\{is\\} {out[0]}' },
    { label: 'times_three', hitCondition: '3' });
  await editor.go('configurationDone');
  assert.equal(await editor.value('out[0]'), '13');
  assert.deepEqual(editor.printed('console').match(/^100%.*/gm), [0, 3, 12].map((n) => `100% "out" {is} ${n}`));
});

test('a breakpoint can stop once in each dispatch', async (context) => {
  const source = 'debug/crowd.hip';
  const editor = await launch(context, source, { args: ['meet'] });
  await editor.breakAt(source, { label: 'start', mode: 'dispatch' });
  for (const [round, request] of ['configurationDone', 'continue', 'continue'].entries()) {
    await editor.go(request);
    assert.equal(await editor.value('round'), String(round));
  }
  assert.equal(await editor.finish(), 0);
});

test('a data breakpoint sees a kernel and then the host', async (context) => {
  const source = 'watch_global.hip';
  const editor = await stopAt(context, source, 'launch');
  const { address } = await editor.locals();
  const [pointee] = Object.keys(await editor.children(address));
  const { dataId } = await editor.ask('dataBreakpointInfo', { variablesReference: address.variablesReference, name: pointee });
  const { breakpoints } = await editor.ask('setDataBreakpoints', { breakpoints: [{ dataId }] });
  const stop = await editor.go('continue');
  assert.deepEqual([stop.reason, stop.hitBreakpointIds], ['data breakpoint', [breakpoints[0].id]]);
  assert.equal((await editor.top()).name, 'set_counter');
  await editor.go('continue');
  assert.equal((await editor.top()).name, 'main');
  assert.match(editor.printed('console'), /Old value = 0\nNew value = 5[^]*Old value = 5\nNew value = 8/);
  assert.equal((await editor.ask('dataBreakpointInfo', { name: '1 + 1' })).dataId, null);
});

test('a data breakpoint on shared memory names the lane that read it', async (context) => {
  const editor = await stopAt(context, 'lanes.hip', 'branch');
  const { squares } = await editor.locals();
  const { dataId } = await editor.ask('dataBreakpointInfo', { variablesReference: squares.variablesReference, name: '[59]' });
  await editor.ask('setDataBreakpoints', { breakpoints: [{ dataId, accessType: 'read' }] });
  assert.equal((await editor.go('continue')).reason, 'data breakpoint');
  assert.equal(await editor.value('id'), '4');
});

test('instructions can be listed, broken at and stepped', async (context) => {
  const editor = await stopAt(context, 'lanes.hip', 'branch');
  const pc = async () => BigInt((await editor.top()).instructionPointerReference);
  const memoryReference = (await editor.top()).instructionPointerReference;
  const { instructions } = await editor.ask('disassemble', { memoryReference, instructionOffset: -200, instructionCount: 400 });
  assert.equal(instructions.length, 400);
  assert.equal(BigInt(instructions[200].address), await pc());
  assert.match(instructions[200].instruction, /^[a-z]+_/);
  assert.equal(instructions[200].line, lineOf('lanes.hip', 'branch'));
  for (const [index, { address, instructionBytes }] of instructions.slice(150, 250).entries()) {
    assert.equal(BigInt(address) + BigInt(instructionBytes.split(' ').length), BigInt(instructions[151 + index].address));
  }
  const nowhere = await editor.ask('disassemble', { memoryReference: '0x10', instructionCount: 2 });
  assert.deepEqual(nowhere.instructions.map(({ presentationHint }) => presentationHint), ['invalid', 'invalid']);

  await editor.go('stepIn', { granularity: 'instruction' });
  assert.equal(await pc(), BigInt(instructions[201].address));
  const { breakpoints } = await editor.ask('setInstructionBreakpoints',
    { breakpoints: [{ instructionReference: instructions[204].address }, { instructionReference: '0x10' }] });
  assert.deepEqual(breakpoints.map(({ verified }) => verified), [true, false]);
  assert.equal((await editor.go('continue')).reason, 'instruction breakpoint');
  assert.equal(await pc(), BigInt(instructions[204].address));
});

test('steps go into, out of and over calls, in the same lane', async (context) => {
  const editor = await stopAt(context, KERNELS, { label: 'call_halve', condition: 'id == 3' }, { args: ['results'] });
  assert.equal((await editor.go('stepIn')).reason, 'step');
  assert.deepEqual((await editor.frames()).map(({ name }) => name), ['halve', 'results']);
  await editor.go('stepOut');
  assert.equal((await editor.locals())['(returned)'].value, '1.5');
  await editor.go('next');
  await assertAt(editor, KERNELS, 'call_widen');
  await editor.go('next');
  assert.equal(await editor.value('sum'), '4.75');
  assert.deepEqual(editor.bodies('continued'), []);
});

test('a step off the end of a kernel leaves the editor with a thread to show', async (context) => {
  const editor = await stopAt(context, 'lanes.hip', 'join');
  const wave = editor.stopped.threadId;
  while (editor.stopped.threadId === wave) await editor.go('next');
  assert.ok((await editor.frames()).some(({ name }) => name === 'main'));
  assert.equal(await editor.finish(), 0);
});

test('stepBack and reverseContinue restore values', async (context) => {
  const editor = await stopAt(context, KERNELS, { label: 'sum', condition: 'id == 3' }, { args: ['results'], record: true });
  assert.equal(await editor.value('sum'), '4.75');
  assert.equal((await editor.go('stepBack')).reason, 'step');
  assert.equal((await editor.top()).line, lineOf(KERNELS, 'sum') - 1);
  assert.equal(await editor.value('sum'), '1.75');
  const [{ id }] = await editor.breakAt(KERNELS, 'call_widen');
  assert.deepEqual((await editor.go('reverseContinue')).hitBreakpointIds, [id]);
  assert.equal(await editor.value('sum'), '1.5');
  const before = (await editor.top()).instructionPointerReference;
  await editor.go('stepBack', { granularity: 'instruction' });
  assert.ok(BigInt((await editor.top()).instructionPointerReference) < BigInt(before));
  await editor.breakAt(KERNELS);
  assert.match((await editor.go('reverseContinue')).description, /history/);
  await editor.breakAt(KERNELS, 'report');
  while ((await editor.go('continue')).reason !== 'breakpoint');
  assert.equal(await editor.finish(), 0);
});

test('stepBack without a recording says how to get one', async (context) => {
  const editor = await stopAt(context, 'lanes.hip', 'join');
  await assert.rejects(editor.go('stepBack'), /record/);
  await assertAt(editor, 'lanes.hip', 'join');
});

test('a spinning kernel can be paused, and takes a breakpoint while it runs', async (context) => {
  const editor = await stopAt(context, KERNELS, 'spin', { args: ['spin'] });
  const { threadId } = editor.stopped;
  const frameId = (await editor.top()).id;
  await editor.ask('continue', { threadId });
  await editor.until(() => editor.printed('stdout') === 'spinning\n');
  await assert.rejects(editor.ask('evaluate', { expression: '*out', frameId }), /notStopped/);
  const [main] = await editor.threads();
  assert.equal((await editor.go('pause', { threadId: main.id })).reason, 'pause');
  assert.equal((await editor.frames(threadId))[0].name, 'spin');

  // The line's own breakpoint is before the loop.
  const memoryReference = (await editor.frames(threadId))[0].instructionPointerReference;
  const { instructions } = await editor.ask('disassemble', { memoryReference, instructionOffset: -40, instructionCount: 80 });
  const instructionReference = instructions.find(({ instruction }) => /^flat_load.* glc/.test(instruction)).address;
  await editor.ask('continue', { threadId });
  assert.equal((await editor.go('setInstructionBreakpoints', { breakpoints: [{ instructionReference }] })).threadId, threadId);
  await editor.ask('setInstructionBreakpoints', { breakpoints: [] });
  await editor.evaluated('*out = 6', 'repl');
  assert.equal(await editor.finish(), 0);
  assert.match(editor.printed('stdout'), /first is 6/);
});

test('in all-stop mode a thread that runs alone counts as all running', async (context) => {
  const editor = await stopAt(context, KERNELS, 'spin', { args: ['spin'] });
  const { threadId } = editor.stopped;
  assert.deepEqual(await editor.ask('continue', { threadId, singleThread: true }), { allThreadsContinued: true });
  assert.equal((await editor.go('pause')).allThreadsStopped, true);
  await editor.evaluated('kill', 'repl');
  assert.doesNotMatch(editor.printed('console') + editor.printed('stderr'), /not being run/);
});

test('in non-stop mode a wave stops and goes on alone', async (context) => {
  const editor = await stopAt(context, KERNELS, 'spin', { args: ['spin'], initCommands: ['set non-stop on'] });
  const { threadId, allThreadsStopped } = editor.stopped;
  assert.equal(allThreadsStopped, false);
  await editor.until(() => editor.printed('stdout') === 'spinning\n');
  await assert.rejects(editor.frames((await editor.threads())[0].id), /notStopped/);
  assert.deepEqual(await editor.ask('continue', { threadId, singleThread: true }), { allThreadsContinued: false });
  assert.equal((await editor.go('pause')).threadId, threadId);
  await editor.evaluated('*out = 1', 'repl');
  assert.equal(await editor.finish(), 0);
});

test('a kernel\'s printf is output', async (context) => {
  const editor = await launch(context, KERNELS, { args: 'greet' });
  assert.equal(await editor.finish('configurationDone'), 0);
  assert.match(editor.printed('stdout'), /hello from block 1\n/);
});

test('a finding is an exception, by the filter or by the configuration', async (context) => {
  const source = 'bugs/overrun.hip';
  for (const [filters, configuration] of [[['findings'], {}], [[], { check: 'out-of-bounds' }]]) {
    const editor = await launch(context, source, configuration);
    await editor.ask('setExceptionBreakpoints', { filters });
    await editor.go('configurationDone');
    const { exceptionId, description } = await exceptionOf(editor);
    assert.equal(exceptionId, 'out-of-bounds');
    assert.match(description, /4000-byte/);
    await assertAt(editor, source, 'bug');
    assert.equal(await editor.value('id'), '1000');
    assert.equal(await editor.finish(), 0);
  }
});

test('a fault is an exception, in the lane that made it', async (context) => {
  const editor = await launch(context, KERNELS, { args: ['stray'] });
  await editor.go('configurationDone');
  assert.equal((await exceptionOf(editor)).exceptionId, 'SIGSEGV');
  await assertAt(editor, KERNELS, 'stray');
  assert.equal(await editor.value('threadIdx.x'), '9');
});

test('the other filters catch NaNs, launches, HIP errors and throws', async (context) => {
  const caught = async (source, args, options) => {
    const editor = await launch(context, source, { args });
    const { breakpoints } = await editor.ask('setExceptionBreakpoints', { filters: [], filterOptions: [options, { filterId: 'what' }] });
    assert.deepEqual(breakpoints.map(({ verified }) => verified), [true, false]);
    await editor.go('configurationDone');
    return editor;
  };
  const nan = await caught('nan_origin.hip', [], { filterId: 'nan' });
  assert.equal((await exceptionOf(nan)).exceptionId, 'NaN');
  await assertAt(nan, 'nan_origin.hip', 'normalize');
  assert.equal(await nan.value('threadIdx.x'), '38');

  const launched = await caught('graph_replay.hip', [], { filterId: 'launch', condition: '$_graph_node == 2' });
  assert.equal((await launched.top()).name, 'times_three');
  const failed = await caught('debug/crowd.hip', ['errors'], { filterId: 'hiperr' });
  assert.match(JSON.stringify(await exceptionOf(failed)), /hipErrorOutOfMemory/);
  const thrown = await caught(WALK, [], { filterId: 'throw' });
  assert.match((await exceptionOf(thrown)).description, /thrown/);
  await assertAt(thrown, WALK, 'throw');
});

test('twelve thousand waves make a short list, and any of them can be reached', async (context) => {
  const editor = await launch(context, 'debug/multitude.hip', { gpus: 3 });
  // A dispatch fills its GPU when one of its waves stops.
  await editor.breakAt('debug/multitude.hip', { label: 'wait', mode: 'dispatch' });
  for (const request of ['configurationDone', 'continue', 'continue']) await editor.go(request);
  const { dispatches } = await editor.ask('wavestep/grid');
  assert.deepEqual(dispatches.map(({ waves }) => waves.length), [4096, 4096, 4096]);
  const threads = await editor.threads();
  assert.ok(threads.length < 24 && editor.bodies('thread').length < 24, JSON.stringify(threads));
  const counts = threads.filter(({ name }) => name.startsWith('gather'))
    .map(({ name }) => 1 + Number(/\+(\d+) more/.exec(name)?.[1] ?? 0));
  assert.equal(counts.reduce((sum, count) => sum + count), 3 * 4096);

  await editor.go('wavestep/focus', { threadId: dispatches[2].waves[0].threadId, block: [1000], thread: [200] });
  assert.equal(await editor.value('blockIdx.x * 1000 + threadIdx.x'), '1000200');
  assert.match((await editor.threads()).find(({ id }) => id === editor.stopped.threadId).name, /^gather: block 1000, thread 200/);
  assert.ok(dispatches[2].waves.some(({ threadId }) => threadId === editor.stopped.threadId));
  await editor.evaluated('*released = 1', 'repl');
  assert.equal(await editor.finish(), 0);
});

test('a work-item that has not begun can be run to, past other breakpoints', async (context) => {
  const editor = await launch(context, 'needle.hip');
  await editor.breakAt('needle.hip', 'store');
  await editor.go('configurationDone');
  await assert.rejects(editor.go('wavestep/runToWorkItem', { block: [4096] }), /outside/);
  await editor.go('wavestep/runToWorkItem', { block: [3000], thread: [77] });
  assert.equal(await editor.value('id'), String(3000 * 256 + 77));
  assert.deepEqual((await editor.type('info breakpoints')).match(/^\d+ +breakpoint +\w+ +\w/gm), ['1       breakpoint     keep y']);
});
