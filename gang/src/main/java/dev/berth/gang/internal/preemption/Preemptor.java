package dev.berth.gang.internal.preemption;

import com.google.common.collect.Iterables;
import com.google.common.math.LongMath;
import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.decision.Shortage;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.model.Resource;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.placement.ExclusiveDomains;
import dev.berth.gang.internal.placement.GangPlacer;
import dev.berth.gang.internal.placement.RankOrder;
import dev.berth.gang.internal.policy.JobView;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.model.EvictionReason;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds victims and a placement together, on the state after all terminating pods have gone. It
 * leaves the ledger as it was.
 */
public final class Preemptor {
  private final DispatcherState state;
  private final Ledger ledger;
  private final PlacementRequest request;
  private final boolean local;
  private final @Nullable NodeCostIndex costs;
  private boolean gaveUp;
  private boolean lacksRoom;

  public Preemptor(DispatcherState state, PlacementRequest request, @Nullable NodeCostIndex costs) {
    this.costs = costs;
    this.state = state;
    this.ledger = state.ledger();
    this.request = request;
    this.local = request.isLocal(state.cluster().engine());
  }

  /**
   * Returns a plan on the room of terminating pods, or else with the cheapest victims, or null.
   *
   * @param unseen the pods whose starts can still be revoked
   */
  public @Nullable Plan plan(Set<String> unseen) {
    boolean mayEvict = VictimRights.mayExist(state, request);
    return afterTerminations(
        mayEvict ? new VictimRights(state, request)::mayTake : pod -> false,
        () -> mayEvict ? withVictims(unseen) : null);
  }

  /**
   * After a {@link #plan} that failed: whether the nodes would be too few even without any victim.
   */
  public boolean lacksRoom() {
    return lacksRoom;
  }

  /** After a {@link #plan} that failed: whether one may exist. */
  public boolean gaveUp() {
    return gaveUp;
  }

  /**
   * Nobody is evicted for a hold, so its place under a maximum can only forbid a plan, not add to
   * it.
   */
  private @Nullable Plan withVictims(Set<String> unseen) {
    if (state.jobs().holders().isEmpty() && state.userTurns().aheadOf(request.job()) == null) {
      return revokingIfEnough(cheapestVictims(), unseen);
    }
    Plan plan;
    try (Transaction trial = ledger.begin()) {

      state.ignoreHeldQuota();
      plan = state.placer(request).fits() ? null : revokingIfEnough(cheapestVictims(), unseen);
      trial.rollback();
    }
    try (Transaction trial = ledger.begin()) {
      if (plan != null) {
        plan.victims().forEach(victim -> Evictor.simulate(victim, ledger));
        plan = state.withinLimit(request.job(), plan.placed()) ? plan : null;
      }
      trial.rollback();
    }
    return plan;
  }

  /** Returns the room that is likely to come free first. Its "victims" are the pods to wait for. */
  public @Nullable Plan planHold(Blockers blockers) {
    Job job = request.job();
    Runnable letGo =
        job.guaranteed()
            ? state.cluster().quotas().keepBound(job.spec().tenant().orElseThrow())
            : () -> {};
    try {
      return afterTerminations(
          Allocation::isLive,
          () ->
              search(
                  contextOf(
                      new VictimRights(state, request),
                      blockers.of(job),
                      VictimPool.Rules.STRADDLE)));
    } finally {
      letGo.run();
    }
  }

  /**
   * For a request that has no plan: returns what keeps it from evicting those who are in its way.
   */
  public List<Reason> obstacles() {
    Job job = request.job();
    if (!VictimRights.evictsAtAll(job)
        || !(VictimRights.mayExist(state, request)
            || state.policy().quota().isGuaranteed(job, request.leastCost()))) {
      return List.of();
    }
    try (Transaction later = ledger.begin()) {
      takeOffTerminating(new VictimRights(state, request)::mayTake);
      VictimRights rights = new VictimRights(state, request);
      Plan plan =
          search(
              contextOf(
                  rights,
                  new VictimCandidates(state, job, rights, VictimCandidates.Listed.WITH_SHIELDED),
                  VictimPool.Rules.EXPLAIN));
      Set<Reason> obstacles = new LinkedHashSet<>();
      if (gaveUp) {
        obstacles.add(Reason.of(ReasonCode.SEARCH_GAVE_UP, "", "the search for victims gave up"));
      }
      List<Victim> victims = plan == null ? List.of() : plan.victims();
      victims.stream().map(Victim::shield).filter(Objects::nonNull).forEach(obstacles::add);
      List<Allowance.Draw> draws =
          victims.stream().flatMap(victim -> victim.draws().stream()).toList();
      draws.forEach(draw -> draw.allowance().draw(draw, 1, ledger));
      draws.stream()
          .map(Allowance.Draw::allowance)
          .filter(allowance -> !allowance.holds(true))
          .map(Allowance::obstacle)
          .filter(Objects::nonNull)
          .forEach(obstacles::add);
      later.rollback();
      return List.copyOf(obstacles);
    }
  }

