// All of the page is made here, from elements and text nodes, so no string is ever parsed as markup.

import type { FromPage } from '../protocol.js';

export type Send = (message: FromPage) => void;
export type Child = Node | string | false | undefined;

type Attributes = Partial<Pick<HTMLInputElement,
  'className' | 'title' | 'disabled' | 'value' | 'placeholder' | 'type' | 'min' | 'ariaLabel' | 'role'>>;

export function fill(parent: Element, ...children: Child[]): void {
  parent.replaceChildren(...children.filter((child): child is Node | string => Boolean(child)));
}

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag, attributes: Attributes = {}, ...children: Child[]): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), attributes);
  fill(made, ...children);
  return made;
}

export function button(attributes: Attributes, action: () => void, ...children: Child[]): HTMLButtonElement {
  const made = element('button', { type: 'button', ...attributes }, ...children);
  made.addEventListener('click', action);
  return made;
}

export function form(action: () => void, ...children: Child[]): HTMLFormElement {
  const made = element('form', {}, ...children);
  made.addEventListener('submit', (event) => {
    event.preventDefault();
    action();
  });
  return made;
}

export function heading(title: string, ...details: Child[]): HTMLElement {
  return element('header', {}, element('h2', {}, title), ...details);
}

export function note(text: string): HTMLElement {
  return element('span', { className: 'note', title: text }, text);
}

export function problem(text: string): HTMLElement {
  return element('p', { className: 'problem', role: 'alert' }, text);
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
}
