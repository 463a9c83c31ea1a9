package dev.berth.gang.internal.explain;

import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.decision.Shortage;
import dev.berth.core.internal.fit.NodeFit;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.internal.ledger.Slots;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.internal.rules.NodeRules;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.plugin.PluginException;
import dev.berth.gang.internal.backfill.Backfill;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.MinMemberTracker;
import dev.berth.gang.internal.job.Names;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.job.Reservation;
import dev.berth.gang.internal.job.Task;
import dev.berth.gang.internal.pending.Bucket;
import dev.berth.gang.internal.pending.PendingJobs;
import dev.berth.gang.internal.placement.ClusterState;
import dev.berth.gang.internal.placement.GangPlacer;
import dev.berth.gang.internal.placement.RoomCount;
import dev.berth.gang.internal.state.DispatcherState;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Tells apart the causes for which a gang waits. Valid until the ledger changes. */
final class GangDiagnoser {
  private static final String TOO_LARGE = "would not fit today's nodes even if they were empty";

  private final DispatcherState state;
  private final ClusterState cluster;
  private final Ledger ledger;

  private final PendingJobs pending;

  /** Lone pods of one bucket share their reasons. */
  private final Map<Bucket, GangDiagnosis> shared = new HashMap<>();

  GangDiagnoser(DispatcherState state, PendingJobs pending) {
    this.pending = pending;
    this.state = state;
    this.cluster = state.cluster();
    this.ledger = state.ledger();
  }

  Reason whyReserving(Job job, Reservation reservation) {
    List<String> left = reservation.inTheWay().map(Allocation::name).toList();
    if (reservation.kind() == Reservation.Kind.MOVE) {
      return DiagnosisMessages.moving(job.relocation().history(), left);
    }
    return job.hasHold()
        ? DiagnosisMessages.holdingRoom(
            left,
            new Backfill(state).expectedStart(job).map(at -> Duration.between(state.now(), at)))
        : DiagnosisMessages.waitingForVictims(left);
  }

  /** The failure is that of a plugin which keeps the job from being tried, if any. */
  GangDiagnosis why(PlacementRequest request, @Nullable PluginException failure) {
    Job job = request.job();
    if (!request.complete()) {
      return GangDiagnosis.of(tooFew(request));
    }
    if (failure != null) {
      return GangDiagnosis.of(failed(failure));
    }
    Reason awaited = awaited(request);
    if (awaited != null) {
      return GangDiagnosis.of(awaited);
    }
    try {
      Bucket bucket = job.size() == 1 && cluster.shortcuts().apply() ? pending.bucketOf(job) : null;
      if (bucket == null
          || bucket.size() == 1
          || state.strictLine().isInForce()
          || !(job.labelsMatter() || request.isLocal(cluster.engine()))) {
        return diagnose(request);
      }
      GangDiagnosis why = shared.computeIfAbsent(bucket, unused -> diagnose(request));
      return new GangDiagnosis(
          why.reasons(),
          0,
          why.stopped().isEmpty() ? List.of() : request.podSets().get(0).tasks(),
          why.domain());
    } catch (PluginException e) {
      return GangDiagnosis.of(failed(e));
    }
  }

  /**
   * Returns why a member's volume or claim is unavailable, if the request cannot do without such
   * members.
   */
  private static @Nullable Reason awaited(PlacementRequest request) {
    Reason first =
        request.podSets().stream()
            .map(podSet -> NodeRules.unavailable(podSet.pod()))
            .filter(Objects::nonNull)
            .findFirst()
            .orElse(null);
    return first == null
            || new MinMemberTracker(request)
                .reachable(
                    podSet -> NodeRules.unavailable(podSet.pod()) == null ? podSet.size() : 0)
        ? null
        : first;
  }

  private static Reason failed(PluginException failure) {
    return Reason.of(
        ReasonCode.PLUGIN_FAILED, failure.plugin(), String.valueOf(failure.getMessage()));
  }