  private @Nullable Plan afterTerminations(
      Predicate<Allocation> mayGo, Supplier<@Nullable Plan> withVictims) {
    try (Transaction later = ledger.begin()) {
      List<Allocation> leaving = takeOffTerminating(mayGo);
      List<Allocation> placed = leaving.isEmpty() ? null : state.placer(request).tryPlace();
      Plan plan = placed == null ? withVictims.get() : Plan.of(placed, List.of());
      later.rollback();
      return plan == null
          ? null
          : Plan.of(RankOrder.of(state.cluster(), request, plan.placed()), plan.victims())
              .with(plan.victims(), awaited(plan, leaving));
    }
  }

  /**
   * Where only a node's own room counts, it leaves those on nodes that could not take a member
   * anyway, unless they count towards a limit of the job.
   */
  private List<Allocation> takeOffTerminating(Predicate<Allocation> mayGo) {
    if (!state.jobs().index().anyTerminating()) {
      return List.of();
    }
    List<Allocation> leaving =
        state.fitReachesBeyondItsNodes(request)
            ? state.jobs().terminating()
            : terminatingInTheWay(mayGo);
    leaving.forEach(allocation -> ledger.remove(allocation.name()));
    return leaving;
  }

  private List<Allocation> terminatingInTheWay(Predicate<Allocation> mayGo) {
    BitSet allowed = new BitSet();
    request.podSets().forEach(podSet -> allowed.or(state.cluster().allowedNodes(request, podSet)));
    allowed.and(state.cluster().laterRoom().soon().slots(false));
    long cards =
        request.podSets().stream()
            .mapToLong(podSet -> podSet.pod().requests().get(Resource.GPU))
            .min()
            .orElseThrow();
    Set<Allocation> leaving = new TreeSet<>(Comparator.comparing(Allocation::name));
    if (state.policy().quota().hasMaximum(request.job())) {
      Predicate<JobView> sharesALimit = state.policy().quota().sharesALimitWith(request.job());
      state.jobs().terminating().stream()
          .filter(pod -> sharesALimit.test(Job.owning(pod)))
          .forEach(leaving::add);
    }
    for (int slot = allowed.nextSetBit(0); slot >= 0; slot = allowed.nextSetBit(slot + 1)) {
      NodeState node = ledger.at(slot);
      if (node.hasAny(Allocation::isTerminating) && cardsWithout(node, mayGo) >= cards) {
        node.allocations().stream().filter(state.jobs()::isExpectedToLeave).forEach(leaving::add);
      }
    }
    return List.copyOf(leaving);
  }

  private static long cardsWithout(NodeState node, Predicate<Allocation> mayGo) {
    long cards = node.allocatable(Resource.GPU);
    for (int i = 0; i < node.allocationCount(); i++) {
      Allocation pod = node.allocation(i);
      cards -= pod.isTerminating() || mayGo.test(pod) ? 0 : pod.pod().requests().get(Resource.GPU);
    }
    return Math.max(0, cards);
  }

  private @Nullable Plan cheapestVictims() {
    VictimRights rights = new VictimRights(state, request);
    long own = rights.policy().cardsToGiveUp();
    if (own > 0) {
      return afterOwnWork(rights, own);
    }
    SearchContext context = contextOf(rights, VictimCandidates.Listed.ALLOWED);
    // A set of borrowers can straddle a guarantee that none of them does, so that is tried second.
    Plan plan =
        rights.policy().mayReclaim()
            ? search(
                context.with(
                    context
                        .pool()
                        .only(
                            victim -> victim.cost().isBelow(PreemptionCost.Tier.STRADDLING_EXTRA),
                            VictimPool.Rules.KEEP_GUARANTEES)))
            : null;
    plan = plan != null ? plan : search(context);
    return plan != null && stopsPodsOnlyForPromisedRoom(plan) && !state.isOverLimit(request)
        ? search(contextOf(rights, VictimCandidates.Listed.WITHOUT_RECLAIM))
        : plan;
  }

