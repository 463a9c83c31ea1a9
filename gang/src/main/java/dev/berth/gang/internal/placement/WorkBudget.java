package dev.berth.gang.internal.placement;

/** Bounds a search by the arithmetic that it does, so that equal calls give equal answers. */
final class WorkBudget {
  private final long limit;
  private long spent;

  WorkBudget(long limit) {
    this.limit = limit;
  }

  void spend(long operations) {
    spent += operations;
  }

  long spent() {
    return spent;
  }

  boolean isSpent() {
    return spent >= limit;
  }
}
