// The data that the C files in report/html write. Shares run from 0 to 1.

type Tone = "scalar" | "mixed" | "vector" | "other";

interface Site {
  file: string | null;
  line: number | null;
}

interface Call extends Site {
  function: string | null;
}

type Instruction = [
  address: string, text: string, line: number, samples: number, share: number, heads: boolean,
];

interface Part {
  name: string;
  body: boolean;
  share: number;
  instructions: Instruction[];
}

interface State {
  status: string;
  tone: Tone;
  cause: string;
}

/** What a line has to answer for. Without a line, it is about the loop as a whole. */
interface Mark extends Site {
  /** The cause is the first blocker. */
  kind: "cause" | "blocker" | "limit";
  text: string;
}

interface Access extends Site {
  words: string;
  writes: boolean;
  strided: boolean;
}

interface Loop extends Site, State {
  end_line: number;
  system: boolean;
  /** False where --changed leaves it out. */
  listed: boolean;
  /** The key of the Group that its own time is in. */
  group: Tone;
  /** Its function or, with a `user_call`, the one that makes the call. */
  owner: string;
  /** Its own function, if it has a `user_call`. */
  library_owner: string | null;
  function: string | null;
  inlined_into: string | null;
  parent: number | null;
  samples: number;
  share: number;
  /** With inner loops and the kernel. */
  total: number;
  /** A clause on its time in calls. */
  callees: string | null;
  /** A clause on its time in the kernel. */
  kernel: string | null;
  call_sites: Call[];
  user_call: Call | null;
  /** In the file of its `user_call`, if it has one. */
  heat: [line: number, share: number][];
  marks: Mark[];
  limit: string;
  limit_status: string | null;
  /** Its trip count, the memory that it covers, and arrays that overlapped. */
  extent: string | null;
  accesses: Access[];
  /** Of its best fix. */
  gain: Gain | null;
  evidence: string[];
  words: { compiler: string | null; message: string }[];
  /** It is vector code whatever those words say, as with intrinsics. */
  overruled: boolean;
  hints: Hint[];
  trials: Hint[];
  untried: string | null;
  /** Null if its assembly was left out for size. */
  parts: Part[] | null;
}

/** `message` is an index in Data.messages; `decides` marks a verdict or its reason. */
type Remark = [
  line: number, kind: string, topic: string, message: number, count: number, decides: boolean,
];

interface Sheet {
  /** Null for the remarks that name no file. */
  name: string | null;
  share: number;
  text?: string;
  /** Why there is no text. */
  lack: string | null;
  heat: [line: number, share: number, inlined: number][];
  remarks: Remark[];
}

interface Step extends Site {
  name: string;
  module: string;
  self: number;
}

interface FunctionTime extends Step {
  total?: number;
  scalar?: number;
  vector?: number;
}

interface Frame extends Step {
  /** Counts frames from 1; 0 is the whole run. */
  parent: number;
  total: number;
  inlined: boolean;
  system: boolean;
  loop: number | null;
}

interface Change extends Site {
  headline: string;
  function: string | null;
  callee: string | null;
  reason: string | null;
  share: number | null;
  regression: boolean;
  accepted: boolean;
  before: State | null;
  after: State | null;
  loop: number | null;
}

interface Changes {
  compared: number;
  /** How many --min-percent and --changed left out. */
  cold: number;
  untouched: number;
  /** Among those. */
  regressions_left_out: number;
  /** The build that the shares are from. */
  profiled: "old" | "new" | null;
  list: Change[];
}

interface Thread {
  rank: number | null;
  thread: number;
}

interface LoopName extends Call {
  inlined_into: string | null;
}

interface Spread {
  imbalance: number;
  imbalanced: boolean;
}

interface LoopBalance extends LoopName, Spread {
  share: number;
  hint: string | null;
  threads: (Thread & { share: number })[];
}

interface ThreadTime extends Thread {
  work: number;
  openmp: number;
  mpi: number;
  samples: number;
  share: number;
}

interface Balance extends Spread {
  waiting_hidden_in: string | null;
  threads: ThreadTime[];
  loops: LoopBalance[];
}

interface Activity extends LoopName {
  samples: number;
  doing: "work" | "openmp" | "mpi" | null;
}

interface Timeline {
  from: number;
  step: number;
  phases: (Activity & { from: number; to: number; share: number })[];
  threads: (Thread & { buckets: Activity[] })[];
}

interface Slice {
  tone: string;
  label: string;
  share: number;
  /** Shown in place of the share. */
  figure?: string;
  href?: string;
}

/** A part of the run's time. */
interface Group extends Slice {
  key: string;
  /** Where that time is, unless it is in loops. */
  modules: { name: string; share: number }[];
}

interface Data {
  program: string;
  heading: string;
  plan: Plan | null;
  /** For how many loops `try` found a fix. */
  trials: string | null;
  answer: string | null;
  priority: string | null;
  margins: string | null;
  breakdown: string | null;
  caveat: string | null;
  profiled: boolean;
  narrowed: boolean;
  split: Group[];
  changes: Changes | null;
  loops: Loop[];
  causes: Record<string, { summary: string; meaning: string }>;
  files: Sheet[];
  messages: string[];
  stacks: boolean;
  functions: FunctionTime[];
  frames: Frame[];
  threads: Balance | null;
  timeline: Timeline | null;
  problems: { code: string; message: string }[];
  cuts: string[];
}

type Content = Node | string | null | false | undefined | Content[];
type Attributes = Record<string, string | number | boolean | null | undefined>;

/** TypeScript 4 does not know it. */
declare class DecompressionStream extends TransformStream<Uint8Array, Uint8Array> {
  constructor(format: string);
}
