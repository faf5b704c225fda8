interface Patch {
  text: string;
  /** The same as a binary patch of Git, where the text is not UTF-8. */
  binary: string | null;
}

/** A speed-up of the whole program. */
interface Gain {
  low: number;
  high: number;
  words: string;
}

interface Hint {
  text: string;
  leaves: boolean;
  safety: string;
  /** Its estimate, unless it was timed or gains next to nothing. */
  gain: Gain | null;
  /** What came of trying it; null if it was not tried. */
  outcome: string | null;
  recommended: boolean;
  proven: boolean;
  refuted: boolean;
  outranks: boolean;
  patch: Patch | null;
}
