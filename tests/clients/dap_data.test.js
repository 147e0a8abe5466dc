// Stacks, variables, memory, the console and the panel's requests, through `wavestep dap`.
'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { stopAt } = require('./editor.js');
const { lineOf } = require('./programs.js');

const LANES = 'lanes.hip';
const LEAF = { label: 'leaf', condition: 'pair.first == 5 && depth == 0' };

function valuesOf(variables) {
  return Object.fromEntries(Object.entries(variables).map(([name, { value }]) => [name, value]));
}

test('at a stop in one work-item', async (context) => {
  const editor = await stopAt(context, LANES, LEAF);
  const { threadId } = editor.stopped;

  await context.test('the threads are the host\'s and the wave', async () => {
    const threads = await editor.threads();
    assert.match(threads[0].name, /^Host \d+: lanes/);
    assert.deepEqual(threads.filter(({ name }) => !name.startsWith('Host')), [{ id: threadId, name: 'diverge: block 0, thread 5' }]);
    assert.ok((await editor.frames(threads[0].id)).some(({ name }) => name === 'main'));
  });

  await context.test('the stack comes in pages', async () => {
    const page = (startFrame) => editor.ask('stackTrace', { threadId, startFrame, levels: 3 });
    assert.deepEqual((await page(0)).stackFrames.map(({ name }) => name), ['descend', 'descend', 'descend']);
    const last = await page(3);
    assert.deepEqual([last.totalFrames, last.stackFrames[0].line], [4, lineOf(LANES, 'odd')]);
    assert.deepEqual((await page(4)).stackFrames, []);
  });

  await context.test('scopes hold locals, the position and registers', async () => {
    const locals = await editor.locals();
    assert.deepEqual(valuesOf(locals), { value: '58', depth: '0', pair: '{first = 5, second = 2.5}' });
    const { second } = await editor.children(locals.pair);
    assert.deepEqual([second.value, second.type], ['2.5', 'float']);
    assert.equal(await editor.value(second.evaluateName), '2.5');
    assert.equal((await editor.locals(2)).depth.value, '2');
    assert.equal((await editor.children(await editor.scope('Work-item'))).threadIdx.value, '{x = 5, y = 0, z = 0}');
    const registers = await editor.children(await editor.scope('Registers'));
    assert.equal(BigInt(registers.exec.value), 0xaaaaaaaaaaaaaaaan);
    assert.equal(registers.v0.indexedVariables, 64);
    assert.equal((await editor.children(await editor.scope('Locals'), { format: { hex: true } })).value.value, '0x3a');
  });

  await context.test('arrays come in pages, and a device pointer opens to its allocation', async () => {
    const { squares, out } = await editor.locals(3);
    assert.equal(squares.indexedVariables, 64);
    assert.deepEqual(valuesOf(await editor.children(squares, { filter: 'indexed', start: 62, count: 10 })),
      { '[62]': '3844', '[63]': '3969' });
    assert.deepEqual(await editor.children(squares, { filter: 'named' }), {});
    assert.equal(Object.keys(await editor.children(squares)).length, 64);
    assert.equal((await editor.children(out))['[0..63]'].indexedVariables, 64);
  });

  await context.test('a variable opens to its value in each lane', async () => {
    const { value, pair } = await editor.locals();
    const lanes = await editor.children(value);
    assert.equal(Object.keys(lanes).length, 64);
    assert.deepEqual([lanes['lane 1'].value, lanes['lane 63'].value], ['62', '0']);
    assert.ok('lane 2 (inactive)' in lanes);
    const pairs = await editor.children((await editor.children(pair))['[lanes]']);
    assert.equal((await editor.children(pairs['lane 7'])).second.value, '3.5');
    assert.equal((await editor.children(await editor.evaluated('value * 2')))['lane 3'].value, '120');
  });

  await context.test('a hover reads, and changes nothing', async () => {
    assert.equal((await editor.evaluated('halves[3]', 'hover', 3)).result, '1.5');
    await assert.rejects(editor.evaluated('value++', 'hover'), /neither assigns nor calls/);
    await assert.rejects(editor.evaluated('nonsense', 'hover'), /No symbol "nonsense"/);
    assert.equal(await editor.value('value'), '58');
    assert.match((await editor.evaluated('squares', 'clipboard', 3)).result, /3844, 3969}$/);
  });

  await context.test('memory is read in each address space', async () => {
    const read = async ({ memoryReference }, offset) =>
      Buffer.from((await editor.ask('readMemory', { memoryReference, offset, count: 4 })).data, 'base64').readInt32LE();
    assert.equal(await read((await editor.locals(3)).squares, 28), 49);
    const { value } = await editor.locals();
    assert.equal(await read(value), 58);
    assert.equal(await read((await editor.children(value))['lane 1']), 62);
    const { memoryReference } = (await editor.locals(3)).out;
    await editor.ask('writeMemory', { memoryReference, offset: 8, data: Buffer.from([1, 1, 0, 0]).toString('base64') });
    assert.equal(await editor.value('out[2]', 3), '257');
    assert.deepEqual(await editor.ask('readMemory', { memoryReference: '0x0', count: 8 }), { address: '0x0', data: '', unreadableBytes: 8 });
    await assert.rejects(editor.ask('writeMemory', { memoryReference: '0x0', data: 'AA==' }), /Cannot access/);
    await assert.rejects(editor.ask('writeMemory', { memoryReference, data: '!' }), /base/i);
  });

  await context.test('the console takes expressions and commands, in the editor\'s frame', async () => {
    assert.notEqual((await editor.evaluated('pair', 'repl')).variablesReference, 0);
    assert.match((await editor.evaluated('print total', 'repl', 3)).result, /^\$\d+ = 64$/);
    assert.match(await editor.type('info lanes 5'), /AMDGPU Lane/);
    await assert.rejects(editor.type('info nonsense'), /nonsense/);
    const complete = async (text) => (await editor.ask('completions',
      { text, column: text.length + 1, frameId: (await editor.top()).id })).targets.map(({ label }) => label);
    assert.ok((await complete('info lan')).includes('lanes'));
    assert.match((await complete('pair.se')).join(), /second/);
  });

  await context.test('a command that never ends can be cancelled', async () => {
    const seq = 9000;
    const content = JSON.stringify({ seq, type: 'request', command: 'evaluate',
      arguments: { context: 'repl', expression: 'while 1\necho looping\\n\nend' } });
    editor.adapter.stdin.write(`Content-Length: ${content.length}\r\n\r\n${content}`);
    await editor.until(() => editor.printed().includes('looping'));
    await editor.ask('cancel', { requestId: seq });
    assert.equal(await editor.value('value'), '58');
  });

  await context.test('assignments reach the program, lane by lane', async () => {
    const { variablesReference } = await editor.scope('Locals');
    assert.equal((await editor.ask('setVariable', { variablesReference, name: 'value', value: '999 + 1' })).value, '1000');
    await assert.rejects(editor.ask('setVariable', { variablesReference, name: 'value', value: 'nonsense' }), /No symbol/);
    const { value } = await editor.locals();
    await editor.ask('setVariable', { variablesReference: value.variablesReference, name: 'lane 7', value: '-1' });
    const lanes = valuesOf(await editor.children(value));
    assert.deepEqual([lanes['lane 3'], lanes['lane 5'], lanes['lane 7']], ['60', '1000', '-1']);
    await editor.ask('setExpression', { expression: 'pair.first', value: '10', frameId: (await editor.top()).id });
    assert.ok(editor.bodies('invalidated').length > 0);
    assert.equal(await editor.finish(), 1);
    assert.match(editor.printed('stdout'), /out\[5\] = 1012/);
    await assert.rejects(editor.children(value), /before the program last ran/);
  });
});

