package dev.berth.gang.internal;

import dev.berth.core.internal.ledger.Allocation;
import java.util.List;

/**
 * How an ask can be met. Nothing in it is booked.
 *
 * @param awaited the pods, victims included, that must leave or end first
 * @param borrowedFrom the jobs whose held room it uses until they start
 */
record Plan(
    List<Allocation> placed,
    List<Trial.Taken> taken,
    List<String> awaited,
    List<Job> borrowedFrom) {
  static Plan of(List<Allocation> placed, List<Trial.Taken> taken) {
    return new Plan(placed, taken, List.of(), List.of());
  }

  Cost cost() {
    return Cost.of(taken.stream().map(Trial.Taken::victim).toList());
  }

  List<Victim> victims() {
    return taken.stream().map(Trial.Taken::victim).toList();
  }
}