  /** A borrower that this dispatch served first loses nothing, whatever its rank as a victim. */
  private @Nullable Plan revokingIfEnough(@Nullable Plan plan, Set<String> unseen) {
    Predicate<Victim> isUnseen =
        victim -> Iterables.all(victim.pods(), pod -> unseen.contains(pod.name()));
    if (plan == null
        || unseen.isEmpty()
        || plan.victims().stream().filter(Victim::stopsPods).allMatch(isUnseen)) {
      return plan;
    }
    VictimRights rights = new VictimRights(state, request);
    if (!rights.policy().mayReclaim() || !fitsWithout(unseen)) {
      return plan;
    }
    SearchContext context = contextOf(rights, VictimCandidates.Listed.ALLOWED);
    Predicate<Victim> costsNothing =
        isUnseen.and(victim -> victim.isReclaimed() && victim.companions().isEmpty());
    Plan revoking =
        search(context.with(context.pool().only(costsNothing, VictimPool.Rules.STRADDLE)));
    return revoking == null ? plan : revoking;
  }

  private boolean fitsWithout(Set<String> pods) {
    try (Transaction trial = ledger.begin()) {
      for (String name : pods) {
        Allocation pod = ledger.allocation(name);
        if (pod != null && !Job.owning(pod).equals(request.job())) {
          ledger.remove(name);
        }
      }
      boolean fits = state.placer(request).fits();
      trial.rollback();
      return fits;
    }
  }

  /**
   * A gang that could reclaim only by also evicting so many cards of its own queue seldom gains by
   * that.
   */
  private @Nullable Plan afterOwnWork(VictimRights rights, long cards) {
    SearchContext withoutReclaim = contextOf(rights, VictimCandidates.Listed.WITHOUT_RECLAIM);
    PreemptionCost least = withoutReclaim.pool().leastToFree(state.queueOf(request.job()), cards);
    Plan plan = search(withoutReclaim);
    lacksRoom = false;
    if (least == null || (plan != null && plan.cost().compareWork(least) <= 0)) {
      return plan;
    }
    Plan other = search(contextOf(rights, VictimCandidates.Listed.ALLOWED));
    other = other == null || stopsPodsOnlyForPromisedRoom(other) ? null : other;
    return Plan.cheaper(plan, other);
  }

  /**
   * Whether it evicts its own work elsewhere to be able to reclaim, and then reclaims no running
   * pod there.
   */
  private boolean stopsPodsOnlyForPromisedRoom(Plan plan) {
    if (!Iterables.any(plan.victims(), Victim::isReclaimed)) {
      return false;
    }
    Set<String> nodes = plan.placed().stream().map(Allocation::node).collect(Collectors.toSet());
    Predicate<Victim> runsThere =
        victim -> Iterables.any(victim.pods(), pod -> pod.isLive() && nodes.contains(pod.node()));
    Map<Boolean, List<Victim>> reclaimed =
        plan.victims().stream().collect(Collectors.partitioningBy(Victim::isReclaimed));
    List<Victim> theirs = reclaimed.getOrDefault(true, List.of());
    return theirs.stream()
            .allMatch(
                victim ->
                    Iterables.any(victim.pods(), Allocation::isReserved) && !runsThere.test(victim))
        && reclaimed.getOrDefault(false, List.of()).stream()
            .anyMatch(victim -> victim.stopsPods() && !runsThere.test(victim));
  }

  private SearchContext contextOf(VictimRights rights, VictimCandidates.Listed listed) {
    return contextOf(
        rights,
        new VictimCandidates(state, request.job(), rights, listed),
        VictimPool.Rules.STRADDLE);
  }

  private SearchContext contextOf(
      VictimRights rights, VictimSource source, VictimPool.Rules rules) {
    List<NodeBounds> bounds =
        request.podSets().stream()
            .map(podSet -> new NodeBounds(state, request, podSet, source, costs))
            .toList();
    return new SearchContext(
        state,
        request,
        rights.policy(),
        new VictimPool(state, source, rules),
        bounds,
        local,
        local
            && !request.job().guaranteed()
            && request.filtersReadOnlySpec(state.cluster().engine()),
        GangPlacer.Limit.NONE);
  }