  private static Reason tooFew(PlacementRequest request) {
    Job job = request.job();
    if (job.isCreated() && job.terminating() > 0 && job.minimumInReach()) {
      return Reason.of(
          ReasonCode.STILL_STOPPING,
          "",
          "waits for %s to stop"
              .formatted(
                  Names.some(
                      Lists.transform(
                          job.allocations(Allocation::isTerminating), Allocation::name))));
    }
    String role = request.shortRole().orElse(null);
    if (role == null) {
      int needs = job.present() + request.needed();
      return Reason.of(
              ReasonCode.TOO_FEW_MEMBERS,
              "",
              "has %s, needs %d".formatted(members(job.present() + request.members()), needs))
          .withShortage(new Shortage(Resource.PODS, needs, job.present() + request.members()));
    }
    int needs = job.spec().roleMinimums().getOrDefault(role, 0);
    int has = needs - job.missing(role) + request.membersOf(role);
    return Reason.of(
            ReasonCode.TOO_FEW_MEMBERS,
            role,
            "has %s of role %s, needs %d".formatted(members(has), role, needs))
        .withShortage(new Shortage(Resource.PODS, needs, has));
  }

  private static String members(int count) {
    return count + (count == 1 ? " member" : " members");
  }

  private GangDiagnosis diagnose(PlacementRequest request) {
    GangPlacer placer = state.placer(request);
    if (fits(placer)) {
      return GangDiagnosis.of(
          Reason.of(ReasonCode.NOT_TRIED, "", "fits, and waits for the next dispatch"));
    }
    boolean never = neverFits(request);
    Reason limited = placer.limited();
    if (limited != null) {
      String who = request.elastic() ? "its extras " : "";
      return never
          ? GangDiagnosis.of(
              limited, Reason.of(ReasonCode.NEVER_FITS, "", who + never(request, TOO_LARGE)))
          : new GangDiagnosis(withObstacles(limited, request), 0, List.of(), Optional.empty());
    }
    if (request.isLaidOut() && fits(state.placer(request.withoutLayout()))) {
      return new GangDiagnosis(
          blockedByLayout(request, placer, never), 0, List.of(), Optional.empty());
    }
    BestPartialPlacement closest = BestPartialPlacement.of(cluster, request);
    Reason cause = cause(request, placer, closest, never);
    String details = DiagnosisMessages.of(cluster, request, closest);
    if (fitsAcrossChains(request, never)) {
      details += "; it is kept to one chain of cells, and would fit with anyChain";
      details += never && !fits(state.placer(request.acrossChains())) ? " once there is room" : "";
    }
    // The details' figures are those of the cluster as it is, not of the emptied one.
    details = never ? "as things stand, " + details : details;
    cause =
        cause.withMessage(
            cause.code() == ReasonCode.CAPACITY ? details : cause.message() + "; " + details);
    List<Reason> reasons = new ArrayList<>(never ? List.of(cause) : withObstacles(cause, request));
    reasons.addAll(closest.refused().reasons());
    List<Task> stopped = new ArrayList<>(closest.stopped());
    if (request.elastic()) {
      // No extra waits for another: each of them found no node.
      request.podSets().forEach(podSet -> stopped.addAll(podSet.tasks()));
    }
    return new GangDiagnosis(List.copyOf(reasons), closest.fitted(), stopped, closest.domain());
  }

  /** For a request that only its members' layouts keep out. */
  private List<Reason> blockedByLayout(PlacementRequest request, GangPlacer placer, boolean never) {
    Reason segment =
        requireNonNullElse(
            placer.segmentObstacle(),
            Reason.of(
                ReasonCode.LOCALITY, "", "its groups and segments do not all fit their domains"));
    if (never) {
      return List.of(
          Reason.of(
              ReasonCode.NEVER_FITS,
              "",
              never(request, "can never fit, even on empty nodes") + "; " + segment.message()),
          segment);
    }
    return withObstacles(
        placer.gaveUp()
            ? Reason.of(
                ReasonCode.SEARCH_GAVE_UP,
                segment.subject(),
                "the search gave up; " + segment.message())
            : segment,
        request);
  }

  /** Returns the cause, and then why nobody is evicted for the request. */
  private List<Reason> withObstacles(Reason cause, PlacementRequest request) {
    List<Reason> obstacles = new EvictionObstacles(state, request).find();
    if (obstacles.isEmpty()) {
      Reason guarantee =
          cause.code() == ReasonCode.QUEUE_LIMIT
                  || cause.code() == ReasonCode.USER_LIMIT
                  || cause.code() == ReasonCode.BEHIND_ANOTHER
              ? null
              : state.preemption().whyNoReclaim(request.job(), request.leastCost());
      return guarantee == null ? List.of(cause) : List.of(cause, guarantee);
    }
    Reason told =
        cause.withMessage(
            cause.message()
                + "; nobody is evicted: "
                + obstacles.stream().map(Reason::message).collect(Collectors.joining(", ")));
    return ImmutableList.<Reason>builder().add(told).addAll(obstacles).build();
  }

