package dev.berth.gang.internal.job;

/** Is told of every job and member whose state is set, and so may have changed. */
public interface JobWatcher {
  void touched(Job job);

  default void touched(Job job, String pod) {}
}