  private @Nullable Plan search(SearchContext context) {
    VictimPool pool = context.pool();
    if (!couldLiftLimit(context)
        || (context.placer().quotaShortage() != null
            && pool.ofJobs(
                    other ->
                        other.guaranteed()
                            && other.spec().tenant().equals(request.job().spec().tenant()))
                .isEmpty())) {
      return null;
    }
    VictimSearch search = new VictimSearch(context);
    Plan plan = search.plan();
    gaveUp = search.gaveUp();
    lacksRoom = search.lacksRoom();
    for (GangPlacer.Limit limit :
        search.metALimit() ? steeringLimits(context) : List.<GangPlacer.Limit>of()) {
      plan = Plan.cheaper(plan, new VictimSearch(context.steeredBy(limit)).plan());
    }
    if (plan != null) {
      return onOverSkuCards(plan, search);
    }
    Predicate<Victim> isPartner =
        victim -> victim.pods().stream().anyMatch(pod -> request.mustBeNear(pod.pod()));
    return !local && pool.all().stream().anyMatch(isPartner)
        ? search(context.with(pool.only(isPartner.negate(), pool.rules())))
        : null;
  }

  /** Where the cheapest room is beyond a limit, another card model or a smaller device may do. */
  private List<GangPlacer.Limit> steeringLimits(SearchContext context) {
    List<GangPlacer.Limit> limits =
        new ArrayList<>(context.rights().mayReclaim() ? state.modelGuarantees(request) : List.of());
    if (request.job().chargesModels() && state.hasLimit(request.job())) {
      limits.add(
          (job, more) ->
              state.overLimit(
                  job,
                  more.without(Resource.GPU)
                      .without(Resource.CPU)
                      .without(Resource.MEMORY)
                      .without(Resource.PODS)));
    }
    if (request.claimsDevices() && state.hasLimit(request.job())) {
      limits.add(state::overLimit);
    }
    return limits;
  }

  /** False if the request would pass a maximum even with every victim gone. */
  private boolean couldLiftLimit(SearchContext context) {
    Reason limit = state.overLimit(request.job(), request.least());
    Shortage shortage = limit == null ? null : limit.shortage().orElse(null);
    if (limit == null || shortage == null) {
      return limit == null;
    }
    return new PreemptionScenario(context)
            .remediesFor(limit).stream()
                .mapToLong(victim -> Victim.total(victim.pods()).get(shortage.resource()))
                .reduce(0, LongMath::saturatedAdd)
        >= shortage.shortfall();
  }

  /**
   * A pod that is evicted for exceeding its SKU also frees its cards and cells. They were not
   * counted in choosing it, so with them some other victims may be spared.
   */
  private Plan onOverSkuCards(Plan plan, VictimSearch search) {
    List<Victim> overSku =
        plan.victims().stream()
            .filter(victim -> victim.reason() == EvictionReason.OVER_SKU)
            .toList();
    List<Victim> certain =
        plan.victims().stream()
            .filter(victim -> Iterables.any(overSku, it -> it.equals(victim) || it.needs(victim)))
            .toList();
    if (certain.isEmpty() || certain.size() == plan.victims().size()) {
      return plan;
    }
    List<Victim> others = plan.without(certain).victims();
    try (Transaction transaction = ledger.begin()) {
      certain.forEach(victim -> Evictor.simulate(victim, ledger));
      Plan rest = search.attempt(List.of(), false);
      rest = rest == null ? search.attempt(others, true) : rest;
      rest = rest == null ? null : search.withoutSpareVictims(rest);
      transaction.rollback();
      if (rest == null) {
        return plan;
      }
      // The search takes a companion again that has gone already.
      List<Victim> needed =
          rest.victims().stream()
              .filter(victim -> !Iterables.any(certain, it -> it.covers(victim)))
              .toList();
      return needed.size() >= others.size()
          ? plan
          : Plan.of(rest.placed(), Stream.concat(certain.stream(), needed.stream()).toList());
    }
  }

  private List<String> awaited(Plan plan, List<Allocation> leaving) {
    Set<String> nodes = plan.placed().stream().map(Allocation::node).collect(Collectors.toSet());
    boolean farReaching = !local || !state.withinLimit(request.job(), plan.placed());
    Stream<Allocation> taken =
        plan.victims().stream()
            .filter(victim -> victim.stopsPods() || victim.kind() == Victim.Kind.BLOCKER)
            .flatMap(victim -> victim.pods().stream())
            .filter(Allocation::isLive);
    return Stream.concat(
            taken,
            leaving.stream()
                .filter(
                    allocation ->
                        farReaching
                            || nodes.contains(allocation.node())
                            || (ExclusiveDomains.claims(allocation)
                                && !Collections.disjoint(
                                    nodes, state.cluster().exclusive().claimedBy(allocation)))))
        .map(Allocation::name)
        .toList();
  }
}
