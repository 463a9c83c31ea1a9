package dev.berth.kubernetes.internal.dra;

import dev.berth.kubernetes.internal.translate.TranslatedPod;

/**
 * A pod that names a claim and has not ended.
 *
 * @param pod its name in the dispatcher
 * @param placeable whether Berth may place it now, and so allocate the claim for it
 */
public record ClaimUser(
    String pod, String uid, String gang, TranslatedPod.Phase phase, boolean placeable) {
  boolean isBound() {
    return phase.holdsRoom();
  }

  boolean stays() {
    return phase != TranslatedPod.Phase.TERMINATING;
  }
}
