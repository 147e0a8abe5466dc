// Builds test programs through the end-to-end tests' harness, whose cache they share.
'use strict';

const { execFileSync } = require('node:child_process');
const { readFileSync } = require('node:fs');
const path = require('node:path');

const ROOT = path.resolve(__dirname, '..', '..');
const PROGRAMS = path.join(ROOT, 'tests', 'programs');
const WAVESTEP = path.join(process.env.WAVESTEP_BUILD ?? path.join(ROOT, 'build'), 'bin', 'wavestep');

const answers = new Map();

function harness(...call) {
  const key = JSON.stringify(call);
  if (!answers.has(key)) answers.set(key, askHarness(call));
  return answers.get(key);
}

function askHarness(call) {
  const script = 'import harness, sys; print(getattr(harness, sys.argv[1])(*sys.argv[2:]))';
  // Debian's interpreter, because that is the one that sees Debian's pytest.
  return execFileSync('/usr/bin/python3', ['-B', '-c', script, ...call],
    { cwd: path.join(ROOT, 'tests', 'e2e'), encoding: 'utf8' }).trim();
}

/** The number of the line that ends in `// @label`. */
function lineOf(source, label) {
  const lines = readFileSync(path.join(PROGRAMS, source), 'utf8').split('\n');
  const index = lines.findIndex((line) => line.endsWith(`// @${label}`));
  if (index < 0) throw new Error(`${source} has no line labelled @${label}`);
  return index + 1;
}

module.exports = {
  PROGRAMS,
  WAVESTEP,
  hip: (source, ...flags) => harness('hip', source, ...flags),
  host: (source, ...flags) => harness('host', source, ...flags),
  lineOf,
};
