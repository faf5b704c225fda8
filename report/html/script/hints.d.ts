interface Hint {
  text: string;
  leaves: boolean;
  safety: string;
  /** What came of trying it; null if it was not tried. */
  outcome: string | null;
  recommended: boolean;
  proven: boolean;
  refuted: boolean;
  outranks: boolean;
  patch: string | null;
}
