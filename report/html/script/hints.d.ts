interface Hint {
  text: string;
  safety: string;
  /** What came of trying it; null if it was not tried. */
  outcome: string | null;
  proven: boolean;
  patch: string | null;
}
