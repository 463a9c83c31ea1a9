package dev.berth.kubernetes.internal.volume;

import dev.berth.kubernetes.internal.translate.ObjectKey;
import org.jspecify.annotations.Nullable;

/**
 * One pod's use of one claim.
 *
 * @param node where the pod is bound, or empty text
 * @param volume the name of the claim's volume, or empty text
 * @param driver the driver against whose attach limit it counts, or empty text
 * @param shared whether other pods mount the claim too
 * @param shape what the pod still needs for the claim, or null
 */
record Mount(
    ObjectKey claim,
    String node,
    String volume,
    String driver,
    boolean shared,
    @Nullable ClaimShape shape) {}
