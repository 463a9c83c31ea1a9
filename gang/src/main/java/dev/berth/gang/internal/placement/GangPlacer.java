package dev.berth.gang.internal.placement;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Iterables;
import com.google.common.collect.Multiset;
import dev.berth.core.decision.Reason;
import dev.berth.core.decision.Shortage;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.internal.search.Scope;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.Layout;
import dev.berth.gang.internal.job.MinMemberTracker;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.job.PodSet;
import dev.berth.gang.internal.job.Task;
import dev.berth.topology.internal.CellRequest;
import dev.berth.topology.internal.Level;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Places a request on room that is free: first greedily, by the scores, in each domain in turn, and
 * then by {@link BacktrackingPlacer} where the greedy order could have missed something.
 */
public final class GangPlacer {
  /** Says whether a job may take one more allocation. */
  @FunctionalInterface
  public interface Limit {
    Limit NONE = (job, more) -> null;

    @Nullable Reason exceeded(Job job, Resources more);

    default @Nullable Reason exceededByBooked(Job job, List<Allocation> pods) {
      return null;
    }
  }

  /** Trial placements that one search may spend on backtracking. */
  private static final int MAX_STEPS = 20_000;

  /**
   * A gang that must spread seldom fits a domain that is only preferred, so few of each level are
   * tried.
   */
  private static final int MAX_TRIES_AGAINST_A_SPREAD = 4;

  private final ClusterState cluster;
  private final PlacementRequest request;
  private final Limit limit;
  private final Supplier<List<Limit>> preferred;
  private final MemberSearch members = new MemberSearch(this::passedBy);
  private int steps = MAX_STEPS;
  private int stepsLeft = MAX_STEPS;
  private int spentOnPreferred;
  private boolean gaveUp;
  private boolean lackedRoom;
  private @Nullable Reason limited;
  private @Nullable Boolean local;
  private @Nullable List<Level> levels;
  private @Nullable SegmentDomains segments;
  private @Nullable Reason segmentObstacle;

  public GangPlacer(ClusterState cluster, PlacementRequest request, Limit limit) {
    this(cluster, request, limit, List::of);
  }

  /** It keeps to the first of the preferred limits that it can, besides the required one. */
  public GangPlacer(
      ClusterState cluster,
      PlacementRequest request,
      Limit limit,
      Supplier<List<Limit>> preferred) {
    this.preferred = preferred;
    this.cluster = cluster;
    this.request = request;
    this.limit = limit;
  }

  public PlacementRequest request() {
    return request;
  }

  ClusterState cluster() {
    return cluster;
  }

  /**
   * Whether {@link #place()} would succeed. Where members are alike and plain, it only counts room.
   */
  public boolean fits() {
    RoomCount count = RoomCount.now(cluster, request);
    if (!cluster.shortcuts().apply() || !count.isExact() || dependsOnCards()) {
      return tryPlace() != null;
    }
    limited = limit.exceeded(request.job(), request.least());
    boolean fits = limited == null && request.complete() && count.mayFit();
    cluster
        .shortcuts()
        .check(request.job(), fits, () -> new GangPlacer(cluster, request, limit).place() != null);
    return fits;
  }

  /**
   * What card memory counts for under a limit is known only once the card is, and so is its model.
   */
  private boolean dependsOnCards() {
    return (request.needsCards() && request.job().chargesModels())
        || !request.podSets().get(0).costsTheSameEverywhere();
  }

  /** Like {@link #place()}, and books nothing. */
  public @Nullable List<Allocation> tryPlace() {
    try (Transaction trial = cluster.ledger().begin()) {
      List<Allocation> placed = place();
      trial.rollback();
      return placed;
    }
  }

