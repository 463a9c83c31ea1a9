package dev.berth.testkit.internal.oracle;

import static dev.berth.gang.model.EvictionReason.BACKFILL_OVERRUN;
import static dev.berth.gang.model.EvictionReason.BELOW_MINIMUM;
import static dev.berth.gang.model.EvictionReason.CELL_OWNER;
import static dev.berth.gang.model.EvictionReason.ELASTIC_EXTRA;
import static dev.berth.gang.model.EvictionReason.OVER_SKU;
import static dev.berth.gang.model.EvictionReason.PRIORITY;
import static dev.berth.gang.model.EvictionReason.RECLAIM;
import static dev.berth.gang.model.EvictionReason.TENANT_PRIORITY;
import static java.util.function.Predicate.not;

import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resources;
import dev.berth.gang.model.EvictionReason;
import dev.berth.gang.model.Gang;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Finds how an eviction's victim was in the way of the room that a gang got. */
public final class Obstructions {
  private final Eviction eviction;
  private final DispatchTrace trace;
  private final Gang gang;
  private final List<Placement> room;
  private final QueuePath path;

  /** How many queues hold both the gang and the victim. */
  private final int sharedQueues;

  private Obstructions(Eviction eviction, Gang gang, List<Placement> room) {
    this.eviction = eviction;
    this.gang = gang;
    this.room = room;
    trace = eviction.trace();
    path = trace.queueOf(gang);
    sharedQueues = path.sharedDepth(trace.queueOf(eviction.victim()));
  }

  /** Returns the first that the eviction's reason allows and its dispatch shows, or throws. */
  public static Obstruction check(Eviction eviction) {
    Optional<Obstruction> found =
        find(eviction)
            .or(
                () ->
                    SharerRule.goesWith(eviction, other -> find(other).isPresent())
                        ? Optional.of(Obstruction.SHARER)
                        : Optional.empty());
    eviction.require(
        found.isPresent(), "is not in the way of " + eviction.gainedBy(eviction.preemptor()));
    return found.orElseThrow();
  }

  private static Optional<Obstruction> find(Eviction eviction) {
    Gang preemptor = eviction.preemptor();
    EvictionReason reason = eviction.action().reason();
    List<Placement> gained = eviction.gainedBy(preemptor);
    List<Placement> held =
        reason == BACKFILL_OVERRUN ? eviction.trace().reservedBefore(preemptor) : List.of();
    Predicate<Obstruction> ofGained = new Obstructions(eviction, preemptor, gained)::shows;
    Predicate<Obstruction> ofHeld = new Obstructions(eviction, preemptor, held)::shows;
    return Stream.of(Obstruction.values())
        .filter(way -> allows(reason, way))
        .filter(ofGained.or(ofHeld).or(way -> makesWayForAMove(eviction, way)))
        .findFirst();
  }

  /** A gang may move so that another of its plan has somewhere to go. */
  private static boolean makesWayForAMove(Eviction eviction, Obstruction way) {
    return eviction.isAMove()
        && eviction.plan().stream()
            .filter(
                other ->
                    other.reason() == EvictionReason.MOVE
                        && !other.gang().equals(eviction.action().gang()))
            .map(other -> eviction.trace().gang(other.gang()))
            .anyMatch(
                other -> new Obstructions(eviction, other, eviction.gainedBy(other)).shows(way));
  }

  private static boolean allows(EvictionReason reason, Obstruction obstruction) {
    boolean byQueues =
        reason == PRIORITY
            || reason == RECLAIM
            || reason == TENANT_PRIORITY
            || reason == ELASTIC_EXTRA
            || reason == EvictionReason.ORDER
            || reason == BELOW_MINIMUM;
    return switch (obstruction) {
      case SHARER -> false;
      case NODE, EXCLUSIVE_DOMAIN, POD_RULE -> reason != OVER_SKU;
      case SKU, UNSEEN_SKU -> reason == OVER_SKU;
      case TENANT_QUOTA ->
          reason == TENANT_PRIORITY
              || reason == BACKFILL_OVERRUN
              || reason == ELASTIC_EXTRA
              || reason == EvictionReason.ORDER
              || reason == EvictionReason.MOVE;
      case MAXIMUM, UNSEEN_STUCK_PODS ->
          byQueues
              || reason == CELL_OWNER
              || reason == BACKFILL_OVERRUN
              || reason == EvictionReason.MOVE;
      case GUARANTEE -> byQueues || reason == CELL_OWNER;
      case UNSEEN_RECLAIM -> byQueues;
      case HELD_MAXIMUM -> reason == BACKFILL_OVERRUN;
      case UNSEEN_RESERVATION -> reason != EvictionReason.MOVE;
    };
  }

