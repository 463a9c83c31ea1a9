package dev.berth.gang.internal.preemption;

import static java.util.Objects.requireNonNull;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.gang.internal.action.ActionBuffer;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.model.EvictionReason;
import java.util.List;
import java.util.Set;

/**
 * Applies victims: to the ledger alone while plans are compared, and for real once one is chosen.
 */
public final class Evictor {
  private final DispatcherState state;
  private final ActionBuffer actions;

  public Evictor(DispatcherState state, ActionBuffer actions) {
    this.state = state;
    this.actions = actions;
  }

  /** Leaves the ledger as it will be once a victim has been taken and its pods have gone. */
  public static void simulate(Victim victim, Ledger ledger) {
    for (Allocation allocation : victim.pods()) {
      boolean booked = ledger.remove(allocation.name()) != null;
      if (booked && victim.kind() == Victim.Kind.DEMOTION && allocation.isLive()) {
        ledger.add(allocation.chargedTo(null));
      }
    }
  }

  /** Returns the pods that the host is told to stop. */
  public List<Allocation> take(Victim victim, Job preemptor) {
    return switch (victim.kind()) {
      case RESERVATION -> {
        state.jobs().preemptReservation(victim.job());
        yield List.of();
      }
      case DEMOTION -> {
        victim.job().demote(preemptor);
        yield List.of();
      }
      case EXTRA, GANG, REVOCATION ->
          evict(
              victim.job(),
              victim.pods(),
              victim.kind() == Victim.Kind.GANG,
              preemptor,
              requireNonNull(victim.reason()));
      case BLOCKER -> List.of();
    };
  }

  /** Has a gang's pods stop, to run again on other room. */
  public void move(Job gang, List<Allocation> from, List<Allocation> to, Job preemptor) {
    gang.relocation().begin(from, to, state.now());
    state.budgets().spend(from);
    actions.evict(gang, from, /* whole= */ true, preemptor, EvictionReason.MOVE);
  }

  /**
   * Evicts the live ones of these pods. Those whose start the host has not seen just wait again.
   */
  public List<Allocation> evict(
      Job victim, List<Allocation> pods, boolean whole, Job preemptor, EvictionReason reason) {
    List<Allocation> live = pods.stream().filter(Allocation::isLive).toList();
    Set<String> revoked = actions.revoke(victim, live);
    List<Allocation> evicted = live.stream().filter(pod -> !revoked.contains(pod.name())).toList();
    victim.preempt(revoked, evicted, whole, state.now());
    if (!evicted.isEmpty()) {
      state.budgets().spend(evicted);
      actions.evict(victim, evicted, whole, preemptor, reason);
    }
    return evicted;
  }
}
