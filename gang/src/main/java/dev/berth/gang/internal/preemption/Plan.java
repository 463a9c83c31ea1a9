package dev.berth.gang.internal.preemption;

import static java.util.function.Predicate.not;

import com.google.common.collect.Iterables;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.gang.internal.job.Job;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * How a request can be met. Nothing in it is booked.
 *
 * @param awaited the pods, victims included, that must leave or end first
 * @param backfilledFor the jobs whose held room it uses until they start
 * @param passed the jobs whose holds give way to it
 */
public record Plan(
    List<Allocation> placed,
    List<Victim> victims,
    List<String> awaited,
    List<Job> backfilledFor,
    List<Job> passed) {
  public static Plan of(List<Allocation> placed, List<Victim> victims) {
    return new Plan(placed, victims, List.of(), List.of(), List.of());
  }

  /** Equal for plans that decide the same. */
  public static @Nullable Object summaryOf(@Nullable Plan plan) {
    return plan == null
        ? null
        : List.of(
            plan.placed,
            Set.copyOf(plan.awaited),
            plan.victims.stream().map(Victim::pods).collect(Collectors.toSet()),
            plan.backfilledFor,
            plan.passed);
  }

  public PreemptionCost cost() {
    return PreemptionCost.of(victims);
  }

  /** Whether a victim has companions or is one, and so must be evicted just as planned. */
  public boolean isTied(Victim victim) {
    return !victim.companions().isEmpty() || victims.stream().anyMatch(it -> it.needs(victim));
  }

  /** Whether every pod that must go with one of its victims does. */
  public boolean hasAllCompanions() {
    return victims.stream()
        .flatMap(victim -> victim.companions().stream())
        .allMatch(companion -> Iterables.any(victims, it -> it.covers(companion)));
  }

  /** Neither evicts some of its victims nor awaits them. */
  public Plan without(List<Victim> spared) {
    Set<String> staying =
        victims.stream()
            .filter(spared::contains)
            .flatMap(victim -> victim.pods().stream())
            .map(Allocation::name)
            .collect(Collectors.toSet());
    return with(
        victims.stream().filter(not(spared::contains)).toList(),
        awaited.stream().filter(not(staying::contains)).toList());
  }

  public Plan with(List<Victim> taken, List<String> leaving) {
    return new Plan(placed, taken, leaving, backfilledFor, passed);
  }

  public Plan passing(List<Job> holders) {
    return new Plan(placed, victims, awaited, backfilledFor, holders);
  }

  /** Of equal ones the first. Null is no plan. */
  static @Nullable Plan cheaper(@Nullable Plan one, @Nullable Plan other) {
    return one == null || (other != null && other.cost().compareTo(one.cost()) < 0) ? other : one;
  }

  /** Whether all its room is free. */
  public boolean needsNobody() {
    return victims.isEmpty() && awaited.isEmpty() && backfilledFor.isEmpty() && passed.isEmpty();
  }
}
