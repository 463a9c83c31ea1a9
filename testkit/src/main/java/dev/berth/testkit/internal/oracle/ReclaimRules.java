package dev.berth.testkit.internal.oracle;

import dev.berth.core.model.Placement;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.EvictionReason;
import dev.berth.gang.model.Gang;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

/** Checks both sides of a reclaim, on the state that its plan leads to. */
final class ReclaimRules {
  private final Eviction eviction;
  private final DispatchTrace trace;
  private final QueuePath taker;
  private final List<Placement> room;
  private final Shortages shortages;

  ReclaimRules(Eviction eviction) {
    this.eviction = eviction;
    trace = eviction.trace();
    taker = trace.queueOf(eviction.preemptor());
    room = eviction.gainedBy(eviction.preemptor()).stream().filter(Placements::isReserved).toList();
    shortages = new Shortages(eviction, room);
  }

  void check() {
    QueuePath giver = trace.queueOf(eviction.victim());
    int fork = taker.sharedDepth(giver);
    eviction.require(isCovered(fork), "is not covered by a guarantee");
    for (int depth = fork; depth < giver.queues().size(); depth++) {
      Resources left =
          eviction
              .liveUsage(giver, depth)
              .plus(trace.usage(trace.isIn(giver, depth), this::runsOn));
      Resources last = largestOfThePlan(giver, depth);
      for (Resources unit : units(eviction)) {
        eviction.require(
            borrows(larger(unit, last), left, giver.guarantee(depth), taker.guarantee(fork)),
            "leaves "
                + giver.queues().get(depth).name()
                + " with "
                + left
                + ", and so is not over its guarantee with the victim");
      }
    }
  }

  /**
   * What a queue keeps that is not live at the end of the plan: a gang that the plan only moves,
   * and a repair on kept room whose start is told later in the dispatch.
   */
  private List<Placement> runsOn(Gang gang) {
    for (Action.Evict other : eviction.plan()) {
      if (other.reason() == EvictionReason.MOVE && other.gang().equals(gang.name())) {
        return other.placements();
      }
    }
    return Placements.keptFor(gang, trace.before()).isEmpty()
        ? List.of()
        : eviction.gainedBy(gang).stream().filter(Placements::isLive).toList();
  }

  /**
   * Whether the preemptor's side ends within its guarantee. Where no reservation shows its minimum,
   * that must hold of at least one member.
   */
  boolean isCovered(int fork) {
    Stream<Resources> costs =
        room.isEmpty()
            ? eviction.preemptor().members().stream()
                .flatMap(member -> onEachModel(member.pod().requests()))
            : Stream.of(
                trace
                    .charges()
                    .onTopOf(trace.live(eviction.preemptor(), eviction.planEnd()), room));
    return costs.anyMatch(cost -> covers(fork, cost));
  }

  private Stream<Resources> onEachModel(Resources requests) {
    return Stream.concat(
        Stream.of(requests).filter(it -> it.get(Resource.GPU) == 0),
        modelsIn(trace.charges().atMost(requests)).stream()
            .map(model -> requests.with(model, requests.get(Resource.GPU))));
  }

  private boolean covers(int fork, Resources cost) {
    Resources guarantee = taker.guarantee(fork);
    List<Resource> listed = listedIn(guarantee, cost);
    Predicate<Resource> within =
        name ->
            name.equals(Resource.GPU)
                ? cardsAreWithin(fork, cost)
                : isWithin(fork, name, cost.get(name));
    List<Resource> lacking = listed.stream().filter(shortages::surely).toList();
    return lacking.isEmpty()
        ? listed.stream()
            .filter(within)
            .anyMatch(name -> decides(name, guarantee, cost) || shortages.perhaps(name))
        : lacking.stream().allMatch(within);
  }

  /** Each model must be covered, by its own name or by {@code gpu}, and every such name be kept. */
  private boolean cardsAreWithin(int fork, Resources cost) {
    Resources guarantee = taker.guarantee(fork);
    return (guarantee.has(Resource.GPU) || modelsIn(cost).stream().allMatch(guarantee::has))
        && guarantee.names().stream()
            .filter(name -> Charges.isCards(name) && cost.get(name) > 0)
            .allMatch(name -> isWithin(fork, name, cost.get(name)));
  }

  /** What a sibling borrows does not count against a queue that is within its own guarantee. */
  private boolean isWithin(int fork, Resource name, long more) {
    for (int own = fork; own < taker.queues().size(); own++) {
      boolean within = true;
      long excused = 0;
      for (int depth = own; depth >= fork; depth--) {
        Resources guarantee = taker.guarantee(depth);
        excused += depth == own ? 0 : borrowedBeside(depth, name);
        within &=
            guarantee.has(name)
                && eviction.liveUsage(taker, depth).get(name) + more - excused
                    <= guarantee.get(name);
      }
      if (within) {
        return true;
      }
    }
    return false;
  }

  private long borrowedBeside(int depth, Resource name) {
    return taker.siblingsBelow(depth).stream()
        .mapToLong(
            other ->
                Math.max(
                    0,
                    eviction.liveUsage(other, depth + 1).get(name)
                        - other.guarantee(depth + 1).get(name)))
        .sum();
  }

