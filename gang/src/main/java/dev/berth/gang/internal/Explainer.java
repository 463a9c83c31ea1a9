package dev.berth.gang.internal;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.collect.Iterables;
import dev.berth.core.decision.NodeVerdict;
import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.decision.Refused;
import dev.berth.core.decision.Shortage;
import dev.berth.core.internal.ledger.Holding;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.internal.search.Needs;
import dev.berth.core.internal.search.Scope;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.plugin.PluginException;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.DryRun;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.GangStatus;
import dev.berth.gang.model.Member;
import dev.berth.gang.model.PlacementRecord;
import dev.berth.topology.Domain;
import dev.berth.topology.internal.Level;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Says where gangs stand and why they wait. It changes nothing, and is valid until something else
 * does.
 */
public final class Explainer {
  private static final int PLACES_TRIED = 3;

  /** Why an ask fails, and how near it came. */
  private record Why(
      List<Reason> reasons, int fitted, List<Seat> stopped, Optional<Domain> domain) {
    static Why of(Reason reason) {
      return new Why(List.of(reason), 0, List.of(), Optional.empty());
    }
  }

  private record Closest(Where where, int fitted, List<Seat> stopped, Refused refused) {}

  private final Office office;
  private final Workspace space;
  private final Ledger ledger;
  private final Admission admission;

  /** Lone pods of one kind and lane share their reasons. */
  private final Map<Object, List<Reason>> shared = new HashMap<>();

  public Explainer(Office office) {
    this.office = office;
    this.space = office.space;
    this.ledger = office.ledger();
    this.admission = new Admission(office);
  }

  public Optional<GangStatus> status(String gang) {
    return Optional.ofNullable(office.jobs.get(gang)).map(this::status);
  }

  public Optional<PlacementRecord> record(String pod) {
    Holding holding = ledger.holding(pod);
    return holding != null
            && holding.state() != Placement.State.RESERVED
            && holding.owner() instanceof Job job
        ? Optional.of(Enactor.recordOf(job, holding))
        : Optional.empty();
  }

  GangStatus status(Job job) {
    List<Seat> pending = job.pending(ledger);
    Why why = new Why(List.of(), 0, List.of(), Optional.empty());
    if (job.wait != null) {
      why = Why.of(whyReserving(job, job.wait));
    } else if (!pending.isEmpty() || (!job.minimumMet() && job.live > 0)) {
      why = why(Ask.of(job, pending));
    }
    GangStatus.State state =
        job.minimumMet() && job.present() > 0
            ? GangStatus.State.RUNNING
            : job.wait != null ? GangStatus.State.RESERVING : GangStatus.State.WAITING;
    return describe(job, state, why);
  }

  private GangStatus describe(Job job, GangStatus.State state, Why why) {
    return new Status(
        job.name(),
        state,
        job.guaranteed(),
        List.copyOf(job.holdings(ledger, any -> true)),
        job.pending(ledger).stream().map(Seat::name).toList(),
        job.minimum(),
        job.present() + why.fitted() + ledger.reservationsOf(job).size(),
        why.reasons(),
        why.stopped().stream().findFirst().map(Seat::name),
        why.domain(),
        admission.expectedStart(job),
        why.stopped().stream().map(Seat::name).collect(Collectors.toUnmodifiableSet()));
  }

  private Job imagine(Gang gang) {
    for (Member member : gang.members()) {
      checkArgument(
          !office.seats.containsKey(member.pod().name()),
          "gang \"%s\": pod \"%s\" has been submitted; ask for its status, or use another name",
          gang.name(),
          member.pod().name());
    }
    Job job = new Job(gang, Long.MAX_VALUE, office.now);
    gang.members().forEach(member -> job.seats.put(member.pod().name(), new Seat(job, member)));
    job.countMembers();
    return job;
  }

  public DryRun dryRun(Gang gang) {
    Job job = imagine(gang);
    Reason rejection = admission.rejection(job);
    if (rejection != null) {
      return new DryRun(
          describe(job, GangStatus.State.REJECTED, Why.of(rejection)), List.of(), List.of());
    }
    Ask ask = Ask.of(job, ledger);
    Plan plan = ask.members > 0 && ask.complete() ? admission.anyPlan(ask) : null;
    if (plan == null) {
      return new DryRun(status(job), List.of(), List.of());
    }
    List<Action.Evict> evictions = new ArrayList<>();
    List<String> demoted = new ArrayList<>();
    try (Transaction trial = ledger.begin()) {
      for (Trial.Taken taken : plan.taken()) {
        List<Holding> live =
            taken.holdings().stream().filter(holding -> Job.isLive(holding.state())).toList();
        taken.holdings().forEach(holding -> ledger.remove(holding.name()));
        live.forEach(holding -> ledger.add(holding.chargedTo(null)));
        String victim = taken.victim().job().name();
        if (taken.stopsPods()) {
          evictions.add(
              new Action.Evict(
                  victim,
                  List.copyOf(live),
                  taken.victim().kind() == Victim.Kind.GANG,
                  gang.name()));
        } else if (taken.victim().kind() == Victim.Kind.DEMOTION) {
          demoted.add(victim);
        }
      }
      boolean waits = !plan.awaited().isEmpty();
      plan.placed()
          .forEach(holding -> ledger.add(waits ? holding.in(Placement.State.RESERVED) : holding));
      if (waits) {
        job.wait = new Job.Wait(false, plan.awaited(), List.of());
      } else if (plan.placed().size() < ask.members) {
        admission.search(Ask.of(job, ledger)).grow(ask.members);
      }
      DryRun result = new DryRun(status(job), evictions, demoted);
      trial.rollback();
      return result;
    }
  }

