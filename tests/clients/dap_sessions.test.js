// How sessions of `wavestep dap` begin and end, and what bad messages do to them.
'use strict';

const assert = require('node:assert/strict');
const { execFileSync, spawn, spawnSync } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { pathToFileURL } = require('node:url');
const { Editor, built, connect, launch, scratchFolder, stopAt } = require('./editor.js');
const { PROGRAMS, WAVESTEP, lineOf } = require('./programs.js');

const WALK = 'host/walk.cpp';

/** Starts a process to attach to, and waits for its first line. */
async function start(context, program) {
  const child = spawn(program, [], { stdio: ['ignore', 'pipe', 'inherit'] });
  let printed = '';
  child.stdout.on('data', (bytes) => { printed += bytes; });
  const ended = once(child, 'close').then(([code, signal]) => ({ code, signal, printed }));
  context.after(() => child.kill('SIGKILL'));
  await once(child.stdout, 'data');
  return { pid: child.pid, ended };
}

test('a program runs to its end, with its output before its exit', async (context) => {
  const editor = await launch(context, 'graph_replay.hip');
  assert.equal(await editor.finish('configurationDone'), 0);
  assert.equal(editor.printed('stdout'), 'result is 39\n');
  assert.match(editor.printed('console'), /virtual/);
  assert.deepEqual(editor.events.slice(-2).map(({ event }) => event), ['exited', 'terminated']);
  assert.equal(editor.bodies('process')[0].startMethod, 'launch');
  assert.deepEqual(await editor.threads(), []);
  await editor.ask('disconnect');
});

test('the test client\'s own sequence hits a breakpoint in a kernel', async (context) => {
  const editor = new Editor();
  context.after(() => editor.adapter.stdin.end());
  editor.defaultTimeout = 600000;
  await editor.hitBreakpoint({ program: built('lanes.hip') },
    { path: path.join(PROGRAMS, 'lanes.hip'), line: lineOf('lanes.hip', 'branch') });
  assert.equal((await editor.top()).name, 'diverge');
});

test('configuration may come before launch', async (context) => {
  const editor = await connect(context);
  const [waiting] = await editor.breakAt('lanes.hip', 'join');
  assert.deepEqual([waiting.verified, waiting.reason], [false, 'pending']);
  await editor.ask('setExceptionBreakpoints', { filters: ['findings', 'hiperr'] });
  await editor.ask('configurationDone');
  const stop = await editor.go('launch', { program: built('lanes.hip') });
  assert.deepEqual(stop.hitBreakpointIds, [waiting.id]);
  assert.ok(editor.bodies('breakpoint').some(({ breakpoint }) => breakpoint.id === waiting.id && breakpoint.verified));
});

test('args, cwd, env and stdin reach the program as they are', async (context) => {
  const folder = path.join(scratchFolder(context), 'mon dossier é');
  fs.mkdirSync(folder);
  fs.writeFileSync(path.join(folder, 'in put'), 'fed\n');
  const editor = await connect(context);
  const script = 'printf "[%s]" "$@" "$GREETING" "${HOME-unset}" "$(pwd -P)" "$(cat)"; echo oh >&2; exit 7';
  await editor.ask('launch', {
    program: '/bin/sh', args: ['-c', script, 'sh', 'a b', '$HOME; *', '', 'it\'s "ü"\n'],
    cwd: folder, env: { GREETING: 'grüß $x', HOME: null }, stdin: 'in put',
  });
  assert.equal(await editor.finish('configurationDone'), 7);
  assert.equal(editor.printed('stdout'), `[a b][$HOME; *][][it's "ü"\n][grüß $x][unset][${folder}][fed]`);
  assert.equal(editor.printed('stderr'), 'oh\n');
});