  /**
   * Books the members as starting, in the caller's transaction. If they do not fit, returns null
   * and books none.
   */
  public @Nullable List<Allocation> place() {
    limited = limit.exceeded(request.job(), request.least());
    if (limited != null || !request.complete() || quotaShortage() != null) {
      return null;
    }
    if (!RoomCount.now(cluster, request).mayFit()) {
      lackedRoom = true;
      cluster
          .shortcuts()
          .check(request.job(), null, () -> new GangPlacer(cluster, request, limit).place());
      return null;
    }
    List<Allocation> within = withinPreferred(GangPlacer::place);
    if (within != null) {
      return within;
    }
    List<Allocation> placed = placeInAnyDomain();
    // The devices that the first members preferred may have left too little for the rest.
    if (placed == null && limited != null && request.needed() > 1 && members.turnFrugal()) {
      placed = placeInAnyDomain();
      members.reset();
    }
    return placed == null ? null : withFirstAlternatives(placed);
  }

  /**
   * The nearest domain may have only later alternatives, where a wider one has the first for all.
   */
  private List<Allocation> withFirstAlternatives(List<Allocation> placed) {
    if (!Iterables.any(placed, MemberSearch::hasALaterAlternative)) {
      return placed;
    }
    try (Transaction attempt = cluster.ledger().begin()) {
      placed.forEach(member -> cluster.ledger().remove(member.name()));
      GangPlacer greedy = new GangPlacer(cluster, request, limit).withinSteps(0);
      greedy.members.refuseLaterAlternatives();
      List<Allocation> better = greedy.placeInAnyDomain();
      if (better == null) {
        return placed;
      }
      attempt.commit();
      return better;
    }
  }

  private @Nullable List<Allocation> placeInAnyDomain() {
    if (request.isLaidOut()) {
      return placeLaidOut();
    }
    Multiset<String> failures = HashMultiset.create(1);
    for (CandidateDomain candidate : new DomainSelector(cluster, request).lazily()) {
      String level = candidate.area().domain().level();
      if (candidate.widest() || failures.count(level) < MAX_TRIES_AGAINST_A_SPREAD) {
        List<Allocation> placed = place(candidate);
        if (placed != null) {
          return placed;
        }
        failures.add(level, request.mustSpread() ? 1 : 0);
      }
    }
    return null;
  }

  private @Nullable List<Allocation> withinPreferred(
      Function<GangPlacer, @Nullable List<Allocation>> place) {
    for (Limit own : preferred.get()) {
      Limit both =
          new Limit() {
            @Override
            public @Nullable Reason exceeded(Job job, Resources more) {
              Reason required = limit.exceeded(job, more);
              return required != null ? required : own.exceeded(job, more);
            }

            @Override
            public @Nullable Reason exceededByBooked(Job job, List<Allocation> pods) {
              return limit.exceededByBooked(job, pods);
            }
          };
      GangPlacer placer = new GangPlacer(cluster, request, both).withinSteps(steps);
      List<Allocation> placed = place.apply(placer);
      spentOnPreferred += placer.stepsSpent();
      if (placed != null) {
        return placed;
      }
    }
    return null;
  }

  /** Preferred layouts are dropped only once no domain can keep them. */
  private @Nullable List<Allocation> placeLaidOut() {
    Iterable<CandidateDomain> candidates = new DomainSelector(cluster, request).lazily();
    boolean prefers =
        Iterables.any(
            request.podSets(),
            podSet -> !Iterables.all(SegmentDomains.cutsOf(podSet.first()), Layout.Cut::required));
    for (CandidateDomain candidate : prefers ? candidates : List.<CandidateDomain>of()) {
      List<Allocation> placed =
          withIdleCards(() -> new SegmentPlacer(this, candidate, segments()).place(true));
      if (placed != null) {
        return placed;
      }
    }
    for (CandidateDomain candidate : candidates) {
      List<Allocation> placed = place(candidate);
      if (placed != null) {
        return placed;
      }
    }
    return null;
  }

  private @Nullable List<Allocation> placeLaidOut(CandidateDomain candidate) {
    SegmentPlacer byCounts = new SegmentPlacer(this, candidate, segments());
    List<Allocation> placed = byCounts.place(false);
    if (placed != null || !candidate.widest()) {
      return placed;
    }
    segmentObstacle = segmentObstacle == null ? byCounts.obstacle() : segmentObstacle;
    if (greedyIsExact(candidate) && byCounts.isExact()) {
      return null;
    }
    SegmentSearch search = new SegmentSearch(this, candidate, segments(), stepsLeft);
    placed = search.solve();
    stepsLeft = search.stepsLeft();
    gaveUp |= placed == null && stepsLeft == 0;
    return placed;
  }

