package dev.berth.benchmarks.mig;

/** Places instances on a cluster of A100s with 80 GB. */
interface MigPlacer {
  /** Returns whether the request got an instance. */
  boolean place(int id, String profile);

  void release(int id);
}
