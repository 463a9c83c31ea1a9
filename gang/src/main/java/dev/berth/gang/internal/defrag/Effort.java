package dev.berth.gang.internal.defrag;

import org.jspecify.annotations.Nullable;

/** What a search may still spend. It counts steps and not time, so equal calls stop alike. */
public final class Effort {
  /** A placement on the ledger, against one step for reading a node or a set of gangs. */
  static final int PLACEMENT = 20;

  private final @Nullable Effort whole;
  private long left;
  private boolean cutShort;
  private boolean cutOff;

  public Effort(long steps) {
    this(steps, null);
  }

  private Effort(long steps, @Nullable Effort whole) {
    this.left = steps;
    this.whole = whole;
  }

  /** Returns steps for one search, which count against these and may overdraw them. */
  public Effort part(long steps) {
    return new Effort(steps, this);
  }

  public void spend(long steps) {
    left -= steps;
    if (whole != null) {
      whole.spend(steps);
    }
  }

  /** Ask only with work left to do, since a no is noted. */
  public boolean allowsMore() {
    if (left <= 0) {
      cutOff = true;
      noteCutShort();
    }
    return left > 0;
  }

  void noteCutShort() {
    cutShort = true;
    if (whole != null) {
      whole.noteCutShort();
    }
  }

  /** Whether {@link #allowsMore} has said no. */
  public boolean isCutOff() {
    return cutOff;
  }

  /** Whether something was left untried, by a part of it too. */
  public boolean wasCutShort() {
    return cutShort;
  }
}