  private SegmentDomains segments() {
    if (segments == null) {
      segments = new SegmentDomains(cluster, request.job());
    }
    return segments;
  }

  /** After a failure: the segment or group that found no domain in the best candidate, if any. */
  public @Nullable Reason segmentObstacle() {
    return segmentObstacle;
  }

  public @Nullable List<Allocation> place(CandidateDomain candidate) {
    return withIdleCards(() -> placeIn(candidate));
  }

  /** Books what a search finds, unless its limit forbids the cards that it would keep idle. */
  private @Nullable List<Allocation> withIdleCards(Supplier<@Nullable List<Allocation>> search) {
    if (!request.job().isExclusive()) {
      return search.get();
    }
    try (Transaction attempt = cluster.ledger().begin()) {
      List<Allocation> placed = search.get();
      if (placed != null && !allowsIdleCardsOf(placed)) {
        return null;
      }
      attempt.commit();
      return placed;
    }
  }

  /** Only once all of an exclusive gang is booked does its queue count the cards it keeps idle. */
  public boolean allowsIdleCardsOf(List<Allocation> booked) {
    Reason exceeded =
        request.job().isExclusive() ? limit.exceededByBooked(request.job(), booked) : null;
    limited = exceeded == null ? limited : exceeded;
    return exceeded == null;
  }

  /** The trial placements of its backtracking so far. */
  public int stepsSpent() {
    return steps - stepsLeft + spentOnPreferred;
  }

  /** Lowers the steps that it may spend on backtracking. Call it before anything is placed. */
  public GangPlacer withinSteps(int most) {
    steps = Math.min(steps, most);
    stepsLeft = steps;
    return this;
  }

  private @Nullable List<Allocation> placeIn(CandidateDomain candidate) {
    if (request.isLaidOut()) {
      return placeLaidOut(candidate);
    }
    try (Transaction attempt = cluster.ledger().begin()) {
      MinMemberTracker progress = new MinMemberTracker(request);
      List<Allocation> placed = fill(candidate, progress);
      if (!progress.done()) {
        attempt.rollback();
        placed =
            greedyIsExact(candidate) || candidate.narrowing() != null ? null : backtrack(candidate);
      }
      if (placed == null) {
        return null;
      }
      List<Allocation> ordered = RankOrder.of(cluster, request, placed);
      if (!ordered.equals(placed)) {
        placed.forEach(member -> cluster.ledger().remove(member.name()));
        ordered.forEach(cluster.ledger()::add);
      }
      attempt.commit();
      return ordered;
    }
  }

  Compaction compaction(CandidateDomain candidate) {
    if (levels == null) {
      levels = new DomainSelector(cluster, request).levels();
    }
    return new Compaction(cluster, request, levels, candidate);
  }

  /** Domains that are only preferred leave half of the steps to those whose failure is final. */
  private @Nullable List<Allocation> backtrack(CandidateDomain candidate) {
    int share = candidate.widest() ? stepsLeft : stepsLeft - MAX_STEPS / 2;
    if (!candidate.widest() && (share <= 0 || request.mustSpread())) {
      return null;
    }
    BacktrackingPlacer backtracking = new BacktrackingPlacer(this, candidate, share);
    List<Allocation> placed = backtracking.solve();
    stepsLeft -= share - backtracking.stepsLeft();
    gaveUp |= placed == null && candidate.widest() && backtracking.skippedSome();
    return placed;
  }

