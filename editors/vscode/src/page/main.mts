import type { FromPage, ToPage } from '../protocol.js';
import { mount } from './page.mjs';

declare function acquireVsCodeApi(): { postMessage(message: FromPage): void };

const editor = acquireVsCodeApi();
const receive = mount(document.body, (message) => { editor.postMessage(message); });
window.addEventListener('message', (event: MessageEvent<ToPage>) => { receive(event.data); });
editor.postMessage({ kind: 'ready' });
