interface Duration {
  seconds: number;
  words: string;
}

interface Times {
  before: Duration;
  after: Duration;
}

/** For flags alone, its place is their file. */
interface PlanStep extends Call {
  /** As in its hint: the words, then the conditions. */
  text: string;
  words: string;
  conditions: string | null;
  safety: string;
  times: Times | null;
  /** Why it was dropped. */
  note: string | null;
}

interface Plan {
  claim: string;
  /** The speed-up's range, and how it was timed. */
  basis: string | null;
  /** What was compared. */
  results: string | null;
  times: Times | null;
  steps: PlanStep[];
  patch: Patch | null;
  flags: string[];
  promises: string[];
  offers: { title: string; steps: PlanStep[] }[];
  dropped: PlanStep[];
  unfixed: string[];
  note: string | null;
}
