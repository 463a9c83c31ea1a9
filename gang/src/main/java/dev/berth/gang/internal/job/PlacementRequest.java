package dev.berth.gang.internal.job;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import com.google.common.math.LongMath;
import com.google.common.primitives.Ints;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.internal.search.Engine;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.core.model.Spread;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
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
  private final Map<String, Integer> neededByRole;
  private final @Nullable BitSet slots;
  private final long filtersVersion;
  private final Optional<String> within;
  private final boolean anyChain;
  private final boolean elastic;
  private final boolean laidOut;

  /** The request for any of the waiting members, of which this one has chosen some. */
  private final @Nullable PlacementRequest unchosen;

  private @Nullable Resources least;
  private Set<String> cardModels = Set.of();
  private long cardModelsAt = -1;

  private PlacementRequest(Job job, List<Task> tasks, @Nullable PlacementRequest unchosen) {
    this.job = job;
    this.unchosen = unchosen;
    laidOut = job.hasLayout();
    anyChain = job.spec().anyChain();
    within = job.spec().within();
    members = tasks.size();
    slots = null;
    filtersVersion = job.store().engine().filtersVersion();
    podSets = PodSet.of(tasks, job.store().engine());
    neededByRole = job.spec().roleMinimums().isEmpty() ? Map.of() : new TreeMap<>();
    long forRoles = 0;
    for (String role : job.spec().roleMinimums().keySet()) {
      if (job.missing(role) > 0) {
        neededByRole.put(role, job.missing(role));
        forRoles += job.missing(role);
      }
    }
    elastic = job.minimumMet();
    needed =
        unchosen != null
            ? members
            : elastic ? 1 : Ints.saturatedCast(Math.max(forRoles, job.minimum() - job.present()));
  }

  private PlacementRequest(
      PlacementRequest from,
      Optional<String> within,
      boolean anyChain,
      @Nullable BitSet slots,
      int needed,
      boolean laidOut) {
    job = from.job;
    this.laidOut = laidOut;
    unchosen = from.unchosen;
    podSets = from.podSets;
    members = from.members;
    neededByRole = from.neededByRole;
    elastic = from.elastic;
    filtersVersion = from.filtersVersion;
    this.within = within;
    this.anyChain = anyChain;
    this.slots = slots;
    this.needed = needed;
  }

  /** Segments start whole, so a job with a layout asks for its first ones, and for all of those. */
  private static PlacementRequest forTasks(Job job, List<Task> waiting) {
    List<Task> tasks =
        job.hasLayout() && job.terminating() > 0 ? notStillStopping(job, waiting) : waiting;
    PlacementRequest any = new PlacementRequest(job, tasks, null);
    if (!job.hasLayout() || !any.complete()) {
      return any;
    }
    if (any.needed == any.members) {
      return any;
    }
    Map<Task, PodSet> sets = new HashMap<>();
    any.podSets.forEach(podSet -> podSet.tasks().forEach(task -> sets.put(task, podSet)));
    Set<Layout.Part> begun = new HashSet<>();
    job.liveAllocations().forEach(pod -> begun.add(Layout.unitOf(job.task(pod.name()))));
    begun.remove(null);
    List<List<Task>> units = new ArrayList<>(Layout.unitsOf(tasks));
    // A segment that runs in part is made whole before another begins.
    units.sort(Comparator.comparing(unit -> !begun.contains(Layout.unitOf(unit.get(0)))));
    MinMemberTracker progress = new MinMemberTracker(any);
    List<Task> chosen = new ArrayList<>();
    for (List<Task> unit : units) {
      if (Iterables.any(unit, task -> progress.wants(requireNonNull(sets.get(task))))) {
        unit.forEach(task -> progress.add(requireNonNull(sets.get(task)), 1));
        chosen.addAll(unit);
      }
    }
    return new PlacementRequest(job, chosen, any);
  }

  /** A segment that is being stopped comes back once all of it has gone. */
  private static List<Task> notStillStopping(Job job, List<Task> tasks) {
    Set<Layout.Part> stopping = new HashSet<>();
    job.tasks().stream()
        .filter(Task::isAskedToStop)
        .forEach(task -> stopping.add(Layout.unitOf(task)));
    stopping.remove(null);
    return tasks.stream().filter(task -> !stopping.contains(Layout.unitOf(task))).toList();
  }

  /** Returns what a job lacks of its minimum, or else one more extra. */
  public static PlacementRequest of(Job job) {
    return job.counts().reserved == 0 ? ofUnstarted(job) : forTasks(job, job.pendingTasks());
  }

  /** Like {@link #of(Job)}, as if the job had reserved nothing. */
  public static PlacementRequest ofUnstarted(Job job) {
    Engine engine = job.store().engine();
    PlacementRequest known = job.live() + job.terminating() == 0 ? job.wholeRequest() : null;
    if (known != null && (known.members == 1 || known.filtersVersion == engine.filtersVersion())) {
      return known;
    }
    PlacementRequest request = forTasks(job, job.unstartedTasks());
    // Members that a passing rule has told apart may be alike again by the next call.
    if (request.members == job.size()
        && (request.podSets.size() == 1 || engine.labelsCannotMatter())) {
      job.rememberRequest(request);
    }
    return request;
  }

  /** Like {@link #of(Job)}, from these of its waiting members. */
  public static PlacementRequest of(Job job, List<Task> tasks) {
    return job.live() == 0 && tasks.size() == job.size() ? ofUnstarted(job) : forTasks(job, tasks);
  }

  public PlacementRequest withoutLocality() {
    return new PlacementRequest(this, Optional.empty(), anyChain, slots, needed, laidOut);
  }

  /** Returns the request as if no member had a layout of its own. */
  public PlacementRequest withoutLayout() {
    return new PlacementRequest(this, within, anyChain, slots, needed, false);
  }

  /** Whether members' own layouts apply. Then every member of the request is needed. */
  public boolean isLaidOut() {
    return laidOut;
  }

  /** The request by which to rank domains, so that the gang starts where it can also grow. */
  public PlacementRequest withRoomToGrow() {
    return unchosen == null
        ? this
        : new PlacementRequest(
            unchosen, within, anyChain, slots, Math.min(needed, unchosen.members), laidOut);
  }

  public List<Task> tasks() {
    return podSets.stream()
        .flatMap(podSet -> podSet.tasks().stream())
        .sorted(Comparator.comparingLong(Task::index))
        .toList();
  }

  /** Returns what this would be if the gang had set {@code anyChain}. */
  public PlacementRequest acrossChains() {
    return new PlacementRequest(this, within, true, slots, needed, laidOut);
  }

  /** Returns the request for the nodes in some slots alone. */
  public PlacementRequest among(BitSet nodes) {
    return new PlacementRequest(this, within, anyChain, nodes, needed, laidOut);
  }

  /** Returns a request for so many extras at once. */
  public PlacementRequest forExtras(int count) {
    return new PlacementRequest(this, within, anyChain, slots, count, laidOut);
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
    return job.spec().allowedNodes();
  }

  /** The slots that it is kept to, if it is. */
  public @Nullable BitSet slots() {
    return slots;
  }

  public boolean allows(NodeState node) {
    return (allowedNodes().isEmpty() || allowedNodes().contains(node.name()))
        && (slots == null || slots.get(node.slot()));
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
    return Iterables.any(podSets, podSet -> PodSet.hasRulesBetweenPods(podSet.pod()));
  }

  public boolean mustSpread() {
    return Iterables.any(
        podSets, podSet -> Iterables.any(podSet.pod().spreads(), Spread::required));
  }

  /** The card models that some member could run on. */
  Set<String> cardModels() {
    CardModels all = job.store().cardModels();
    if (cardModelsAt != all.version()) {
      Set<String> models = new TreeSet<>();
      podSets.forEach(podSet -> models.addAll(all.acceptedBy(podSet.pod())));
      cardModels = models;
      cardModelsAt = all.version();
    }
    return cardModels;
  }

  public boolean needsCards() {
    return Iterables.any(podSets, podSet -> !podSet.pod().gpuClaims().isEmpty());
  }

  /** Whether members' fit depends on their own node alone. */
  public boolean isLocal(Engine engine) {
    return !job.isExclusive() && podsAreLocal(engine);
  }

  /** The same, leaving aside that the gang may want its domains to itself. */
  public boolean podsAreLocal(Engine engine) {
    return Iterables.all(podSets, podSet -> engine.fitIsLocal(podSet.pod()));
  }

  /**
   * Whether the custom filters read only nodes as they were put, so that no pod's coming or going
   * matters to them.
   */
  public boolean filtersReadOnlySpec(Engine engine) {
    return Iterables.all(podSets, podSet -> engine.filtersReadOnlySpec(podSet.pod()));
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
    if (podSets.size() == 1 && neededByRole.isEmpty()) {
      return Math.min(
          Resources.MAX,
          LongMath.saturatedMultiply(
              Math.min(needed, members), podSets.get(0).pod().requests().get(resource)));
    }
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

  public boolean claimsDevices() {
    return podSets().stream().anyMatch(podSet -> !podSet.pod().deviceClaims().isEmpty());
  }
}