  /** The victims go one by one, and the largest may be what takes the queue over its guarantee. */
  private Resources largestOfThePlan(QueuePath giver, int depth) {
    return eviction.plan().stream()
        .filter(evict -> evict.reason() == EvictionReason.RECLAIM)
        .map(evict -> new Eviction(trace, evict, eviction.planStart(), eviction.planEnd()))
        .filter(other -> trace.queueOf(other.victim()).sharedDepth(giver) > depth)
        .flatMap(other -> units(other).stream())
        .reduce(Resources.none(), ReclaimRules::larger);
  }

  private static Resources larger(Resources one, Resources other) {
    return one.plus(other.minus(one));
  }

  /**
   * What must take the giver over its guarantee if put back: each extra or segment, or a gang's
   * minimum.
   */
  private List<Resources> units(Eviction eviction) {
    List<Placement> taken = eviction.action().placements();
    if (!eviction.action().wholeGang()) {
      boolean isSegment =
          eviction.victim().members().stream()
              .anyMatch(
                  member ->
                      member.pod().name().equals(taken.get(0).pod().name())
                          && !member.segments().isEmpty());
      return isSegment
          ? List.of(freedBy(eviction, taken))
          : taken.stream().map(pod -> freedBy(eviction, List.of(pod))).toList();
    }
    Headcount count = eviction.headcount(eviction.victim());
    int minimum =
        trace.live(eviction.victim(), eviction.planStart()).size()
            - (count.hasMinimum() ? count.spare() : 0);
    Resources running =
        freedBy(eviction, taken.subList(0, Math.max(1, Math.min(taken.size(), minimum))));
    return List.of(
        count.hasMinimum()
            ? running
            : running.plus(trace.charges().atMost(replacementsOf(eviction.victim()))));
  }

  private Resources freedBy(Eviction eviction, List<Placement> pods) {
    return trace.charges().onTopOf(eviction.survivors(), pods);
  }

  /** A repair that the dispatch starts and then takes back shows in no action. */
  private Resources replacementsOf(Gang gang) {
    return gang.members().stream()
        .filter(
            member ->
                trace
                    .before()
                    .placement(member.pod().name())
                    .filter(held -> !Placements.isReserved(held))
                    .isEmpty())
        .map(member -> member.pod().requests())
        .reduce(Resources.none(), Resources::plus);
  }

  /**
   * Guaranteed cards decide, unless the victim's dominant resource is short. Else a short resource,
   * or else the victim's dominant one.
   */
  private boolean borrows(Resources unit, Resources left, Resources guarantee, Resources claim) {
    Predicate<Resource> over = name -> left.get(name) + unit.get(name) > guarantee.get(name);
    Resources cost = freedBy(eviction, eviction.action().placements());
    List<Resource> listed = listedIn(guarantee, cost);
    if (cost.get(Resource.GPU) > 0 && guarantee.names().stream().anyMatch(Charges::isCards)) {
      // Only a repair that was taken back can add a model.
      return modelsIn(units(eviction).stream().reduce(cost, Resources::plus)).stream()
              .map(model -> guarantee.has(model) ? model : Resource.GPU)
              .anyMatch(
                  name ->
                      !guarantee.has(name)
                          || over.test(name)
                          || left.get(name) == guarantee.get(name))
          || listed.stream()
              .filter(over)
              .anyMatch(
                  name ->
                      dominates(name, guarantee, cost)
                          && (room.isEmpty() ? victimsNodeLacked(name) : shortages.perhaps(name)));
    }
    return listed.isEmpty()
        || listed.stream().filter(over).anyMatch(name -> decides(name, guarantee, cost))
        || Stream.concat(listed.stream(), listedIn(claim, cost).stream())
            .filter(over)
            .anyMatch(shortages::perhaps);
  }

  /** Cards, or else the resource of which these pods take the most for the guarantee's size. */
  private static boolean decides(Resource name, Resources guarantee, Resources cost) {
    return listedIn(guarantee, cost).contains(Resource.GPU)
        ? name.equals(Resource.GPU)
        : dominates(name, guarantee, cost);
  }

  /** For a preemptor whose room does not show: whether its members would not have fitted there. */
  private boolean victimsNodeLacked(Resource name) {
    long asked =
        eviction.preemptor().members().stream()
            .mapToLong(member -> member.pod().requests().get(name))
            .sum();
    return eviction.action().placements().stream()
        .anyMatch(pod -> trace.before().node(pod.node()).orElseThrow().free(name) < asked);
  }

  private static boolean dominates(Resource name, Resources guarantee, Resources cost) {
    ToDoubleFunction<Resource> part =
        each -> (double) cost.get(each) / (double) guarantee.get(each);
    return guarantee.names().stream()
        .filter(other -> cost.get(other) > 0)
        .allMatch(other -> part.applyAsDouble(other) <= part.applyAsDouble(name));
  }

  /** Cards of any model stand as {@code gpu}. */
  private static List<Resource> listedIn(Resources guarantee, Resources cost) {
    return guarantee.names().stream()
        .filter(name -> cost.get(name) > 0)
        .map(name -> Charges.isCards(name) ? Resource.GPU : name)
        .distinct()
        .toList();
  }

  private static List<Resource> modelsIn(Resources cost) {
    return cost.names().stream()
        .filter(name -> name.gpuModel().isPresent() && cost.get(name) > 0)
        .toList();
  }
}
