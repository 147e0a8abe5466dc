// The whole panel.

import type { ToPage } from '../protocol.js';
import { element, fill, problem, type Send } from './dom.mjs';
import { GraphsView } from './graphs.mjs';
import { GridView } from './grid.mjs';
import { HeatMapView } from './heat_map.mjs';

/** Fills `root`, and gives what takes the extension's messages. */
export function mount(root: HTMLElement, send: Send): (message: ToPage) => void {
  const [grid, graphs, heatMap] = [new GridView(send), new GraphsView(), new HeatMapView(send)];
  const status = element('div', { className: 'status', role: 'status' });
  const views = element('main', {}, grid.root, graphs.root, heatMap.root);
  views.hidden = true;
  root.append(status, views);

  return (message) => {
    switch (message.kind) {
      case 'idle':
        views.hidden = true;
        fill(status, element('p', {}, 'Nothing is being debugged. Press F5 in a HIP file.'));
        break;
      case 'running':
        // What was true at the last stop fades, and cannot be clicked.
        views.inert = true;
        fill(status, element('p', { className: 'running' }, 'Running…'));
        break;
      case 'stop':
        views.hidden = views.inert = false;
        heatMap.root.inert = true;
        fill(status);
        grid.show(message.grid);
        graphs.show(message.graphs);
        break;
      case 'buffer':
        heatMap.root.inert = false;
        heatMap.show(message);
        break;
      case 'problem':
        fill(status, problem(message.text));
    }
  };
}
