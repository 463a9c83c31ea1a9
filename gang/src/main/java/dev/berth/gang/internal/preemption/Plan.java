package dev.berth.gang.internal.preemption;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.gang.internal.job.Job;
import java.util.List;

/**
 * How a request can be met. Nothing in it is booked.
 *
 * @param awaited the pods, victims included, that must leave or end first
 * @param backfilledFor the jobs whose held room it uses until they start
 */
public record Plan(
    List<Allocation> placed,
    List<ChosenVictim> taken,
    List<String> awaited,
    List<Job> backfilledFor) {

  public static Plan of(List<Allocation> placed, List<ChosenVictim> taken) {
    return new Plan(placed, taken, List.of(), List.of());
  }

  PreemptionCost cost() {
    return PreemptionCost.of(victims());
  }

  public List<Victim> victims() {
    return taken.stream().map(ChosenVictim::victim).toList();
  }
}
