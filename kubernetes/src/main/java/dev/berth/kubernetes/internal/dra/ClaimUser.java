package dev.berth.kubernetes.internal.dra;

import dev.berth.kubernetes.internal.translate.TranslatedPod;
import java.util.Optional;

/**
 * A pod that names a claim and has not ended.
 *
 * @param pod its name in the dispatcher
 * @param queue the one that it names, which may be empty text; absent if it counts in none
 * @param placeable whether Berth may place it now, and so allocate the claim for it
 * @param evicted whether Berth has decided to evict it, which its phase shows only later
 */
public record ClaimUser(
    String pod,
    String uid,
    String gang,
    Optional<String> queue,
    TranslatedPod.Phase phase,
    boolean placeable,
    boolean evicted) {
  public static ClaimUser of(TranslatedPod pod, String uid, String gang, boolean placeable) {
    Optional<String> queue =
        pod.pod().kind().permanent() ? Optional.empty() : Optional.of(pod.gang().queue());
    return new ClaimUser(pod.name(), uid, gang, queue, pod.phase(), placeable, false);
  }

  public ClaimUser asEvicted() {
    return new ClaimUser(pod, uid, gang, queue, phase, placeable, true);
  }

  boolean isBound() {
    return phase.holdsRoom();
  }

  boolean stays() {
    return phase != TranslatedPod.Phase.TERMINATING;
  }
}
