package dev.berth.gang.internal;

import com.google.common.collect.Iterables;
import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.decision.Shortage;
import dev.berth.core.internal.fit.NodeFit;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.plugin.PluginException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Tells apart the causes for which a gang waits. Valid until the ledger changes. */
final class Causes {
  private static final String TOO_LARGE = "would not fit today's nodes even if they were empty";

  private final Office office;
  private final Workspace space;
  private final Ledger ledger;
  private final Admission admission;

  /** Lone pods of one kind and lane share their reasons. */
  private final Map<Object, Why> shared = new HashMap<>();

  Causes(Office office) {
    this.office = office;
    this.space = office.space;
    this.ledger = office.ledger();
    this.admission = new Admission(office);
  }

  Reason whyReserving(Job job, Job.Wait wait) {
    List<String> left = new ArrayList<>(wait.awaited());
    wait.backfilled().forEach(guest -> left.addAll(guest.seats.keySet()));
    left.removeIf(pod -> ledger.allocation(pod) == null);
    String pods =
        String.join(", ", Iterables.limit(left, 3))
            + (left.size() > 3 ? " and " + (left.size() - 3) + " more" : "");
    if (!wait.patient()) {
      return Reason.of(
          ReasonCode.WAITING_FOR_VICTIMS,
          "",
          "room is reserved; waiting for " + pods + " to leave");
    }
    String when =
        admission
            .expectedStart(job)
            .map(start -> "; expected to start in " + words(Duration.between(office.now, start)))
            .orElse("");
    return Reason.of(
        ReasonCode.HOLDING_ROOM, "", "room is held; waiting for " + pods + " to end" + when);
  }

  private static String words(Duration time) {
    return Duration.ofSeconds(time.toSeconds())
        .toString()
        .substring("PT".length())
        .toLowerCase(Locale.ROOT);
  }

  Why why(Ask ask) {
    Job job = ask.job;
    if (!ask.complete()) {
      return Why.of(tooFew(ask));
    }
    if (job.failure != null && office.failed.contains(job)) {
      return Why.of(failed(job.failure));
    }
    try {
      if (job.seats.size() > 1) {
        return diagnose(ask);
      }
      Why why =
          shared.computeIfAbsent(
              List.of(office.kindOf(ask, !ask.isLocal(space.engine)), office.rules.lane(job.terms)),
              unused -> diagnose(ask));
      return new Why(
          why.reasons(),
          0,
          why.stopped().isEmpty() ? List.of() : ask.groups.get(0).seats(),
          why.domain());
    } catch (PluginException e) {
      return Why.of(failed(e));
    }
  }

  private static Reason failed(PluginException failure) {
    return Reason.of(
        ReasonCode.PLUGIN_FAILED, failure.plugin(), String.valueOf(failure.getMessage()));
  }

  private static Reason tooFew(Ask ask) {
    Job job = ask.job;
    String role = ask.shortRole().orElse(null);
    if (role == null) {
      int needs = job.present() + ask.needed;
      return Reason.of(
              ReasonCode.TOO_FEW_MEMBERS,
              "",
              "has %s, needs %d".formatted(members(job.present() + ask.members), needs))
          .withShortage(new Shortage(Resource.PODS, needs, job.present() + ask.members));
    }
    int needs = job.terms.roleMinimums().getOrDefault(role, 0);
    int has = needs - job.missing(role) + ask.membersOf(role);
    return Reason.of(
            ReasonCode.TOO_FEW_MEMBERS,
            role,
            "has %s of role %s, needs %d".formatted(members(has), role, needs))
        .withShortage(new Shortage(Resource.PODS, needs, has));
  }

  private static String members(int count) {
    return count + (count == 1 ? " member" : " members");
  }

