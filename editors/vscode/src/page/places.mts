// The colours of the lines at which waves and lanes are, and their legend.

import type { Grid, Place } from '../protocol.js';
import { button, counted, element, note, type Send } from './dom.mjs';

/** As many as panel.css has. Further places share a grey. */
const COLOURS = 8;

function keyOf(place: Place): string {
  return JSON.stringify([place.source?.path, place.label, place.atBarrier]);
}

export class Places {
  private colours = new Map<string, number>();
  private places: Place[] = [];

  /** A line keeps its colour for as long as something is there. */
  update(places: Place[]): void {
    const keys = places.map(keyOf);
    this.places = places;
    this.colours = new Map([...this.colours].filter(([key, colour]) => keys.includes(key) && colour < COLOURS));
    for (const key of keys.filter((key) => !this.colours.has(key))) {
      const taken = new Set(this.colours.values());
      let colour = 0;
      while (colour < COLOURS && taken.has(colour)) colour++;
      this.colours.set(key, colour);
    }
  }

  classOf(index: number | undefined): string {
    const place = index === undefined ? undefined : this.places[index];
    return place ? `place-${this.colours.get(keyOf(place)) ?? COLOURS}` : '';
  }

  labelOf(index: number): string {
    const place = this.places[index];
    return place ? place.label + (place.atBarrier ? ' (at a barrier)' : '') : '';
  }

  legend(grid: Grid, send: Send): HTMLElement {
    const waves = grid.dispatches.flatMap((dispatch) => dispatch.waves);
    return element('div', { className: 'legend' }, ...this.places.map(({ source, line, text }, index) => {
      const here = waves.filter((wave) => wave.place === index).length;
      const waiting = grid.focus?.lanes.filter((lane) => !lane.active && lane.place === index).length ?? 0;
      const counts = [here > 0 && counted(here, 'wave'), waiting > 0 && `${counted(waiting, 'lane')} waiting`];
      const path = source?.path;
      const reveal = () => {
        if (path !== undefined && line !== undefined) send({ kind: 'reveal', path, line });
      };
      return button({ className: 'place', disabled: path === undefined, title: text ?? '' }, reveal,
        element('span', { className: `swatch ${this.classOf(index)} ${here === 0 ? 'inactive' : ''}` }),
        element('span', { className: 'label' }, this.labelOf(index)),
        element('code', {}, text),
        note(counts.filter(Boolean).join(', ')));
    }));
  }
}