  private boolean shows(Obstruction obstruction) {
    return switch (obstruction) {
      case SHARER -> false;
      case NODE -> anyPair(Obstructions::shareANode);
      case SKU -> anyPair((taken, placed) -> crowdsOut(taken, placed) && shareANode(taken, placed));
      case EXCLUSIVE_DOMAIN ->
          anyPair(
              (taken, placed) ->
                  ExclusiveRule.keepsApart(trace, gang, placed, eviction.victim(), taken));
      case POD_RULE -> anyPair(this::areTiedByARule);
      case TENANT_QUOTA ->
          trace.isGuaranteed(eviction.victim(), eviction.planStart())
              && (eviction.isAMove() || gang.tenant().equals(eviction.victim().tenant()))
              && anyPair(this::shareAChain);
      case MAXIMUM -> wouldPassAMaximum(this::promisedTo);
      case HELD_MAXIMUM -> room.isEmpty() && keepsItsMinimumOut();
      case GUARANTEE ->
          wouldPassAGuaranteeAgainst(
              other -> eviction.planReclaims(other) || movesOntoTheVictim(other));
      case UNSEEN_SKU ->
          anyPair((taken, placed) -> crowdsOut(taken, placed) && shareAChain(taken, placed));
      case UNSEEN_STUCK_PODS -> wouldPassAMaximum(this::promisedToOrLeaving);
      case UNSEEN_RECLAIM -> wouldPassAGuaranteeAgainst(this::couldHaveHadTheRoom);
      case UNSEEN_RESERVATION ->
          trace.gangs().values().stream().anyMatch(this::tookOver) || lostRoomUnderAMaximum();
    };
  }

  private boolean anyPair(BiPredicate<Placement, Placement> test) {
    return eviction.action().placements().stream()
        .anyMatch(taken -> room.stream().anyMatch(placed -> test.test(taken, placed)));
  }

  private static boolean shareANode(Placement taken, Placement placed) {
    return taken.node().equals(placed.node());
  }

  private boolean shareAChain(Placement taken, Placement placed) {
    return !Collections.disjoint(
        Cells.chainsOf(trace.cells(), taken), Cells.chainsOf(trace.cells(), placed));
  }

  private boolean crowdsOut(Placement taken, Placement placed) {
    return Cells.exceedsSku(trace.cells(), taken) && !Cells.exceedsSku(trace.cells(), placed);
  }

  private boolean areTiedByARule(Placement taken, Placement placed) {
    Node here = trace.after().node(placed.node()).orElseThrow().node();
    Node there = trace.after().node(taken.node()).orElseThrow().node();
    Pod pod = placed.pod();
    return StandardFilters.keptApart(pod, here, taken.pod(), there)
        || pod.podAffinities().stream()
            .anyMatch(
                term ->
                    term.required() && !term.anti() && term.selects(pod.namespace(), taken.pod()))
        || pod.spreads().stream()
            .anyMatch(
                spread -> spread.required() && StandardFilters.counts(pod, spread, taken.pod()));
  }

  private boolean wouldPassAMaximum(Function<Gang, List<Placement>> alsoCounted) {
    return Limit.on(gang, trace).stream().anyMatch(limit -> wouldPass(limit, alsoCounted));
  }

  private boolean keepsItsMinimumOut() {
    Resources asked =
        gang.members().stream()
            .filter(member -> trace.before().placement(member.pod().name()).isEmpty())
            .map(member -> member.pod().requests())
            .reduce(Resources.none(), Resources::plus);
    Resources most = trace.charges().atMost(asked);
    return Limit.on(gang, trace).stream()
        .anyMatch(limit -> wouldPass(limit, this::promisedToOrLeaving, most, most));
  }

  /** Such a gang would have been reclaimed, had the victim stayed. */
  private boolean movesOntoTheVictim(Gang other) {
    return eviction.plan().stream().anyMatch(evict -> evict.gang().equals(other.name()))
        && new Obstructions(eviction, other, Placements.destinationsOf(other, trace.after()))
            .shows(Obstruction.NODE);
  }

  /** The guarantee that counts is that of the taker's side, from where the paths part. */
  private boolean wouldPassAGuaranteeAgainst(Predicate<Gang> givers) {
    return trace.gangs().values().stream()
        .filter(givers)
        .map(giver -> path.sharedDepth(trace.queueOf(giver)))
        .filter(fork -> fork < sharedQueues && new ReclaimRules(eviction).isCovered(fork))
        .flatMap(fork -> IntStream.range(fork, sharedQueues).boxed())
        .map(depth -> new Limit("", path.guarantee(depth), trace.isIn(path, depth)))
        .anyMatch(guarantee -> wouldPass(guarantee, this::chargedTo));
  }

