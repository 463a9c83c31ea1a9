package dev.berth.gang.internal;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Iterables;
import com.google.common.primitives.Ints;
import dev.berth.core.internal.fit.NodeFit;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.search.Engine;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Pod;
import dev.berth.core.model.PodAffinity;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.core.model.Spread;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Members to place at once: any {@link #needed} of them, with enough of each role. */
public final class Ask {
  /** Interchangeable members. */
  record Group(List<Seat> seats, NodeFit needs) {
    Pod pod() {
      return seats.get(0).pod();
    }

    String role() {
      return seats.get(0).role();
    }

    int size() {
      return seats.size();
    }
  }

  private static final Comparator<Group> LARGEST_FIRST =
      Comparator.<Group>comparingLong(group -> -group.pod().requests().get(Resource.GPU))
          .thenComparingLong(
              group ->
                  -group.pod().gpuClaims().stream().mapToLong(GpuClaim::memory).max().orElse(0))
          .thenComparingLong(group -> -group.pod().requests().get(Resource.CPU))
          .thenComparingLong(group -> -group.pod().requests().get(Resource.MEMORY));

  final Job job;

  /** In the order of their first members. */
  final List<Group> groups = new ArrayList<>(1);

  final int members;
  final int needed;
  final Map<String, Integer> neededByRole = new TreeMap<>();
  final Set<String> allowedNodes;
  final Optional<String> within;
  final boolean anyChain;

  /** Whether these are extras of a job that has its minimum. */
  final boolean elastic;

  private @Nullable Resources least;

  private Ask(Job job, List<Seat> seats, Optional<String> within, boolean anyChain) {
    this.job = job;
    this.anyChain = anyChain;
    this.within = within;
    members = seats.size();
    allowedNodes = ImmutableSet.copyOf(job.terms.allowedNodes());
    Twins.among(seats)
        .forEach(alike -> groups.add(new Group(alike, new NodeFit(alike.get(0).pod()))));
    long forRoles = 0;
    for (String role : job.terms.roleMinimums().keySet()) {
      if (job.missing(role) > 0) {
        neededByRole.put(role, job.missing(role));
        forRoles += job.missing(role);
      }
    }
    elastic = job.minimumMet();
    needed = elastic ? 1 : Ints.saturatedCast(Math.max(forRoles, job.minimum() - job.present()));
  }

  /** Returns what a job lacks of its minimum, or else one more extra. */
  public static Ask of(Job job, Ledger ledger) {
    return of(job, job.pending(ledger));
  }

  /** Like {@link #of(Job, Ledger)}, from these of its waiting members. */
  public static Ask of(Job job, List<Seat> seats) {
    return new Ask(job, seats, job.terms.within(), job.terms.anyChain());
  }

  Ask withoutLocality() {
    return new Ask(job, seats(), Optional.empty(), anyChain);
  }

  /** Returns what this would be if the gang had set {@code anyChain}. */
  public Ask acrossChains() {
    return new Ask(job, seats(), within, true);
  }

  private List<Seat> seats() {
    return groups.stream().flatMap(group -> group.seats().stream()).toList();
  }

  /** Whether enough members have been submitted. */
  public boolean complete() {
    return members >= needed && (neededByRole.isEmpty() || shortRole().isEmpty());
  }

  Optional<String> shortRole() {
    return neededByRole.keySet().stream()
        .filter(role -> membersOf(role) < neededByRole.getOrDefault(role, 0))
        .findFirst();
  }

  int membersOf(String role) {
    return groups.stream().filter(group -> group.role().equals(role)).mapToInt(Group::size).sum();
  }

  List<Group> largestFirst() {
    return groups.size() == 1 ? groups : groups.stream().sorted(LARGEST_FIRST).toList();
  }

  /** Where any members will do, the earlier ones are those that the user means to run first. */
  List<Group> inTurn() {
    return needed == members ? largestFirst() : groups;
  }

  /** Whether a member that does not fit could come to fit once another pod is placed. */
  boolean gainsByNeighbours(Engine engine) {
    return groups.stream()
        .map(Group::pod)
        .anyMatch(
            pod ->
                pod.podAffinities().stream().anyMatch(term -> term.required() && !term.anti())
                    || pod.spreads().stream().anyMatch(Spread::required)
                    || (!engine.profile().filters().isEmpty() && !engine.fitIsLocal(pod)));
  }

  /** Whether a member requires anything of other pods, its own gang's included. */
  boolean hasRulesBetweenPods() {
    for (Group group : groups) {
      if (Iterables.any(group.pod().podAffinities(), PodAffinity::required)
          || Iterables.any(group.pod().spreads(), Spread::required)) {
        return true;
      }
    }
    return false;
  }

  boolean needsCards() {
    return groups.stream().anyMatch(group -> !group.pod().gpuClaims().isEmpty());
  }

  /** Whether members' fit depends on their own node alone. */
  boolean isLocal(Engine engine) {
    return Iterables.all(groups, group -> engine.fitIsLocal(group.pod()));
  }

  /** For each resource, the least that any choice of members takes. */
  public Resources least() {
    if (members == 1) {
      return groups.get(0).pod().requests();
    }
    if (least == null) {
      Set<Resource> names = new TreeSet<>();
      groups.forEach(group -> names.addAll(group.pod().requests().names()));
      least = Resources.none();
      for (Resource name : names) {
        least = least.with(name, leastOf(name));
      }
    }
    return least;
  }

  private long leastOf(Resource resource) {
    List<Group> cheapestFirst = new ArrayList<>(groups);
    cheapestFirst.sort(Comparator.comparingLong(group -> group.pod().requests().get(resource)));
    Progress progress = new Progress(this);
    long sum = 0;
    for (Group group : cheapestFirst) {
      while (progress.wants(group)) {
        progress.add(group, 1);
        sum = Math.min(Resources.MAX, sum + group.pod().requests().get(resource));
      }
    }
    return sum;
  }

  /** What an allocation counts for against a limit. */
  public static Resources cost(Allocation allocation) {
    Resources requests = allocation.pod().requests();
    return allocation.gpuCost() == requests.get(Resource.GPU)
        ? requests
        : requests.with(Resource.GPU, allocation.gpuCost());
  }
}
