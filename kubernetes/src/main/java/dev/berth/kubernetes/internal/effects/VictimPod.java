package dev.berth.kubernetes.internal.effects;

import dev.berth.kubernetes.internal.sync.PodState;

/**
 * A pod to evict, with the reason and message of its Event.
 *
 * @param withGang whether all the other pods of its gang go too, and there are some
 */
record VictimPod(PodState pod, String reason, String message, boolean withGang) {
  VictimPod(PodState pod, String reason, String message) {
    this(pod, reason, message, false);
  }

  VictimPod alone() {
    return new VictimPod(pod, reason, message);
  }
}