test('output that looks like the protocol stays output, and input is not the protocol\'s', async (context) => {
  const forged = 'Content-Length: 43\r\n\r\n{"seq":1,"type":"event","event":"stopped"} ';
  const editor = await connect(context);
  await editor.ask('launch', { program: '/bin/sh', args: ['-c', 'cat; printf "%s\\377" "$0"', forged] });
  assert.equal(await editor.finish('configurationDone'), 0);
  assert.equal(editor.printed('stdout'), `${forged}\ufffd`);
});

test('the GPU options choose the GPU', async (context) => {
  const editor = await stopAt(context, 'lanes.hip', 'join',
    { gpu: 'virtual', arch: 'gfx90a', backend: 'direct', gpus: 2, gpuThreads: 1, seed: 3, initCommands: ['set $mine = 4'] });
  assert.equal((await editor.type('info agents')).match(/AMDGPU Agent/g).length, 2);
  assert.equal(await editor.value('$mine'), '4');

  const small = await launch(context, 'watch_global.hip', { smallBar: true });
  assert.equal((await small.go('configurationDone')).text, 'SIGSEGV');
  assert.equal((await small.top()).line, lineOf('watch_global.hip', 'host_store'));
});

test('a bad launch says why, and a good one can follow', async (context) => {
  const editor = await connect(context);
  const program = built(WALK);
  for (const [configuration, reason] of [
    [{}, /"program" is missing/],
    [{ program: '/no/such/program' }, /\/no\/such\/program.*No such file/],
    [{ program, cwd: '/no/such/folder' }, /\/no\/such\/folder/],
    [{ program, args: [1] }, /"args" takes an array of strings/],
    [{ program, env: { 'A=B': 'c' } }, /environment variable/],
    [{ program, arch: 'sm_80' }, /sm_80/],
    [{ program, check: 'typos' }, /typos/],
    [{ program, initCommands: ['frobnicate'] }, /frobnicate/],
  ]) await assert.rejects(editor.ask('launch', configuration), /** @type {RegExp} */ (reason));
  await assert.rejects(editor.ask('attach', { pid: 2147483647 }), /2147483647|No such process/);
  await editor.ask('launch', { program, stopOnEntry: true });
  await assert.rejects(editor.ask('launch', { program }), /has a program already/);
  assert.equal((await editor.go('configurationDone')).reason, 'entry');
  assert.equal((await editor.top()).line, lineOf(WALK, 'start'));
});

test('noDebug passes breakpoints, and a crash ends it', async (context) => {
  const editor = await launch(context, 'host/crash.cpp', { noDebug: true });
  assert.equal((await editor.breakAt('host/crash.cpp', 'crash'))[0].verified, false);
  assert.equal(await editor.finish('configurationDone'), 128 + 11);
});

test('paths may have spaces and accents, and sources may have moved', async (context) => {
  const top = scratchFolder(context);
  const [folder, moved] = [path.join(top, 'mes données'), path.join(top, 'ailleurs à "Noël"')];
  fs.mkdirSync(folder);
  fs.writeFileSync(path.join(folder, 'été: 1.c'), 'int main(void) {\n  int n = 3;\n  return n;\n}\n');
  execFileSync('gcc', ['-g', 'été: 1.c', '-o', 'été 1'], { cwd: folder });
  const stopIn = async (home, name, about, configuration) => {
    const editor = await connect(context, about);
    const source = { path: name(path.join(home, 'été: 1.c')) };
    const line = about.linesStartAt1 === false ? 2 : 3;
    await editor.ask('launch', { program: path.join(home, 'été 1'), ...configuration });
    await editor.ask('setBreakpoints', { source, breakpoints: [{ line }] });
    await editor.go('configurationDone');
    const frame = await editor.top();
    assert.deepEqual([decodeURIComponent(frame.source.path), frame.line], [decodeURIComponent(source.path), line]);
    assert.equal(await editor.value('n'), '3');
    assert.match((await editor.ask('source', { source, sourceReference: 0 })).content, /int n = 3/);
    assert.equal(await editor.finish(), 3);
  };
  await stopIn(folder, String, {});
  await stopIn(folder, (file) => pathToFileURL(file).href, { pathFormat: 'uri', linesStartAt1: false });
  fs.renameSync(folder, moved);
  await stopIn(moved, String, {}, { sourceFileMap: { [folder]: moved } });
});