  /** Returns each node's verdict for a gang's first member, under the gang's terms. */
  public List<NodeVerdict> verdicts(Gang gang) {
    Job job = imagine(gang);
    checkArgument(!job.seats.isEmpty(), "gang \"%s\" has no members; add one", gang.name());
    Ask ask = Ask.of(job, ledger);
    Ask.Group first = ask.groups.get(0);
    List<Confinement> steerings = space.steerings(first, space.claimant(job), ask.allowedNodes);
    return space.engine.verdicts(
        first.pod(), Scope.all(), steerings.get(steerings.size() - 1).orNull());
  }

  /**
   * Returns the domains that the gang's minimum fits now, in the order that they would be tried.
   */
  public List<Domain> domains(Gang gang) {
    Ask ask = Ask.of(imagine(gang), ledger);
    if (ask.members == 0) {
      return List.of();
    }
    Locality locality = new Locality(space, ask);
    Set<Domain> domains = new LinkedHashSet<>();
    for (Where where : locality.ranked(locality.censuses(null))) {
      try (Transaction trial = ledger.begin()) {
        if (new GangSearch(space, ask, GangSearch.Limit.NONE).place(where) != null) {
          domains.add(where.area().domain());
        }
        trial.rollback();
      }
    }
    return List.copyOf(domains);
  }

  private Reason whyReserving(Job job, Job.Wait wait) {
    List<String> left = new ArrayList<>(wait.awaited());
    wait.backfilled().forEach(guest -> left.addAll(guest.seats.keySet()));
    left.removeIf(pod -> ledger.holding(pod) == null);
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

  private Why why(Ask ask) {
    Job job = ask.job;
    if (!ask.complete()) {
      return Why.of(tooFew(ask));
    }
    try {
      if (job.seats.size() > 1) {
        return diagnose(ask);
      }
      List<Reason> reasons =
          shared.computeIfAbsent(
              List.of(office.kindOf(ask), office.rules.lane(job.terms)),
              unused -> diagnose(ask).reasons());
      return new Why(reasons, 0, ask.groups.get(0).seats(), Optional.empty());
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
              "has %d members, needs %d".formatted(job.present() + ask.members, needs))
          .withShortage(new Shortage(Resource.PODS, needs, job.present() + ask.members));
    }
    int needs = job.terms.roleMinimums().getOrDefault(role, 0);
    int has = needs - job.missing(role) + ask.membersOf(role);
    return Reason.of(
            ReasonCode.TOO_FEW_MEMBERS,
            role,
            "has %d members of role %s, needs %d".formatted(has, role, needs))
        .withShortage(new Shortage(Resource.PODS, needs, has));
  }

  private Why diagnose(Ask ask) {
    GangSearch search = admission.search(ask);
    if (fits(search)) {
      PluginException failure = ask.job.failure;
      return Why.of(
          failure != null
              ? failed(failure)
              : Reason.of(ReasonCode.NOT_TRIED, "", "fits, and waits for the next dispatch"));
    }
    boolean never = neverFits(ask);
    Reason limited = search.limited();
    if (limited != null) {
      Reason nodes =
          Reason.of(
              ReasonCode.NEVER_FITS, "", "would not fit today's nodes even if they were empty");
      return new Why(
          never ? List.of(limited, nodes) : List.of(limited), 0, List.of(), Optional.empty());
    }
    Closest closest = closest(ask);
    Reason cause = cause(ask, search, closest, never);
    List<Reason> reasons =
        new ArrayList<>(List.of(cause.withMessage(cause.message() + ": " + story(ask, closest))));
    reasons.addAll(closest.refused().reasons());
    Optional<Domain> domain =
        Optional.of(closest.where().area().domain()).filter(d -> !d.level().equals(Domain.CLUSTER));
    return new Why(List.copyOf(reasons), closest.fitted(), closest.stopped(), domain);
  }