test('the editor follows what is typed in the console', async (context) => {
  const editor = await stopAt(context, LANES, 'branch');
  const typed = (expression) => editor.go('evaluate', { expression, context: 'repl' });
  await typed('lane 9');
  assert.equal(await editor.value('id'), '9');
  await editor.type(`break lanes.hip:${lineOf(LANES, 'join')}`);
  const stop = await typed('continue');
  const { reason, breakpoint } = editor.bodies('breakpoint').at(-1);
  assert.deepEqual([reason, breakpoint.line, stop.hitBreakpointIds], ['new', lineOf(LANES, 'join'), [breakpoint.id]]);
  assert.equal(editor.events.findLast(({ event }) => event === 'continued' || event === 'stopped').event, 'stopped');
  await editor.type('delete');
  await editor.until(() => editor.bodies('breakpoint').at(-1).reason === 'removed');
  await editor.breakAt(LANES, 'branch');
  await typed('run');
  assert.equal(editor.bodies('process').length, 2);
  assert.equal(await editor.value('total'), '64');
  await editor.finish('evaluate', { expression: 'kill', context: 'repl' });
});

test('the editor follows origin to the moment of a store', async (context) => {
  const editor = await stopAt(context, 'nan_origin.hip', 'report', { record: true });
  assert.match(await editor.type('origin host[37]'), /normalize/);
  await editor.go('evaluate', { expression: 'origin goto 2', context: 'repl' });
  assert.equal((await editor.top()).line, lineOf('nan_origin.hip', 'smooth'));
  assert.equal(await editor.value('id'), '37');
});

test('host values open to members, bases and globals, and functions can be called', async (context) => {
  const editor = await stopAt(context, 'host/walk.cpp', 'end');
  const { square, numbers, block } = await editor.locals();
  const parts = await editor.children(square);
  assert.equal(parts.side.value, '4');
  assert.ok(Object.values(parts).some(({ presentationHint }) => presentationHint?.kind === 'baseClass'));
  assert.deepEqual(valuesOf(await editor.children(numbers)), { '[0]': '1', '[1]': '2', '[2]': '3' });
  const { words } = await editor.children(block);
  await editor.ask('setVariable', { variablesReference: words.variablesReference, name: '[1]', value: '-4' });
  assert.equal(await editor.value('block.words[1]'), '-4');
  assert.equal((await editor.children(await editor.scope('Globals'))).calls.value, '3');
  assert.equal((await editor.children(await editor.evaluated('make_point(6)', 'repl'))).y.value, '1.5');
  assert.equal(await editor.value('factorial(4)'), '24');
  assert.equal(editor.bodies('stopped').length, 1);
  assert.deepEqual(editor.bodies('continued'), []);
});

test('a million elements are paged, and cut short for a client that does not page', async (context) => {
  const editor = await stopAt(context, 'needle.hip', { label: 'store', condition: 'id == 1000000' });
  await editor.go('next');
  const all = (await editor.children((await editor.locals()).data))['[0..1048575]'];
  assert.equal(all.indexedVariables, 1 << 20);
  assert.deepEqual(valuesOf(await editor.children(all, { filter: 'indexed', start: 1000000, count: 1 })), { '[1000000]': '500000' });
  const unpaged = Object.values(await editor.children(all));
  assert.match(unpaged.at(-1).value, /^Only \d+ are listed/);
});