  /**
   * Books up to so many extras, each as near to the others as it can be, in the caller's
   * transaction. Returns null if none fits.
   */
  public @Nullable List<Allocation> grow(int most) {
    if (request.isLaidOut() || request.job().isExclusive()) {
      return place();
    }
    lackedRoom = !RoomCount.now(cluster, request).mayFitOne();
    if (lackedRoom) {
      return null;
    }
    List<Allocation> within = withinPreferred(placer -> placer.grow(most));
    if (within != null) {
      return within;
    }
    List<Allocation> placed = new ArrayList<>();
    try (Transaction growth = cluster.ledger().begin()) {
      MinMemberTracker progress = new MinMemberTracker(request);
      DomainSelector selector = new DomainSelector(cluster, request);
      for (CandidateDomain candidate : selector.domains()) {
        for (PodSet podSet : request.podSets()) {
          int wanted = Math.min(most - placed.size(), podSet.size() - progress.placed(podSet));
          book(podSet, wanted, candidate, progress, placed);
        }
        // The first members with cards fix the domain and chain, so the rest must be ranked again.
        if (!placed.isEmpty() && !selector.fixesCards()) {
          break;
        }
      }
      growth.commit();
    }
    return placed.isEmpty() ? null : placed;
  }

  /** Books as many as are wanted and fit, in the caller's transaction. */
  public List<Allocation> fill(CandidateDomain candidate, MinMemberTracker progress) {
    List<Allocation> placed = new ArrayList<>();
    List<PodSet> podSets = request.placementOrder();
    int before;
    do {
      before = placed.size();
      for (PodSet podSet : podSets) {
        book(podSet, progress.wanted(podSet), candidate, progress, placed);
      }
      // A member may have waited for one that it must be near.
    } while (!progress.done() && placed.size() > before && podSets.size() > 1 && !isLocal());
    return placed;
  }

  /** Books up to so many members: in the fewest domains, and where that falls short on any node. */
  private void book(
      PodSet podSet,
      int count,
      CandidateDomain candidate,
      MinMemberTracker progress,
      List<Allocation> placed) {
    if (count == 0) {
      return;
    }
    int end = placed.size() + count;
    // One member alone, or one more beside its gang, is as near as its candidate domain.
    Compaction compaction = placed.isEmpty() && count == 1 ? null : compaction(candidate);
    if (compaction != null && !compaction.isIdle()) {
      Iterable<Allocation> gang =
          Iterables.concat(
              request.job().live() > placed.size() ? request.job().liveAllocations() : List.of(),
              placed);
      for (DomainTree.Share share : compaction.shares(podSet, count, gang)) {
        book(
            podSet,
            placed.size() + share.members(),
            CandidateDomain.scopeOf(share.slots().toArray(), cluster.ledger()),
            candidate.cellRequest(),
            progress,
            placed);
      }
    }
    if (placed.size() < end) {
      book(
          podSet,
          end,
          candidate.scopeFor(podSet, cluster.ledger()),
          candidate.cellRequest(),
          progress,
          placed);
    }
  }

  private void book(
      PodSet podSet,
      int end,
      Scope scope,
      CellRequest cells,
      MinMemberTracker progress,
      List<Allocation> placed) {
    while (placed.size() < end) {
      Allocation allocation = book(podSet, progress.next(podSet), scope, cells);
      if (allocation == null) {
        return;
      }
      placed.add(allocation);
      progress.add(podSet, 1);
    }
  }

  /** Books one member within the limits, and beside those of its segment that are placed. */
  public @Nullable Allocation book(PodSet podSet, Task task, Scope scope, CellRequest cellRequest) {
    return bookAnywhereIn(podSet, task, keptToLayout(task, scope), cellRequest);
  }

  /** For a caller that has kept the scope to the member's layout. */
  @Nullable Allocation bookAnywhereIn(
      PodSet podSet, Task task, Scope scope, CellRequest cellRequest) {
    MemberSearch.Finder finder =
        (barred, cost) -> cluster.find(request, podSet, task, scope, cellRequest, barred, cost);
    Allocation found = members.find(finder);
    if (found != null) {
      cluster.ledger().add(found);
    }
    return found;
  }

  private @Nullable Reason passedBy(Allocation member) {
    Reason exceeded = limit.exceeded(request.job(), Job.costOf(member));
    limited = exceeded == null ? limited : exceeded;
    return exceeded;
  }

  /** Books a member on room that is known to be free, unless it would pass the limit. */
  boolean bookWithinLimit(Allocation member) {
    boolean within = limit.exceeded(request.job(), Job.costOf(member)) == null;
    if (within) {
      cluster.ledger().add(member);
    }
    return within;
  }