test('attach can stay paused, and disconnect lets the process go on', async (context) => {
  const { pid, ended } = await start(context, built('host/patient.cpp'));
  const editor = await connect(context);
  await editor.ask('attach', { pid: String(pid), stopOnEntry: true });
  assert.equal((await editor.go('configurationDone')).reason, 'entry');
  assert.equal(editor.bodies('process')[0].startMethod, 'attach');
  assert.deepEqual(editor.bodies('continued'), []);
  await editor.breakAt('host/patient.cpp', 'work');
  await editor.ask('setExpression', { expression: 'is_released', value: 'true' });
  await editor.ask('disconnect');
  assert.deepEqual(await ended, { code: 0, signal: null, printed: 'working\nreleased\n' });
});

test('attach lets the process run, and disconnect can end it', async (context) => {
  const { pid, ended } = await start(context, built('host/patient.cpp'));
  const editor = await connect(context);
  await editor.ask('attach', { pid });
  await editor.breakAt('host/patient.cpp', 'work');
  assert.equal((await editor.go('configurationDone')).reason, 'breakpoint');
  assert.equal((await editor.threads()).length, 2);
  await editor.ask('disconnect', { terminateDebuggee: true });
  assert.equal((await ended).signal, 'SIGKILL');
});

test('a launched program does not outlive a client that goes away', async (context) => {
  const editor = await launch(context, 'host/patient.cpp');
  await editor.ask('configurationDone');
  await editor.until(() => editor.printed('stdout'));
  editor.adapter.stdin.end();
  await editor.exit;
  assert.throws(() => process.kill(editor.bodies('process')[0].systemProcessId, 0), /ESRCH/);
});

test('disconnect ends a spinning kernel, and quit in the console ends the session', async (context) => {
  const editor = await launch(context, 'debug/kernels.hip', { args: ['spin'] });
  await editor.ask('configurationDone');
  await editor.until(() => editor.printed('stdout'));
  await editor.ask('disconnect');
  assert.deepEqual(await editor.exit, [0, null]);
  assert.throws(() => process.kill(editor.bodies('process')[0].systemProcessId, 0), /ESRCH/);

  const quitter = await stopAt(context, WALK, 'start');
  await quitter.finish('evaluate', { expression: 'quit', context: 'repl' });
  assert.deepEqual(await quitter.exit, [0, null]);
});

test('a core shows the lane that faulted, and refuses to run', async (context) => {
  const source = 'debug/kernels.hip';
  const core = path.join(scratchFolder(context), 'cœur 1');
  spawnSync(WAVESTEP, ['run', '--core', core, built(source), 'stray']);
  for (const request of ['attach', 'launch']) {
    const editor = await connect(context);
    await editor.ask(request, request === 'launch' ? { core, program: built(source) } : { core });
    const { reason, threadId } = await editor.go('configurationDone');
    assert.equal(reason, 'exception');
    assert.match((await editor.ask('exceptionInfo', { threadId })).description, /Invalid write to address 0x0/);
    assert.equal((await editor.top()).line, lineOf(source, 'stray'));
    assert.equal((await editor.ask('wavestep/grid')).focus.lane, 9);
    await assert.rejects(editor.ask('continue', { threadId }), /live process/);
    await assert.rejects(editor.ask('next', { threadId }), /live process/);
    assert.equal(await editor.value('threadIdx.x'), '9');
  }
});