  private static boolean fits(GangPlacer placer) {
    return placer.fits();
  }

  /**
   * Whether the request would fit now with {@code anyChain}, or at all if it {@code never} does.
   */
  private boolean fitsAcrossChains(PlacementRequest request, boolean never) {
    Job job = request.job();
    if (!cluster.hasCells() || job.spec().anyChain() || job.size() == 1 || !request.needsCards()) {
      return false;
    }
    boolean oneChain =
        job.guaranteed()
            && cluster
                    .quotas()
                    .chainsOf(
                        job.spec().tenant().orElseThrow(), job.spec().pinnedCell().orElse(null))
                    .size()
                <= 1;
    return !oneChain
        && (never
            ? !neverFits(request.acrossChains())
            : fits(state.placer(request.acrossChains())));
  }

  /**
   * Nobody evicts foreign pods, but they may end. So the verdict stands only if that is no help.
   */
  private String never(PlacementRequest request, String verdict) {
    return neverFits(request, cluster.bare(), cluster::bare)
        ? verdict
        : "cannot fit until pods of other schedulers end";
  }

  private boolean neverFits(PlacementRequest request) {
    return neverFits(request, cluster, cluster::emptied);
  }

  /** {@code emptied} has the permanent pods of {@code nodes}, and no others. */
  private boolean neverFits(
      PlacementRequest request, ClusterState nodes, Supplier<ClusterState> emptied) {
    boolean needsNeighbours =
        request.podSets().stream()
            .flatMap(podSet -> podSet.pod().podAffinities().stream())
            .anyMatch(term -> term.required() && !term.anti());
    if (needsNeighbours
        || request.job().live() > 0
        || (request.members() == 1
            && !cluster.hasCells()
            && request.allowedNodes().isEmpty()
            && !request.job().isExclusive()
            && request.within().isEmpty())) {
      // The empty cluster lacks the pods that it must be near or already has, and one plain pod
      // needs no search. So each member is tested alone.
      return !new MinMemberTracker(request)
          .reachable(podSet -> nodes.engine().couldEverFit(podSet.pod()) ? podSet.size() : 0);
    }
    GangPlacer placer = new GangPlacer(emptied.get(), request, GangPlacer.Limit.NONE);
    return !fits(placer) && !placer.gaveUp();
  }

  private Reason cause(
      PlacementRequest request, GangPlacer placer, BestPartialPlacement closest, boolean never) {
    Job job = request.job();
    boolean newNodes =
        !job.guaranteed() && (closest.refused().newNodesCouldHelp() || closest.fitted() > 0);
    String member = job.size() == 1 ? "" : closest.blocked().name();
    Shortage quota = placer.quotaShortage();
    String quotaText = quota == null ? "" : DiagnosisMessages.ofQuota(cluster, job, quota);
    if (never) {
      String alone = quota == null ? "can never fit, even on empty nodes" : "can never fit";
      String verdict =
          request.elastic()
              ? "runs, but its extras " + never(request, TOO_LARGE)
              : never(request, alone);
      return Reason.of(
              ReasonCode.NEVER_FITS,
              member,
              verdict + (quota == null ? "" : " (" + quotaText + ")"))
          .withNewNodesCouldHelp(newNodes);
    }
    if (quota != null) {
      return Reason.of(ReasonCode.TENANT_QUOTA, job.spec().tenant().orElseThrow(), quotaText)
          .withShortage(quota);
    }
    if (placer.gaveUp()) {
      return Reason.of(ReasonCode.SEARCH_GAVE_UP, member, "the search gave up")
          .withNewNodesCouldHelp(newNodes);
    }
    Reason closed =
        Iterables.find(
            closest.refused().reasons(),
            why ->
                why.code() == ReasonCode.MAINTENANCE || why.code() == ReasonCode.EXCLUSIVE_DOMAIN,
            null);
    if (closed != null) {
      return Reason.of(
              closed.code(),
              closed.subject(),
              closed.code() == ReasonCode.MAINTENANCE
                  ? "nodes with room are drained for maintenance"
                  : job.isExclusive()
                      ? "it needs a " + closed.subject() + " to itself"
                      : "nodes with room are another gang's alone")
          .withNewNodesCouldHelp(newNodes);
    }
    Job holder = reserverInTheWay(request);
    if (holder != null) {
      return Reason.of(
              ReasonCode.HELD_FOR_ANOTHER,
              holder.name(),
              "the free room is held for " + holder.name())
          .withNewNodesCouldHelp(newNodes);
    }
    if (request.within().isPresent() && fits(state.placer(request.withoutLocality()))) {
      return Reason.of(
              ReasonCode.LOCALITY,
              request.within().get(),
              "no single " + request.within().get() + " has room")
          .withNewNodesCouldHelp(newNodes);
    }
    Reason cause =
        isFragmented(request, closest)
            ? Reason.of(ReasonCode.FRAGMENTATION, member, "enough cards are free, but not together")
            : Reason.of(ReasonCode.CAPACITY, member, "no room");
    return cause
        .withNewNodesCouldHelp(newNodes)
        .withEvictionCouldHelp(closest.refused().evictionCouldHelp());
  }

