package dev.berth.gang.internal;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.Transaction;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * A gang that regained its minimum in this dispatch looks as if it could only be evicted whole.
 * Taking back the starts that the host has not seen may make the room, and stops no pod.
 */
final class Recalls {
  private final Office office;
  private final Ledger ledger;
  private final Outbox outbox;

  Recalls(Office office, Outbox outbox) {
    this.office = office;
    this.ledger = office.ledger();
    this.outbox = outbox;
  }

  /** Returns the plan with a recall for each broken gang whose older members can stay. */
  Plan insteadOfEvictions(Job job, Plan first) {
    Plan plan = first;
    for (int i = 0; i < plan.taken().size(); i++) {
      if (isPartlyUnseen(plan.taken().get(i))) {
        Plan gentler = withRecall(plan, i);
        plan = stillWorks(job, gentler) ? gentler : plan;
      }
    }
    return plan;
  }

  private boolean isPartlyUnseen(Trial.Taken taken) {
    Victim victim = taken.victim();
    return victim.kind() == Victim.Kind.GANG
        && taken.allocations().size() > 1
        && victim.claim() != Victim.Claim.BEYOND_SKU
        && outbox.mayRecall(victim.job())
        && taken.allocations().stream().anyMatch(outbox::isRecallable)
        && taken.allocations().stream()
            .anyMatch(h -> Job.isLive(h.state()) && !outbox.isRecallable(h));
  }

  private Plan withRecall(Plan plan, int index) {
    Trial.Taken whole = plan.taken().get(index);
    Victim gang = whole.victim();
    List<Trial.Taken> taken = new ArrayList<>(plan.taken());
    taken.set(
        index,
        new Trial.Taken(
            new Victim(gang.job(), Victim.Kind.RECALL, gang.claim(), null, gang.cost()),
            whole.allocations().stream().filter(outbox::isRecallable).toList()));
    Set<String> members =
        whole.allocations().stream().map(Allocation::name).collect(Collectors.toSet());
    List<String> awaited = plan.awaited().stream().filter(pod -> !members.contains(pod)).toList();
    return new Plan(plan.placed(), taken, awaited, plan.borrowedFrom());
  }

  private boolean stillWorks(Job job, Plan plan) {
    try (Transaction trial = ledger.begin()) {
      plan.awaited().forEach(ledger::remove);
      List<Allocation> outranked = new ArrayList<>();
      for (Trial.Taken taken : plan.taken()) {
        for (Allocation allocation : taken.allocations()) {
          ledger.remove(allocation.name());
          if (taken.victim().kind() == Victim.Kind.DEMOTION && Job.isLive(allocation.state())) {
            ledger.add(allocation.chargedTo(null));
          }
        }
        if (taken.victim().claim() == Victim.Claim.OUTRANKED) {
          outranked.addAll(taken.allocations());
        }
      }
      boolean works =
          office.rebook(plan.placed())
              && office.withinLimit(job, plan.placed())
              && office.rules.approves(job, plan.placed(), outranked);
      trial.rollback();
      return works;
    }
  }
}
