package dev.berth.testkit.internal.oracle;

import dev.berth.core.model.Placement;
import dev.berth.core.model.Resources;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.EvictionReason;
import dev.berth.gang.model.Gang;
import java.util.ArrayList;
import java.util.List;

/**
 * One eviction in its dispatch. The evictions for one gang that follow each other are one plan, and
 * their order among themselves means nothing.
 *
 * @param planStart how many actions come before its plan
 * @param planEnd how many actions there are up to the end of its plan
 */
public record Eviction(DispatchTrace trace, Action.Evict action, int planStart, int planEnd) {
  public static List<Eviction> allOf(DispatchTrace trace) {
    List<Eviction> all = new ArrayList<>();
    List<Action> actions = trace.actions();
    for (int i = 0; i < actions.size(); i++) {
      if (actions.get(i) instanceof Action.Evict evict) {
        int start = i;
        int end = i;
        while (start > 0 && isOfOnePlan(actions.get(start - 1), evict)) {
          start--;
        }
        while (end < actions.size() && isOfOnePlan(actions.get(end), evict)) {
          end++;
        }
        all.add(new Eviction(trace, evict, start, end));
      }
    }
    return all;
  }

  /** Evicting overruns is a decision of its own, which a holder's preemption may follow. */
  private static boolean isOfOnePlan(Action action, Action.Evict one) {
    return action instanceof Action.Evict other
        && other.forGang().equals(one.forGang())
        && (other.reason() == EvictionReason.BACKFILL_OVERRUN)
            == (one.reason() == EvictionReason.BACKFILL_OVERRUN);
  }

  public Gang victim() {
    return trace.gang(action.gang());
  }

  Gang preemptor() {
    return trace.gang(action.forGang());
  }

  /** The victim's pods that its plan leaves alive. */
  public List<Placement> survivors() {
    return trace.live(victim(), planEnd);
  }

  /** The evictions of its plan. */
  List<Action.Evict> plan() {
    return trace.actions().subList(planStart, planEnd).stream()
        .map(Action.Evict.class::cast)
        .toList();
  }

  /** How a gang stood against its minimum when the plan was made. */
  Headcount headcount(Gang gang) {
    return Headcount.of(trace, gang, planStart);
  }

  /** Whether its plan evicts pods of this gang by reclaim. */
  boolean planReclaims(Gang gang) {
    return plan().stream()
        .anyMatch(
            evict -> evict.reason() == EvictionReason.RECLAIM && evict.gang().equals(gang.name()));
  }

  /** Whether it is for a maintenance window, and so has no preemptor. */
  public boolean isADrain() {
    return action.reason() == EvictionReason.MAINTENANCE;
  }

  public boolean isAMove() {
    return action.reason() == EvictionReason.MOVE;
  }

  /** Whether it overrides the victim's protection and disruption budgets. */
  public boolean isByAnOwner() {
    return action.reason() == EvictionReason.CELL_OWNER
        || action.reason() == EvictionReason.OVER_SKU;
  }

  /** What a gang starts after the plan, and what it has reserved when the dispatch ends. */
  List<Placement> gainedBy(Gang gang) {
    List<Placement> gained = trace.onNodes(gang, trace.actions().size());
    gained.removeAll(trace.onNodes(gang, planEnd));
    gained.addAll(trace.reservedAfter(gang));
    return gained;
  }

  /** What starts or runs in the queue at this depth of a path once the plan's victims have gone. */
  Resources liveUsage(QueuePath path, int depth) {
    return trace.usage(trace.isIn(path, depth), gang -> trace.live(gang, planEnd));
  }

  public void require(boolean condition, String otherwise) {
    Assertions.require(condition, () -> action + " " + otherwise + ", in " + trace.actions());
  }
}
