// The only markup that the panel ever parses. Nothing of the program's goes into it.

import { randomBytes } from 'node:crypto';

export function pageShell(script: string, style: string): string {
  const nonce = randomBytes(16).toString('hex');
  const policy = `default-src 'none'; base-uri 'none'; form-action 'none'; script-src 'nonce-${nonce}'; ` +
    `style-src 'nonce-${nonce}'; require-trusted-types-for 'script'`;
  return `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>GPU</title>
<link rel="stylesheet" nonce="${nonce}" href="${style}">
</head>
<body><script type="module" nonce="${nonce}" src="${script}"></script></body>
</html>`;
}