  /** Whether a limit would be passed, in a resource that both use, had the victim stayed. */
  private boolean wouldPass(Limit limit, Function<Gang, List<Placement>> alsoCounted) {
    return wouldPass(limit, alsoCounted, trace.charges().of(room), Resources.none());
  }

  private boolean wouldPass(
      Limit limit,
      Function<Gang, List<Placement>> alsoCounted,
      Resources asked,
      Resources unbooked) {
    if (!limit.counts().test(eviction.victim())) {
      return false;
    }
    // A move frees only what its destination does not take again, such as cards of one model.
    Resources freed =
        trace
            .charges()
            .onTopOf(eviction.survivors(), eviction.action().placements())
            .minus(
                trace
                    .charges()
                    .of(eviction.isAMove() ? trace.reservedAfter(eviction.victim()) : List.of()));
    Resources used =
        trace
            .usage(
                limit.counts(),
                other ->
                    Stream.concat(
                            trace.live(other, eviction.planEnd()).stream(),
                            alsoCounted.apply(other).stream())
                        .toList())
            .plus(freed)
            .plus(unbooked);
    return limit.amounts().names().stream()
        .anyMatch(
            name ->
                freed.get(name) > 0
                    && asked.get(name) > 0
                    && used.get(name) > limit.amounts().get(name));
  }

  /** What a gang may have had reserved while the plan was made. */
  private List<Placement> promisedTo(Gang other) {
    List<Placement> gained = other.equals(gang) ? room : eviction.gainedBy(other);
    return Stream.of(gained.isEmpty() ? trace.reservedBefore(other) : gained, keptFor(other))
        .flatMap(List::stream)
        .toList();
  }

  private List<Placement> keptFor(Gang other) {
    List<Placement> kept = Placements.keptFor(other, trace.after());
    return kept.isEmpty() ? Placements.keptFor(other, trace.before()) : kept;
  }

  /** A hold keeps its place under a maximum, but uses no guarantee. */
  private List<Placement> chargedTo(Gang other) {
    return promisedTo(other).stream()
        .filter(held -> other.equals(gang) || !trace.holds().contains(held))
        .toList();
  }

  private List<Placement> promisedToOrLeaving(Gang other) {
    Stream<Placement> leaving = trace.onNodes(other, 0).stream().filter(not(Placements::isLive));
    return Stream.concat(promisedTo(other).stream(), leaving).toList();
  }

  /** Whether a gang had a member without a node that may use one of the room's. */
  private boolean couldHaveHadTheRoom(Gang other) {
    return trace.onNodes(other, eviction.planStart()).size() < other.members().size()
        && (other.allowedNodes().isEmpty()
            || room.stream().anyMatch(held -> other.allowedNodes().contains(held.node())));
  }

  /**
   * Whether the victim filled a maximum, and the room of its plan's other victims was taken over.
   */
  private boolean lostRoomUnderAMaximum() {
    return eviction.gainedBy(gang).isEmpty()
        && keepsItsMinimumOut()
        && eviction.plan().stream()
            .map(evict -> new Eviction(trace, evict, eviction.planStart(), eviction.planEnd()))
            .map(other -> new Obstructions(other, gang, room))
            .anyMatch(other -> trace.gangs().values().stream().anyMatch(other::tookOver));
  }

  /** Whether a gang that may outrank the preemptor got new room, which the victim obstructed. */
  private boolean tookOver(Gang other) {
    List<Placement> gained = eviction.gainedBy(other);
    QueuePath theirs = trace.queueOf(other);
    boolean mayOutrank =
        (trace.isGuaranteed(other, eviction.planEnd())
                && !trace.isGuaranteed(gang, eviction.planStart()))
            || (theirs.equals(path)
                ? trace.mayOutrank(/* gang= */ other, /* other= */ gang)
                    || (other.priority() == gang.priority()
                        && eviction.headcount(gang).hasMinimum())
                : !theirs.guarantee(theirs.sharedDepth(path)).isEmpty());
    Obstructions inItsWay = new Obstructions(eviction, other, gained);
    return other.preempts()
        && mayOutrank
        && !gained.equals(trace.reservedBefore(other))
        && (inItsWay.shows(Obstruction.NODE)
            || inItsWay.shows(Obstruction.EXCLUSIVE_DOMAIN)
            || (eviction.gainedBy(gang).isEmpty() && inItsWay.shows(Obstruction.MAXIMUM)));
  }
}
