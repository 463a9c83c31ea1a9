package dev.berth.gang.internal;

import dev.berth.core.decision.Reason;
import dev.berth.core.model.Placement;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.EvictionReason;
import dev.berth.gang.model.GangStatus;
import dev.berth.gang.model.PlacementRecord;
import dev.berth.topology.Audit;
import java.util.List;
import java.util.Map;

/** The values behind each kind of {@link Action}. Their callers give them immutable parts. */
final class Actions {
  private Actions() {}

  record Start(String gang, List<Placement> placements, Map<String, PlacementRecord> records)
      implements Action.Start {}

  record Evict(
      String gang,
      List<Placement> placements,
      boolean wholeGang,
      String forGang,
      EvictionReason reason)
      implements Action.Evict {}

  record UpdateRecord(String gang, String pod, PlacementRecord record)
      implements Action.UpdateRecord {}

  record Wait(GangStatus status) implements Action.Wait {}

  record Reject(String gang, List<String> pods, Reason reason) implements Action.Reject {}

  record BelowMinimum(String gang, int memberCount, int minimum) implements Action.BelowMinimum {}

  record FindingRaised(Audit.Finding finding) implements Action.FindingRaised {}

  record FindingCleared(Audit.Finding finding) implements Action.FindingCleared {}
}