  private boolean fits(GangSearch search) {
    try (Transaction trial = search.space.ledger.begin()) {
      boolean fits = search.place() != null;
      trial.rollback();
      return fits;
    }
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

  private Closest closest(Ask ask) {
    List<Where> places = new Locality(space, ask).closest(PLACES_TRIED);
    if (places.isEmpty()) {
      boolean nowhere =
          ask.within.isPresent()
              && (ask.job.live > 0 || space.levels.named(ask.within.get()).areas().isEmpty());
      Level.Area area =
          nowhere ? Level.Area.of(Domain.CLUSTER, List.of()) : Level.Area.everywhere();
      places = List.of(new Where(area, space.claimant(ask.job), true));
    }
    return places.stream()
        .map(where -> attempt(ask, where))
        .max(Comparator.comparingInt(Closest::fitted))
        .orElseThrow();
  }

  private Closest attempt(Ask ask, Where where) {
    try (Transaction trial = ledger.begin()) {
      Progress progress = new Progress(ask);
      new GangSearch(space, ask, GangSearch.Limit.NONE).fill(where, progress);
      Ask.Group blocked =
          ask.largestFirst().stream().filter(progress::wants).findFirst().orElse(ask.groups.get(0));
      List<Seat> stopped =
          blocked
              .seats()
              .subList(Math.min(progress.placed(blocked), blocked.size() - 1), blocked.size());
      List<Confinement> steerings = space.steerings(blocked, where.claimant(), ask.allowedNodes);
      Refused refused =
          space.engine.refusal(
              stopped.get(0).pod(), where.scope(), steerings.get(steerings.size() - 1).orNull());
      trial.rollback();
      return new Closest(where, progress.placed(), stopped, refused);
    }
  }

  private String story(Ask ask, Closest closest) {
    Job job = ask.job;
    Domain domain = closest.where().area().domain();
    String nodes = closest.refused().explain();
    if (closest.refused().nodes() == 0 && ask.within.isPresent()) {
      nodes = "no node is in a domain of level " + ask.within.get();
    }
    nodes += unhealthyCards(closest);
    String place =
        domain.level().equals(Domain.CLUSTER) ? "" : " in " + domain.level() + " " + domain.name();
    if (job.seats.size() == 1 && job.present() == 0) {
      return (place.isEmpty() ? "" : place.strip() + ", ") + nodes;
    }
    return "%d/%d members fit%s, needs %d; for %s, %s"
        .formatted(
            job.present() + closest.fitted(),
            job.present() + ask.members,
            place,
            job.minimum(),
            closest.stopped().get(0).name(),
            nodes);
  }

  /** Names the first few bad cards, where cards are what is short. */
  private String unhealthyCards(Closest closest) {
    if (closest.stopped().get(0).pod().gpuClaims().isEmpty()
        || (!space.hasCells()
            && closest.refused().reasons().stream()
                .noneMatch(r -> r.code() == ReasonCode.GPU_UNHEALTHY))) {
      return "";
    }
    List<String> bad =
        Scope.all().nodes(ledger).stream()
            .filter(node -> node.presentGpuBits() != node.healthyGpuBits())
            .limit(4)
            .map(
                node ->
                    node.name()
                        + " "
                        + GpuSet.ofBits(node.presentGpuBits() & ~node.healthyGpuBits()))
            .toList();
    return bad.isEmpty() ? "" : "; unhealthy cards include " + String.join(", ", bad);
  }

  private Reason cause(Ask ask, GangSearch search, Closest closest, boolean never) {
    Job job = ask.job;
    boolean newNodes =
        !job.guaranteed() && (closest.refused().newNodesCouldHelp() || closest.fitted() > 0);
    String member = job.seats.size() == 1 ? "" : closest.stopped().get(0).name();
    Shortage quota = search.quotaShortage();
    String quotaText =
        quota == null
            ? ""
            : "tenant %s has %s of its %s cards left, needs %s"
                .formatted(
                    job.terms.tenant().orElseThrow(),
                    Resource.GPU.format(quota.free()),
                    Resource.GPU.format(space.quotas.owned(space.claimant(job))),
                    Resource.GPU.format(quota.asked()));
    if (never) {
      return Reason.of(
              ReasonCode.NEVER_FITS,
              member,
              "can never fit" + (quota == null ? "" : " (" + quotaText + ")"))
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
      List<Holding> placed = admission.search(ask).place();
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
    Pod pod = closest.stopped().get(0).pod();
    Needs needs = new Needs(pod);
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
          && (ask.allowedNodes.isEmpty() || ask.allowedNodes.contains(node.name()))
          && (models.isEmpty()
              || node.node().gpus().stream().anyMatch(gpu -> models.contains(gpu.model())))) {
        free += node.free(Resource.GPU);
      }
    }
    return wanted > 0 && free >= wanted;
  }
}
