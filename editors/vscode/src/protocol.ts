// The bodies of Wavestep's own requests, and the messages between the extension and its page.

export type Triple = [number, number, number];

/** A line at which waves or lanes are. */
export interface Place {
  label: string;
  atBarrier: boolean;
  source?: { path?: string };
  line?: number;
  text?: string;
}

export interface Wave {
  threadId: number;
  block: Triple;
  index: number;
  place: number;
}

export interface Dispatch {
  id: number;
  kernel: string;
  gridDim: Triple;
  blockDim: Triple;
  waves: Wave[];
}

export interface Lane {
  thread: Triple;
  active: boolean;
  /** Where an inactive lane comes back, if that is known. */
  place?: number;
}

export interface Grid {
  dispatches: Dispatch[];
  places: Place[];
  focus?: { threadId: number; lane: number; lanes: Lane[] };
}

export interface GraphNode {
  id: number;
  kind: string;
  state: string;
  operation: string;
  origin: string;
  after: number[];
  hasFocus: boolean;
}

export interface Graph {
  id: number;
  heading: string;
  size: number;
  /** Each comes after those that it depends on. */
  nodes: GraphNode[];
}

export interface Graphs {
  graphs: Graph[];
  total: number;
}

export interface Numbers {
  /** Little-endian doubles, in base 64. */
  data: string;
  total: number;
  width: number;
  type: string;
  nans: number;
  infinities: number;
  least?: number;
  greatest?: number;
  firstNan?: number;
}

export type Outcome<Value> = { value: Value } | { error: string };

export interface BufferChoice {
  names: string[];
  expression: string;
  numbers?: Outcome<Numbers>;
}

export type ToPage =
  | { kind: 'idle' }
  | { kind: 'running' }
  | { kind: 'stop'; grid: Outcome<Grid>; graphs: Outcome<Graphs> }
  | ({ kind: 'buffer' } & BufferChoice)
  | { kind: 'problem'; text: string };

export type Target = { threadId: number; lane?: number } | { threadId: number; block: Triple; thread: Triple };

export type FromPage =
  | { kind: 'ready' }
  | { kind: 'focus'; target: Target }
  | { kind: 'runTo'; target: Target }
  | { kind: 'plot'; expression: string }
  | { kind: 'reveal'; path: string; line: number };