  /** Returns a job that holds a node which the request would get if nobody held any, or null. */
  private @Nullable Job reserverInTheWay(PlacementRequest request) {
    if (state.jobs().reserving().isEmpty()) {
      return null;
    }
    RoomCount count =
        RoomCount.now(cluster, request).with(cluster.laterRoom().unreserved(), node -> true);
    if (!count.mayFit()) {
      return null;
    }
    NodeState node = count.isExact() ? count.decidingNode() : null;
    Allocation reserved =
        node == null ? null : Iterables.find(node.allocations(), Allocation::isReserved, null);
    return reserved != null ? Job.owning(reserved) : reserverByTrial(request);
  }

  private @Nullable Job reserverByTrial(PlacementRequest request) {
    try (Transaction trial = ledger.begin()) {
      Map<String, Job> holders = new HashMap<>();
      state
          .jobs()
          .reserving()
          .forEach(
              job ->
                  ledger
                      .cancelReservations(job)
                      .forEach(held -> holders.putIfAbsent(held.node(), job)));
      List<Allocation> placed = state.placer(request).place();
      trial.rollback();
      return placed == null
          ? null
          : placed.stream()
              .map(h -> holders.get(h.node()))
              .filter(Objects::nonNull)
              .findFirst()
              .orElse(state.jobs().reserving().iterator().next());
    }
  }

  /**
   * Whether cards alone stopped a member, while the nodes that it may use have enough of them in
   * all.
   */
  private boolean isFragmented(PlacementRequest request, BestPartialPlacement closest) {
    Pod pod = closest.blocked();
    NodeFit needs = new NodeFit(pod);
    Predicate<NodeState> passesFilters = cluster.engine().passesFilters(pod);
    Set<String> avoided = request.job().task(pod.name()).avoided();
    long wanted = request.least().get(Resource.GPU);
    long free = 0;
    Set<String> models = pod.gpuClaims().isEmpty() ? Set.of() : pod.gpuClaims().get(0).models();
    boolean cardsShort =
        Iterables.any(
            closest.refused().reasons(),
            r ->
                r.code() == ReasonCode.OUTSIDE_CELLS
                    || r.shortage().filter(s -> s.resource().equals(Resource.GPU)).isPresent());
    BitSet allowed = cluster.engine().allowedNodes(pod);
    BitSet roomy = ledger.columns().freeCards.with(0);
    for (int slot = Slots.next(roomy, allowed, 0);
        slot >= 0 && free < wanted && cardsShort;
        slot = Slots.next(roomy, allowed, slot + 1)) {
      NodeState node = ledger.at(slot);
      if (ledger.columns().freeGpu[slot] > 0
          && needs.hasRoomBesidesGpus(node)
          && !avoided.contains(node.name())
          && request.allows(node)
          && passesFilters.test(node)
          && (models.isEmpty()
              || node.node().gpus().stream().anyMatch(gpu -> models.contains(gpu.model())))) {
        free += node.free(Resource.GPU);
      }
    }
    return wanted > 0 && free >= wanted;
  }
}
