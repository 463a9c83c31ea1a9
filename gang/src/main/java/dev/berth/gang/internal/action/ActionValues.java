package dev.berth.gang.internal.action;

import dev.berth.core.decision.Reason;
import dev.berth.core.model.Placement;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Attempt;
import dev.berth.gang.model.EvictionReason;
import dev.berth.gang.model.GangStatus;
import dev.berth.gang.model.PlacementRecord;
import dev.berth.gang.model.StopReason;
import dev.berth.topology.Audit;
import java.util.List;
import java.util.Map;

/** The values behind each kind of {@link Action}. Their callers give them immutable parts. */
public final class ActionValues {
  private ActionValues() {}

  record Start(
      String gang,
      List<Placement> placements,
      List<Attempt> attempts,
      Map<String, PlacementRecord> records)
      implements Action.Start {}

  public record Evict(
      String gang,
      List<Placement> placements,
      List<Attempt> attempts,
      boolean wholeGang,
      String forGang,
      EvictionReason reason)
      implements Action.Evict {}

  record Stop(String gang, List<Attempt> attempts, StopReason reason) implements Action.Stop {}

  public record Ended(GangStatus status) implements Action.Ended {}

  record UpdateRecord(String gang, String pod, PlacementRecord record)
      implements Action.UpdateRecord {}

  public record Wait(GangStatus status) implements Action.Wait {}

  public record Reject(String gang, List<String> pods, Reason reason) implements Action.Reject {}

  public record BelowMinimum(String gang, int memberCount, int minimum, boolean stillStarting)
      implements Action.BelowMinimum {}

  public record FindingRaised(Audit.Finding finding) implements Action.FindingRaised {}

  public record FindingCleared(Audit.Finding finding) implements Action.FindingCleared {}
}
