package dev.berth.gang.internal.preemption;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.Resource;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.internal.state.Occupants;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.PrimitiveIterator;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** The victims among which one search chooses. A job is listed when the search first meets it. */
final class VictimPool {
  /** Which allowances bind a set of victims. */
  enum Rules {
    /** All, and no queue ends below its guarantee. */
    KEEP_GUARANTEES,
    /** All. A victim may be what takes its queue over the guarantee. */
    STRADDLE,
    /** Only gangs' minimums, to find out what is in the way. */
    EXPLAIN
  }

  private final DispatcherState state;
  private final Ledger ledger;
  private final VictimSource source;
  private final Predicate<Victim> wanted;
  private final Rules rules;

  private final Map<String, List<Victim>> byQueue = new HashMap<>();

  /** Shared with the pools that are made from this one. */
  private final Map<Job, List<Victim>> byJob;

  private final Map<Integer, List<Victim>> bySlot;

  VictimPool(DispatcherState state, VictimSource source, Rules rules) {
    this(state, source, victim -> true, rules, new HashMap<>(), new HashMap<>());
  }

  private VictimPool(
      DispatcherState state,
      VictimSource source,
      Predicate<Victim> wanted,
      Rules rules,
      Map<Job, List<Victim>> byJob,
      Map<Integer, List<Victim>> bySlot) {
    this.state = state;
    this.ledger = state.ledger();
    this.source = source;
    this.wanted = wanted;
    this.rules = rules;
    this.byJob = byJob;
    this.bySlot = bySlot;
  }

  VictimPool only(Predicate<Victim> which, Rules under) {
    return new VictimPool(state, source, wanted.and(which), under, byJob, bySlot);
  }

  VictimSource source() {
    return source;
  }

  Rules rules() {
    return rules;
  }

  /** In the order of submission. It takes a pass over the jobs. */
  List<Victim> all() {
    return ofJobs(job -> true);
  }

  List<Victim> ofJobs(Predicate<Job> which) {
    List<Victim> found = new ArrayList<>();
    for (Job job : state.jobs().index().allocatedJobs()) {
      if (which.test(job)) {
        found.addAll(of(job));
      }
    }
    found.removeIf(wanted.negate());
    return found;
  }

  /** Those of a queue and the ones below it, even if they have been taken. */
  List<Victim> inQueue(String queue) {
    return byQueue.computeIfAbsent(
        queue,
        unused -> {
          Set<Job> jobs = new HashSet<>(byJob.keySet());
          BitSet slots = state.occupants().nodesIn(queue);
          Optional.ofNullable(source.nodes()).ifPresent(slots::and);
          slots.stream()
              .forEach(
                  slot ->
                      ledger.at(slot).allocations().stream()
                          .filter(Occupants::hasEntry)
                          .map(Job::owning)
                          .forEach(jobs::add));
          Map<String, Boolean> isBelow = new HashMap<>();
          jobs.removeIf(
              job ->
                  !isBelow.computeIfAbsent(
                      job.spec().queue(), name -> state.policy().order().isIn(job.spec(), queue)));
          return jobs.stream()
              .sorted(Job.OLDEST_FIRST)
              .flatMap(job -> of(job).stream())
              .filter(wanted)
              .toList();
        });
  }

  /**
   * What it costs at least to free so many thousandths of a queue's cards, or null if its victims
   * have too few.
   */
  @Nullable PreemptionCost leastToFree(String queue, long cards) {
    ToDoubleFunction<Victim> size =
        victim -> (double) Math.min(cards, Victim.total(victim.pods()).get(Resource.GPU));
    List<Victim> victims = new ArrayList<>(inQueue(queue));
    victims.removeIf(victim -> size.applyAsDouble(victim) == 0);
    victims.sort(
        Comparator.<Victim>comparingLong(victim -> victim.cost().rank())
            .thenComparingDouble(
                victim -> (double) victim.cost().work() / size.applyAsDouble(victim)));
    double left = (double) cards;
    long rank = -1;
    double work = 0;
    for (Victim victim : victims) {
      work =
          (victim.cost().rank() == rank ? work : 0)
              + (double) victim.cost().work() * Math.min(1, left / size.applyAsDouble(victim));
      rank = victim.cost().rank();
      left -= size.applyAsDouble(victim);
      if (left <= 0) {
        return PreemptionCost.of(rank, (long) work);
      }
    }
    return null;
  }

  /**
   * Returns those on some nodes in the order of submission, or null if there are more than so many.
   */
  @Nullable List<Victim> atMost(int most, PrimitiveIterator.OfInt slots) {
    Set<Victim> found = new LinkedHashSet<>();
    while (found.size() <= most && slots.hasNext()) {
      for (Victim here : on(slots.nextInt())) {
        for (Victim victim : of(here.job())) {
          if (found.size() <= most && wanted.test(victim)) {
            found.add(victim);
          }
        }
      }
    }
    return found.size() > most
        ? null
        : found.stream().sorted(Comparator.comparing(Victim::job, Job.OLDEST_FIRST)).toList();
  }

  /** The victims that are on a node, in a list of the caller's own. */
  List<Victim> on(int slot) {
    NodeState node = ledger.at(slot);
    for (int i = 0; i < node.allocationCount(); i++) {
      if (node.allocation(i).owner() instanceof Job job) {
        of(job);
      }
    }
    List<Victim> here = new ArrayList<>(bySlot.getOrDefault(slot, List.of()));
    here.removeIf(wanted.negate());
    return here;
  }

  private List<Victim> of(Job job) {
    return byJob.computeIfAbsent(
        job,
        unused -> {
          List<Victim> victims = source.of(job);
          victims.forEach(this::index);
          return victims;
        });
  }

  private void index(Victim victim) {
    for (Allocation pod : victim.pods()) {
      List<Victim> here =
          bySlot.computeIfAbsent(ledger.nodeOf(pod).slot(), unused -> new ArrayList<>(4));
      if (here.isEmpty() || !here.get(here.size() - 1).equals(victim)) {
        here.add(victim);
      }
    }
  }

  /** Returns a node as it would be without all of its victims. */
  NodeState cleared(int slot) {
    return without(ledger.at(slot), on(slot));
  }

  static NodeState without(NodeState node, List<Victim> victims) {
    return victims.isEmpty() ? node : node.keeping(allocation -> !anyFrees(victims, allocation));
  }

  private static boolean anyFrees(List<Victim> victims, Allocation allocation) {
    for (int i = 0; i < victims.size(); i++) {
      if (victims.get(i).frees(allocation)) {
        return true;
      }
    }
    return false;
  }
}
