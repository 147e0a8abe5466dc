// Run from the top of the tree, since it also covers tests/clients.
import js from '@eslint/js';
import { fileURLToPath } from 'node:url';
import typescript from 'typescript-eslint';

// Text from the program must never be parsed as markup.
const MARKUP_SINKS = ['innerHTML', 'outerHTML', 'insertAdjacentHTML', 'setHTMLUnsafe', 'srcdoc',
  'createContextualFragment', 'parseFromString'];

export default [
  js.configs.recommended,
  // The compiler knows the globals.
  { rules: { 'no-undef': 'off', 'no-eval': 'error', 'prefer-const': 'error', eqeqeq: 'error' } },
  { files: ['tests/clients/*.js'], languageOptions: { sourceType: 'commonjs' } },
  ...typescript.config({
    files: ['**/*.ts', '**/*.mts'],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: {
      parserOptions: { project: true, tsconfigRootDir: fileURLToPath(new URL('.', import.meta.url)) },
    },
    rules: {
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      'no-restricted-properties': ['error', { object: 'document', property: 'write' },
        ...MARKUP_SINKS.map((property) => ({ property }))],
    },
  }),
];
