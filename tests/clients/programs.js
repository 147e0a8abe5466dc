// Builds test programs through the end-to-end tests' harness, whose cache they share.
'use strict';

const { execFileSync } = require('node:child_process');
const path = require('node:path');

const ROOT = path.resolve(__dirname, '..', '..');
const PROGRAMS = path.join(ROOT, 'tests', 'programs');
const WAVESTEP = path.join(process.env.WAVESTEP_BUILD ?? path.join(ROOT, 'build'), 'bin', 'wavestep');

function harness(name, ...args) {
  const script = 'import harness, sys; print(getattr(harness, sys.argv[1])(*sys.argv[2:]))';
  // Debian's interpreter, because that is the one that sees Debian's pytest.
  return execFileSync('/usr/bin/python3', ['-B', '-c', script, name, ...args],
    { cwd: path.join(ROOT, 'tests', 'e2e'), encoding: 'utf8' }).trim();
}

module.exports = {
  PROGRAMS,
  WAVESTEP,
  hip: (source, ...flags) => harness('hip', source, ...flags),
  host: (source, ...flags) => harness('host', source, ...flags),
  lineOf: (source, label) => Number(harness('line_of', source, label)),
};
