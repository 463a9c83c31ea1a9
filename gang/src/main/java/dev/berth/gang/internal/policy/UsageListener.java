package dev.berth.gang.internal.policy;

import dev.berth.core.model.Resources;

/**
 * Follows what pods use and nodes offer. A sign of -1 takes away. An undo comes as the reverse
 * change, so a listener may keep only sums. It never throws.
 */
public interface UsageListener {
  void usageChanged(Usage pod, int sign);

  void capacityChanged(Resources allocatable, int sign);
}