test('each bad message gets an error, and the program is still there', async (context) => {
  const editor = await stopAt(context, 'lanes.hip', { label: 'join', condition: 'id == 5' });
  let received = '';
  editor.adapter.stdout.on('data', (bytes) => { received += bytes; });
  const framed = (content) => Buffer.concat([Buffer.from(`Content-Length: ${Buffer.byteLength(content)}\r\n\r\n`), Buffer.from(content)]);
  const request = (rest) => `{"seq":9000,"type":"request","command":"evaluate",${rest}}`;
  const refusalOf = async (bytes) => {
    received = '';
    editor.adapter.stdin.write(bytes);
    assert.equal(await editor.value('result'), '65');
    assert.match(received, /"success":false/);
    return received;
  };
  assert.match(await refusalOf(framed('{"seq":9000,')), /not JSON/);
  assert.match(await refusalOf(framed('')), /not JSON/);
  assert.match(await refusalOf(framed(Buffer.from([0x22, 0xff, 0x22]))), /not JSON in UTF-8/);
  assert.match(await refusalOf(framed('[1]')), /must be a JSON object/);
  assert.match(await refusalOf(framed('{"seq":9000,"type":"request"}')), /command\\" is missing/);
  assert.match(await refusalOf(framed(request('"arguments":5'))), /takes an object/);
  assert.match(await refusalOf(framed(request('"arguments":{"frameId":1e999}'))), /too large/);
  assert.match(await refusalOf(framed(request(`"arguments":${'['.repeat(100000)}${']'.repeat(100000)}`))), /nested/);
  assert.match(await refusalOf(framed(request(`"arguments":{"expression":"${'x'.repeat(17 << 20)}"}`))),
    /over the limit[^}]*}}[^]*"request_seq":9000/);
  assert.match(await refusalOf('Content-Length: 99999999999999\r\n\r\n'), /over the limit/);
  assert.match(await refusalOf('Content-Length: 500\r\n\r\n{"seq":9000}'), /shorter than/);
  assert.match(await refusalOf('Content-Length: -1\r\n\r\n'), /must begin with/);
  assert.match(await refusalOf('hello'.repeat(5000)), /must begin with/);

  await assert.rejects(editor.ask('frobnicate'), /no request "frobnicate"/);
  await assert.rejects(editor.ask('initialize', {}), /only once/);
  await assert.rejects(editor.ask('stackTrace', { threadId: 'one' }), /"threadId" takes a whole number/);
  await assert.rejects(editor.ask('next', { threadId: 12345 }), /no thread 12345/);
  await assert.rejects(editor.ask('variables', { variablesReference: 987654 }), /unknown/);
  await assert.rejects(editor.ask('readMemory', { memoryReference: '0x0', count: 2 ** 30 }), /At most/);
  await assert.rejects(editor.evaluated('('.repeat(100000)), /./);
  assert.equal(await editor.finish(), 0);
  assert.match(editor.printed('stdout'), /out\[5\] = 65/);
});

test('no request without arguments does harm, before launch, at a stop or after the end', async (context) => {
  const commands = ['setBreakpoints', 'setFunctionBreakpoints', 'setInstructionBreakpoints', 'setDataBreakpoints',
    'setExceptionBreakpoints', 'dataBreakpointInfo', 'next', 'stepIn', 'stepOut', 'stepBack', 'reverseContinue', 'pause',
    'exceptionInfo', 'threads', 'stackTrace', 'source', 'scopes', 'variables', 'setVariable', 'setExpression', 'evaluate',
    'completions', 'readMemory', 'writeMemory', 'disassemble', 'cancel', 'wavestep/grid', 'wavestep/graphs',
    'wavestep/focus', 'wavestep/bufferNames', 'wavestep/buffer'];
  const editor = await connect(context);
  const sendAll = async () => {
    await Promise.allSettled(commands.map((command) => editor.ask(command)));
    return (await editor.threads()).length;
  };
  assert.equal(await sendAll(), 0);
  await editor.ask('launch', { program: built(WALK), stopOnEntry: true });
  assert.equal(await sendAll(), 0);
  await editor.go('configurationDone');
  assert.equal(await sendAll(), 1);
  assert.equal(await editor.finish(), 0);
  assert.equal(await sendAll(), 0);
});