  private Why diagnose(Ask ask) {
    GangSearch search = admission.search(ask);
    if (fits(search)) {
      return Why.of(Reason.of(ReasonCode.NOT_TRIED, "", "fits, and waits for the next dispatch"));
    }
    boolean never = neverFits(ask);
    Reason limited = search.limited();
    if (limited != null) {
      Reason nodes =
          Reason.of(ReasonCode.NEVER_FITS, "", (ask.elastic ? "its extras " : "") + TOO_LARGE);
      return never ? Why.of(limited, nodes) : Why.of(limited);
    }
    Closest closest = Closest.of(space, ask);
    Reason cause = cause(ask, search, closest, never);
    String story = Story.of(space, ask, closest);
    if (fitsAcrossChains(ask, never)) {
      story += "; it is kept to one chain of cells, and would fit with anyChain";
      story += never && !fits(admission.search(ask.acrossChains())) ? " once there is room" : "";
    }
    // The story's figures are those of the cluster as it is, not of the emptied one.
    story = never ? "as things stand, " + story : story;
    List<Reason> reasons = new ArrayList<>();
    reasons.add(
        cause.withMessage(
            cause.code() == ReasonCode.CAPACITY ? story : cause.message() + "; " + story));
    reasons.addAll(closest.refused().reasons());
    List<Seat> stopped = new ArrayList<>(closest.stopped());
    if (ask.elastic) {
      // No extra waits for another: each of them found no node.
      ask.groups.forEach(group -> stopped.addAll(group.seats()));
    }
    return new Why(List.copyOf(reasons), closest.fitted(), stopped, closest.domain());
  }

  private boolean fits(GangSearch search) {
    try (Transaction trial = search.space.ledger.begin()) {
      boolean fits = search.place() != null;
      trial.rollback();
      return fits;
    }
  }

  /** Whether the ask would fit now with {@code anyChain}, or at all if it {@code never} does. */
  private boolean fitsAcrossChains(Ask ask, boolean never) {
    Job job = ask.job;
    if (!space.hasCells() || job.terms.anyChain() || job.seats.size() == 1 || !ask.needsCards()) {
      return false;
    }
    boolean oneChain =
        job.guaranteed()
            && space
                    .quotas
                    .chainsOf(job.terms.tenant().orElseThrow(), job.terms.pinnedCell().orElse(null))
                    .size()
                <= 1;
    return !oneChain
        && (never ? !neverFits(ask.acrossChains()) : fits(admission.search(ask.acrossChains())));
  }

  private boolean neverFits(Ask ask) {
    boolean needsNeighbours =
        ask.groups.stream()
            .flatMap(group -> group.pod().podAffinities().stream())
            .anyMatch(term -> term.required() && !term.anti());
    if (needsNeighbours
        || ask.job.live > 0
        || (ask.members == 1
            && !space.hasCells()
            && ask.allowedNodes.isEmpty()
            && ask.within.isEmpty())) {
      // Here an empty cluster proves too much, or is more than it takes.
      return !new Progress(ask).reachable(group -> fitsSomeEmptiedNode(group) ? group.size() : 0);
    }
    GangSearch search = new GangSearch(office.emptied.space(), ask, GangSearch.Limit.NONE);
    return !fits(search) && !search.gaveUp();
  }

  private boolean fitsSomeEmptiedNode(Ask.Group group) {
    Predicate<NodeState> couldFit = space.engine.couldEverFit(group.pod());
    return IntStream.range(0, ledger.slotCount()).mapToObj(ledger::at).anyMatch(couldFit);
  }

