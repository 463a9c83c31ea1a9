package dev.berth.kubernetes.internal.sync;

import java.time.Duration;
import java.time.InstantSource;
import java.util.Comparator;
import java.util.Set;

/**
 * What an extender is built with.
 *
 * @param schedulerNames empty serves every scheduler that calls
 */
public record Settings(
    Set<String> schedulerNames,
    Mode mode,
    Duration planTimeout,
    Duration gangTimeout,
    InstantSource clock) {
  /** How much the extender does itself. */
  public enum Mode {
    /** It judges each pod alone, and writes nothing. */
    STATELESS,
    /** It binds a pod when kube-scheduler asks it to. */
    EXTENDER,
    /** It also binds planned pods that kube-scheduler has not come to. */
    DIRECT_BINDING
  }

  /** Tells our taints from those of another Berth in the cluster. */
  public String identity() {
    return schedulerNames.stream().min(Comparator.naturalOrder()).orElse("berth");
  }

  public boolean stateless() {
    return mode == Mode.STATELESS;
  }
}
