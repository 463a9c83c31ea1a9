package dev.berth.gang.internal.policy;

import dev.berth.core.model.Placement;
import dev.berth.core.model.Resources;
import dev.berth.gang.model.Gang;

/**
 * What a pod of a gang counts for in its queue.
 *
 * @param permanent whether it is a daemon or a foreign pod, which is never evicted
 */
public record Usage(Gang gang, Resources cost, Placement.State state, boolean permanent) {
  public boolean isLive() {
    return state == Placement.State.STARTING || state == Placement.State.RUNNING;
  }
}
