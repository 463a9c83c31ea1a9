package dev.berth.core.plugin;

import dev.berth.core.model.Pod;

/**
 * What {@link Filter} and {@link Score} share. A plugin is pure: equal pods and views give equal
 * answers, and it never calls the scheduler. Only {@link #onSubmit} may change it. It is called by
 * one thread at a time, as often or as seldom as the search needs.
 */
public interface Plugin {
  /** The name shown in reasons, explanations and errors. */
  default String name() {
    String name = getClass().getSimpleName();
    return name.isEmpty() || getClass().isSynthetic() ? "custom" : name;
  }

  /**
   * Called once for each real submission, before the pod is placed, and never for a dry run or a
   * retry. The plugin may learn from it.
   *
   * @return true if its answers have changed, so that cached ones must be dropped
   */
  default boolean onSubmit(Pod pod, ClusterView cluster) {
    return false;
  }
}