  /** An upper bound on how many more of some members the limit allows on cards of one model. */
  int mostOnModel(PodSet podSet, String model) {
    long each = podSet.pod().requests().get(Resource.GPU);
    int allowed = each == 0 ? podSet.size() : 0;
    for (int tooMany = podSet.size() + 1; tooMany - allowed > 1; ) {
      int tried = tooMany > podSet.size() ? podSet.size() : (allowed + tooMany) / 2;
      Resources cost =
          Resources.none().with(Resource.GPU, tried * each).with(Resource.gpu(model), tried * each);
      Reason exceeded = limit.exceeded(request.job(), cost);
      if (exceeded == null || modelOf(exceeded) == null) {
        allowed = tried;
      } else {
        limited = limited == null ? exceeded : limited;
        tooMany = tried;
      }
    }
    return allowed;
  }

  /** The card model that a limit is on, or null. */
  public static @Nullable String modelOf(Reason limit) {
    return limit.shortage().flatMap(shortage -> shortage.resource().gpuModel()).orElse(null);
  }

  /** Returns room for the request's first member, on a given node if it can. It books nothing. */
  public @Nullable Allocation findOne(String preferredNode) {
    PodSet podSet = request.podSets().get(0);
    List<CandidateDomain> domains = new DomainSelector(cluster, request).domains();
    return Stream.concat(
            domains.stream()
                .filter(CandidateDomain::widest)
                .map(domain -> domain.among(Set.of(preferredNode))),
            domains.stream())
        .map(
            domain ->
                cluster.find(
                    request,
                    podSet,
                    podSet.first(),
                    keptToLayout(podSet.first(), domain.scopeFor(podSet, cluster.ledger())),
                    domain.cellRequest()))
        .filter(Objects::nonNull)
        .findFirst()
        .orElse(null);
  }

  private Scope keptToLayout(Task task, Scope scope) {
    return request.isLaidOut() ? segments().narrow(task, scope) : scope;
  }

  /**
   * The greedy order loses nothing if all members are alike, each takes one share or whole cards,
   * and no rule looks beyond its node.
   */
  private boolean greedyIsExact(CandidateDomain candidate) {
    if (request.needed() == 1) {
      return true;
    }
    List<GpuClaim> claims = request.podSets().get(0).pod().gpuClaims();
    boolean simpleCards =
        claims.isEmpty()
            || (claims.size() == 1 && (claims.get(0).isWhole() || claims.get(0).count() == 1));
    boolean binds =
        candidate.cellRequest().tenant() != null
            && candidate.cellRequest().pin() == null
            && !claims.isEmpty();
    return request.podSets().size() == 1
        && simpleCards
        && request.podSets().get(0).pod().deviceClaims().isEmpty()
        && !binds
        && request.podsAreLocal(cluster.engine());
  }

  public boolean isLocal() {
    if (local == null) {
      local = request.isLocal(cluster.engine());
    }
    return local;
  }

  /**
   * After a failure: whether no pod's coming can help, nor its going from a node that the request
   * cannot use.
   */
  public boolean onlyRoomHelps() {
    return !request.job().guaranteed() && (lackedRoom || roomDecides());
  }

  /** Whether no rule or filter reads other pods, host ports aside. */
  public boolean roomDecides() {
    return isLocal() && request.filtersReadOnlySpec(cluster.engine());
  }

  /** Returns how far the request exceeds what its tenant has left, or null if it does not. */
  public @Nullable Shortage quotaShortage() {
    long asked = request.least().get(Resource.GPU);
    if (asked == 0 || !request.job().guaranteed()) {
      return null;
    }
    CellRequest cellRequest = cluster.cellRequest(request.job());
    long left =
        Math.max(0, cluster.quotas().owned(cellRequest) - cluster.quotas().used(cellRequest));
    return asked > left ? new Shortage(Resource.GPU, asked, left) : null;
  }

  /** The limit that stopped a member, if one did. */
  public @Nullable Reason limited() {
    return limited;
  }

  /** Whether a placement may exist although none was found. */
  public boolean gaveUp() {
    return gaveUp;
  }
}
