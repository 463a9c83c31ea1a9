package dev.berth.gang.internal.job;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Iterables;
import com.google.common.primitives.Ints;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.internal.search.Engine;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Pod;
import dev.berth.core.model.PodAffinity;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.core.model.Spread;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Members to place at once: any {@link #needed} of them, with enough of each role. */
public final class PlacementRequest {
  private static final Comparator<PodSet> LARGEST_FIRST =
      Comparator.<PodSet>comparingLong(podSet -> -podSet.pod().requests().get(Resource.GPU))
          .thenComparingLong(
              podSet ->
                  -podSet.pod().gpuClaims().stream().mapToLong(GpuClaim::memory).max().orElse(0))
          .thenComparingLong(podSet -> -podSet.pod().requests().get(Resource.CPU))
          .thenComparingLong(podSet -> -podSet.pod().requests().get(Resource.MEMORY));

  private final Job job;
  private final List<PodSet> podSets;
  private final int members;
  private final int needed;
  private final Map<String, Integer> neededByRole = new TreeMap<>();
  private final Set<String> allowedNodes;
  private final Optional<String> within;
  private final boolean anyChain;
  private final boolean elastic;
  private @Nullable Resources least;

  private PlacementRequest(
      Job job,
      List<Task> tasks,
      Optional<String> within,
      boolean anyChain,
      Collection<String> nodes,
      int extras) {
    this.job = job;
    this.anyChain = anyChain;
    this.within = within;
    members = tasks.size();
    allowedNodes = ImmutableSet.copyOf(nodes);
    podSets = PodSet.of(tasks);
    long forRoles = 0;
    for (String role : job.spec().roleMinimums().keySet()) {
      if (job.missing(role) > 0) {
        neededByRole.put(role, job.missing(role));
        forRoles += job.missing(role);
      }
    }
    elastic = job.minimumMet();
    needed =
        elastic ? extras : Ints.saturatedCast(Math.max(forRoles, job.minimum() - job.present()));
  }

  /** Returns what a job lacks of its minimum, or else one more extra. */
  public static PlacementRequest of(Job job) {
    return of(job, job.pendingTasks());
  }

  /** Like {@link #of(Job)}, as if the job had reserved nothing. */
  public static PlacementRequest ofUnstarted(Job job) {
    Set<String> placed =
        job.allocations(pod -> !pod.isReserved()).stream()
            .map(Allocation::name)
            .collect(Collectors.toSet());
    return of(job, job.tasks().stream().filter(task -> !placed.contains(task.name())).toList());
  }

  /** Like {@link #of(Job)}, from these of its waiting members. */
  public static PlacementRequest of(Job job, List<Task> tasks) {
    return new PlacementRequest(
        job, tasks, job.spec().within(), job.spec().anyChain(), job.spec().allowedNodes(), 1);
  }

  public PlacementRequest withoutLocality() {
    return new PlacementRequest(job, tasks(), Optional.empty(), anyChain, allowedNodes, needed);
  }

  /** Returns what this would be if the gang had set {@code anyChain}. */
  public PlacementRequest acrossChains() {
    return new PlacementRequest(job, tasks(), within, true, allowedNodes, needed);
  }

  /** Returns the request for some of its allowed nodes, of which there is at least one. */
  public PlacementRequest among(Collection<String> nodes) {
    return new PlacementRequest(job, tasks(), within, anyChain, nodes, needed);
  }

  /** Returns a request for so many extras at once. */
  public PlacementRequest forExtras(int count) {
    return new PlacementRequest(job, tasks(), within, anyChain, allowedNodes, count);
  }

  private List<Task> tasks() {
    return podSets.stream().flatMap(podSet -> podSet.tasks().stream()).toList();
  }

  public Job job() {
    return job;
  }

  /** In the order of their first members. */
  public List<PodSet> podSets() {
    return podSets;
  }

  /** How many members there are to choose from. */
  public int members() {
    return members;
  }

  public int needed() {
    return needed;
  }

  public Map<String, Integer> neededByRole() {
    return neededByRole;
  }

  /** Empty allows all. */
  public Set<String> allowedNodes() {
    return allowedNodes;
  }

  public boolean allows(NodeState node) {
    return allowedNodes.isEmpty() || allowedNodes.contains(node.name());
  }

  /** Whether some member requires to be near a pod. */
  public boolean mustBeNear(Pod other) {
    return podSets.stream()
        .map(PodSet::pod)
        .anyMatch(
            pod ->
                pod.podAffinities().stream()
                    .anyMatch(
                        term ->
                            term.required()
                                && !term.anti()
                                && term.selects(pod.namespace(), other)));
  }

  public Optional<String> within() {
    return within;
  }

  public boolean anyChain() {
    return anyChain;
  }

  /** Whether these are extras of a job that has its minimum. */
  public boolean elastic() {
    return elastic;
  }

  /** Whether enough members have been submitted. */
  public boolean complete() {
    return members >= needed && (neededByRole.isEmpty() || shortRole().isEmpty());
  }

  public Optional<String> shortRole() {
    return neededByRole.keySet().stream()
        .filter(role -> membersOf(role) < neededByRole.getOrDefault(role, 0))
        .findFirst();
  }

  public int membersOf(String role) {
    return podSets.stream()
        .filter(podSet -> podSet.role().equals(role))
        .mapToInt(PodSet::size)
        .sum();
  }

  public List<PodSet> largestFirst() {
    return podSets.size() == 1 ? podSets : podSets.stream().sorted(LARGEST_FIRST).toList();
  }

  /** Where any members will do, the earlier ones are those that the user means to run first. */
  public List<PodSet> placementOrder() {
    return needed == members ? largestFirst() : podSets;
  }

  /** Whether a member that does not fit could come to fit once another pod is placed. */
  public boolean dependsOnNeighbours(Engine engine) {
    return podSets.stream()
        .map(PodSet::pod)
        .anyMatch(
            pod ->
                pod.podAffinities().stream().anyMatch(term -> term.required() && !term.anti())
                    || pod.spreads().stream().anyMatch(Spread::required)
                    || (!engine.profile().filters().isEmpty() && !engine.fitIsLocal(pod)));
  }

  /** Whether a member requires anything of other pods, its own gang's included. */
  public boolean hasRulesBetweenPods() {
    for (PodSet podSet : podSets) {
      if (Iterables.any(podSet.pod().podAffinities(), PodAffinity::required)
          || Iterables.any(podSet.pod().spreads(), Spread::required)) {
        return true;
      }
    }
    return false;
  }

  public boolean needsCards() {
    return podSets.stream().anyMatch(podSet -> !podSet.pod().gpuClaims().isEmpty());
  }

  /** Whether members' fit depends on their own node alone. */
  public boolean isLocal(Engine engine) {
    return Iterables.all(podSets, podSet -> engine.fitIsLocal(podSet.pod()));
  }

  /** For each resource, the least that any choice of members takes. */
  public Resources least() {
    if (members == 1) {
      return podSets.get(0).pod().requests();
    }
    if (least == null) {
      Set<Resource> names = new TreeSet<>();
      podSets.forEach(podSet -> names.addAll(podSet.pod().requests().names()));
      least = Resources.none();
      for (Resource name : names) {
        least = least.with(name, leastOf(name));
      }
    }
    return least;
  }

  /** The least that it counts for in a queue. What card memory costs depends on the card. */
  public Resources leastCost() {
    boolean onlyMemory =
        least().get(Resource.GPU) == 0
            && (needed == members
                ? needsCards()
                : Iterables.all(podSets, podSet -> !podSet.pod().gpuClaims().isEmpty()));
    return onlyMemory ? least().with(Resource.GPU, 1) : least();
  }

  private long leastOf(Resource resource) {
    List<PodSet> cheapestFirst = new ArrayList<>(podSets);
    cheapestFirst.sort(Comparator.comparingLong(podSet -> podSet.pod().requests().get(resource)));
    MinMemberTracker progress = new MinMemberTracker(this);
    long sum = 0;
    for (PodSet podSet : cheapestFirst) {
      while (progress.wants(podSet)) {
        progress.add(podSet, 1);
        sum = Math.min(Resources.MAX, sum + podSet.pod().requests().get(resource));
      }
    }
    return sum;
  }
}