  private Reason cause(Ask ask, GangSearch search, Closest closest, boolean never) {
    Job job = ask.job;
    boolean newNodes =
        !job.guaranteed() && (closest.refused().newNodesCouldHelp() || closest.fitted() > 0);
    String member = job.seats.size() == 1 ? "" : closest.blocked().name();
    Shortage quota = search.quotaShortage();
    String quotaText = quota == null ? "" : Story.ofQuota(space, job, quota);
    if (never) {
      String alone = quota == null ? "can never fit, even on empty nodes" : "can never fit";
      String verdict = ask.elastic ? "runs, but its extras " + TOO_LARGE : alone;
      return Reason.of(
              ReasonCode.NEVER_FITS,
              member,
              verdict + (quota == null ? "" : " (" + quotaText + ")"))
          .withNewNodesCouldHelp(newNodes);
    }
    if (quota != null) {
      return Reason.of(ReasonCode.TENANT_QUOTA, job.terms.tenant().orElseThrow(), quotaText)
          .withShortage(quota);
    }
    if (search.gaveUp()) {
      return Reason.of(ReasonCode.SEARCH_GAVE_UP, member, "the search gave up")
          .withNewNodesCouldHelp(newNodes);
    }
    Job holder = reserverInTheWay(ask);
    if (holder != null) {
      return Reason.of(
              ReasonCode.HELD_FOR_ANOTHER,
              holder.name(),
              "the free room is held for " + holder.name())
          .withNewNodesCouldHelp(newNodes);
    }
    if (ask.within.isPresent() && fits(admission.search(ask.withoutLocality()))) {
      return Reason.of(
              ReasonCode.LOCALITY, ask.within.get(), "no single " + ask.within.get() + " has room")
          .withNewNodesCouldHelp(newNodes);
    }
    Reason cause =
        isFragmented(ask, closest)
            ? Reason.of(ReasonCode.FRAGMENTATION, member, "enough cards are free, but not together")
            : Reason.of(ReasonCode.CAPACITY, member, "no room");
    return cause
        .withNewNodesCouldHelp(newNodes)
        .withEvictionCouldHelp(closest.refused().evictionCouldHelp());
  }

  /** Returns a job that holds a node which the ask would get if nobody held any, or null. */
  private @Nullable Job reserverInTheWay(Ask ask) {
    if (office.reserving.isEmpty()) {
      return null;
    }
    try (Transaction trial = ledger.begin()) {
      Map<String, Job> holders = new HashMap<>();
      office.reserving.forEach(
          job ->
              ledger
                  .cancelReservations(job)
                  .forEach(held -> holders.putIfAbsent(held.node(), job)));
      List<Allocation> placed = admission.search(ask).place();
      trial.rollback();
      return placed == null
          ? null
          : placed.stream()
              .map(h -> holders.get(h.node()))
              .filter(Objects::nonNull)
              .findFirst()
              .orElse(office.reserving.iterator().next());
    }
  }

  /**
   * Whether cards alone stopped a member, while the nodes that it may use have enough of them in
   * all.
   */
  private boolean isFragmented(Ask ask, Closest closest) {
    Pod pod = closest.blocked();
    NodeFit needs = new NodeFit(pod);
    Set<String> avoided = ask.job.seat(pod.name()).avoided();
    long wanted = ask.least().get(Resource.GPU);
    long free = 0;
    Set<String> models = pod.gpuClaims().isEmpty() ? Set.of() : pod.gpuClaims().get(0).models();
    boolean cardsShort =
        closest.refused().reasons().stream()
            .anyMatch(
                r ->
                    r.code() == ReasonCode.OUTSIDE_CELLS
                        || r.shortage().filter(s -> s.resource().equals(Resource.GPU)).isPresent());
    for (int slot = 0; slot < ledger.slotCount() && free < wanted && cardsShort; slot++) {
      NodeState node = ledger.at(slot);
      if (ledger.columns().freeGpu[slot] > 0
          && needs.allowedOn(node)
          && needs.hasRoomBesidesGpus(node)
          && !avoided.contains(node.name())
          && (ask.allowedNodes.isEmpty() || ask.allowedNodes.contains(node.name()))
          && (models.isEmpty()
              || node.node().gpus().stream().anyMatch(gpu -> models.contains(gpu.model())))) {
        free += node.free(Resource.GPU);
      }
    }
    return wanted > 0 && free >= wanted;
  }
}
