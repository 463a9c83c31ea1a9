package dev.berth.queue;

import static java.util.Objects.requireNonNull;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.model.Gpu;
import dev.berth.core.plugin.PluginException;
import dev.berth.gang.internal.Ask;
import dev.berth.gang.internal.GangSearch;
import dev.berth.gang.internal.Job;
import dev.berth.gang.internal.Office;
import dev.berth.gang.internal.Seat;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Books what the next dispatch would start on free room, in the caller's transaction. */
final class Rehearsal {
  private final QueueRules rules;
  private final Office office;
  private final Ledger ledger;

  /** The valid jobs with members that wait or are reserved, in their order within lanes. */
  final List<Job> jobs;

  Rehearsal(QueueRules rules) {
    this.rules = rules;
    this.office = rules.office();
    this.ledger = office.ledger();
    this.jobs =
        office.jobs().stream()
            .filter(job -> reserves(job) || !job.pending(ledger).isEmpty())
            .filter(job -> rules.rejection(job) == null)
            .sorted(office.order())
            .toList();
  }

  boolean reserves(Job job) {
    return !ledger.reservationsOf(job).isEmpty();
  }

  /** Returns the names of a job's members that wait or are reserved. */
  List<String> unstarted(Job job) {
    return Stream.concat(
            job.pending(ledger).stream().map(Seat::name),
            ledger.reservationsOf(job).stream().map(Allocation::name))
        .toList();
  }

  void run() {
    boolean moved = true;
    while (moved) {
      moved = false;
      for (Job job : jobs) {
        moved |= reserves(job) && start(job);
      }
      moved =
          moved
              || Turns.serve(rules, jobs, job -> !job.minimumMet() && !reserves(job) && start(job))
              || Turns.serve(rules, jobs, job -> job.minimumMet() && start(job));
    }
  }

  private boolean start(Job job) {
    return !place(job, rules::overLimit).isEmpty();
  }

  /** Books a job's minimum, in place of any room that it holds, or else one more extra. */
  List<Allocation> place(Job job, GangSearch.Limit limit) {
    return place(job, limit, UnaryOperator.identity());
  }

  /**
   * Books the minimums that wait only because they are kept to one chain, and returns their jobs.
   * Cards of several models are no answer to a gang that asked for one chain.
   */
  Set<Job> runAcrossChains() {
    Set<Job> started = new HashSet<>();
    if (!office.space().cells().config().chains().isEmpty()) {
      Turns.serve(
          rules,
          jobs,
          job ->
              !job.minimumMet()
                  && !job.terms().anyChain()
                  && !reserves(job)
                  && startsAcrossChains(job)
                  && started.add(job));
    }
    return started;
  }

  private boolean startsAcrossChains(Job job) {
    try (Transaction attempt = ledger.begin()) {
      boolean starts =
          !place(job, rules::overLimit, Ask::acrossChains).isEmpty()
              && job.allocations(ledger, Job::isLive).stream()
                      .flatMap(this::models)
                      .distinct()
                      .count()
                  == 1;
      if (starts) {
        attempt.commit();
      }
      return starts;
    }
  }

  private Stream<String> models(Allocation allocation) {
    return requireNonNull(ledger.node(allocation.node())).node().gpus().stream()
        .filter(gpu -> allocation.gpus().contains(gpu.index()))
        .map(Gpu::model);
  }

  private List<Allocation> place(Job job, GangSearch.Limit limit, UnaryOperator<Ask> eased) {
    try (Transaction attempt = ledger.begin()) {
      ledger.cancelReservations(job);
      List<Seat> seats = job.pending(ledger);
      List<Allocation> placed =
          seats.isEmpty()
              ? null
              : new GangSearch(office.space(), eased.apply(Ask.of(job, seats)), limit).place();
      if (placed == null) {
        return List.of();
      }
      attempt.commit();
      return placed;
    } catch (PluginException e) {
      // The dispatch sets such a job aside too, and reports the failure.
      return List.of();
    }
  }
}
