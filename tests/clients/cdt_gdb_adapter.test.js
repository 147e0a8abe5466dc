// Eclipse's adapter for GDB, unmodified, with the path of wavestep in place of GDB's.
'use strict';

const assert = require('node:assert/strict');
const path = require('node:path');
const { test } = require('node:test');
const { DebugClient } = require('@vscode/debugadapter-testsupport');
const { PROGRAMS, WAVESTEP, hip, lineOf } = require('./programs.js');

const ADAPTER = require.resolve('cdt-gdb-adapter/dist/debugAdapter.js');
const PATIENCE_MS = 240000;

/** Launches a program with a breakpoint on a labelled line, and gives the client and the stop. */
async function launch(context, source, label, { condition = undefined, ...options }) {
  const program = hip(source, '-O0');
  /** @type {any} */
  const client = new DebugClient(process.execPath, ADAPTER, 'gdb');
  client.defaultTimeout = PATIENCE_MS;
  await client.start();
  context.after(() => client.stop());
  client.printed = '';
  client.on('output', (event) => { client.printed += event.body.output; });
  await client.initializeRequest();
  await Promise.all([client.waitForEvent('initialized'),
    client.launchRequest({ gdb: WAVESTEP, program, ...options })]);
  client.setLines = (breakpoints) => client.setBreakpointsRequest(
    { source: { path: path.join(PROGRAMS, source) }, breakpoints });
  const set = await client.setLines([{ line: lineOf(source, label), condition }]);
  assert.ok(set.body.breakpoints[0].verified);
  return [client, await stopAfter(client, () => client.configurationDoneRequest())];
}

async function stopAfter(client, request) {
  const [event] = await Promise.all([client.waitForEvent('stopped'), request()]);
  return event.body;
}

async function framesOf(client, threadId) {
  return (await client.stackTraceRequest({ threadId })).body.stackFrames;
}

async function childrenOf(client, { variablesReference }) {
  const { variables } = (await client.variablesRequest({ variablesReference })).body;
  return Object.fromEntries(variables.map((variable) => [variable.name, variable]));
}

async function scopesOf(client, frame) {
  return (await client.scopesRequest({ frameId: frame.id })).body.scopes;
}

for (const gdbNonStop of [false, true]) {
  test(`it stops in a kernel and shows one work-item (non-stop: ${gdbNonStop})`, async (context) => {
    const [client, { threadId, reason }] =
      await launch(context, 'lanes.hip', 'leaf', { condition: 'pair.first == 5 && depth == 0', gdbNonStop });
    assert.equal(reason, 'breakpoint');
    const { threads } = (await client.threadsRequest()).body;
    assert.match(threads.find((thread) => thread.id === threadId).name, /diverge/);

    const frames = await framesOf(client, threadId);
    assert.deepEqual(frames.map((frame) => frame.name), ['descend', 'descend', 'descend', 'diverge']);
    assert.equal(frames[0].line, lineOf('lanes.hip', 'leaf'));
    assert.equal(frames[0].source.path, path.join(PROGRAMS, 'lanes.hip'));

    const scopes = await scopesOf(client, frames[0]);
    const locals = await childrenOf(client, scopes[0]);
    assert.equal(locals.value.value, '58');
    assert.equal((await childrenOf(client, locals.pair)).second.value, '2.5');
    // The adapter takes an array's address without naming its frame, so it lists no outer one's.
    const square = await client.evaluateRequest({ expression: 'squares[7]', frameId: frames[3].id });
    assert.equal(square.body.result, '49');
    const registers = await childrenOf(client, scopes.find((scope) => scope.name === 'Registers'));
    assert.equal(BigInt(registers.pc.value), BigInt(frames[0].instructionPointerReference));

    const evaluate = async (expression, where = 'watch') =>
      (await client.evaluateRequest({ expression, frameId: frames[0].id, context: where })).body.result;
    assert.equal(await evaluate('threadIdx.x'), '5');
    await evaluate('>info lanes 5', 'repl');
    assert.match(client.printed, /AMDGPU Lane/);
    const code = await client.send('disassemble',
      { memoryReference: frames[0].instructionPointerReference, instructionCount: 4 });
    assert.match(code.body.instructions[0].instruction, /^[a-z]+_/);

    // The program prints the result of this lane, so the change is seen to reach it.
    await client.setVariableRequest(
      { variablesReference: scopes[0].variablesReference, name: 'value', value: '1000' });
    await client.setLines([]);
    assert.equal((await stopAfter(client, () => client.stepOutRequest({ threadId }))).reason, 'step');
    assert.equal((await framesOf(client, threadId)).length, 3);
    await Promise.all([client.waitForEvent('terminated'), client.continueRequest({ threadId })]);
    assert.match(client.printed, /out\[5\] = 1007/);
  });
}

test('it pauses a spinning kernel, and takes a breakpoint while that runs', async (context) => {
  const source = 'debug/kernels.hip';
  const [client, stop] = await launch(context, source, 'synchronize', { arguments: 'spin' });
  await client.continueRequest({ threadId: stop.threadId });
  const paused = await stopAfter(client, () => client.pauseRequest({ threadId: stop.threadId }));
  assert.equal(paused.reason, 'SIGINT');
  await client.continueRequest({ threadId: paused.threadId });
  await client.setLines([{ line: lineOf(source, 'spin') + 1 }]);
  const again = await stopAfter(client, () => client.pauseRequest({ threadId: stop.threadId }));
  const [frame] = await framesOf(client, again.threadId);
  await client.evaluateRequest(
    { expression: '>thread apply all -s -q set var *out = 5', frameId: frame.id, context: 'repl' });
  const hit = await stopAfter(client, () => client.continueRequest({ threadId: again.threadId }));
  assert.equal((await framesOf(client, hit.threadId))[0].name, 'spin');
});
