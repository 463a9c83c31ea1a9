package dev.berth.dump.internal;

import static java.util.Objects.requireNonNullElse;

import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.formats.config.Policy;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.GangStatus;
import dev.berth.gang.model.PlacementRecord;
import dev.berth.kubernetes.internal.report.Wording;
import dev.berth.kubernetes.internal.translate.Gangs;
import dev.berth.kubernetes.internal.translate.Names;
import dev.berth.kubernetes.internal.translate.Refusal;
import dev.berth.kubernetes.internal.translate.TranslatedPod;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Plays the host for a manifest: every start succeeds, and every evicted pod leaves at once. */
final class FitRunner {
  private final Dump cluster;
  private final List<String> passedOver;
  private final Dispatcher dispatcher;

  /** The manifest's pods by job, and within a job by gang. */
  private final Map<String, Map<String, List<TranslatedPod>>> jobs = new LinkedHashMap<>();

  private final Map<String, String> jobOfGang = new HashMap<>();
  private final Map<String, Reason> rejected = new HashMap<>();
  private final Map<String, Reason> unready = new HashMap<>();
  private final List<Fit.Eviction> evictions = new ArrayList<>();
  private final List<Fit.Move> moves = new ArrayList<>();

  FitRunner(Dump cluster, Policy policy, Manifest manifest) {
    this.cluster = cluster;
    passedOver = manifest.addOthersTo(cluster.catalog());
    List<Manifest.Workload> workloads = manifest.workloads(cluster.catalog());
    if (cluster.catalog().storage().filter().isPresent()) {
      // The first pod of a claim did not know that it shares it.
      workloads = manifest.workloads(cluster.catalog());
    }
    for (Manifest.Workload workload : workloads) {
      for (TranslatedPod pod : workload.pods()) {
        String gang = pod.gang().name();
        String job = gang.equals(pod.name()) ? workload.name() : gang;
        jobOfGang.put(gang, job);
        jobs.computeIfAbsent(job, unused -> new LinkedHashMap<>())
            .computeIfAbsent(gang, unused -> new ArrayList<>())
            .add(pod);
      }
    }
    dispatcher = cluster.dispatcher(policy);
  }

  Fit run() {
    List<TranslatedPod> guaranteed =
        cluster.boundPods().stream()
            .filter(pod -> pod.gang().tenant().isPresent() && isGuaranteed(pod))
            .toList();
    jobs.values().forEach(gangs -> gangs.forEach(this::submit));
    Instant now = cluster.time();
    for (List<Action> actions = dispatcher.dispatch(now);
        !actions.isEmpty();
        actions = dispatcher.dispatch(now)) {
      actions.forEach(this::carryOut);
    }
    List<String> demoted =
        guaranteed.stream()
            .filter(pod -> dispatcher.placement(pod.name()).isPresent() && !isGuaranteed(pod))
            .map(pod -> Names.withoutUid(pod.gang().name()))
            .distinct()
            .toList();
    List<Fit.Job> results = new ArrayList<>();
    jobs.forEach((name, gangs) -> results.add(result(name, gangs)));
    return new Fit(results, evictions, moves, demoted, passedOver);
  }

  private boolean isGuaranteed(TranslatedPod pod) {
    return dispatcher.record(pod.name()).filter(PlacementRecord::guaranteed).isPresent();
  }

  /**
   * As in a cluster, the pods join a running gang of their name. One refused pod stops them all.
   */
  private void submit(String gang, List<TranslatedPod> pods) {
    List<TranslatedPod> members = new ArrayList<>(cluster.membersOf(gang));
    members.addAll(pods);
    Optional<Refusal> refusal =
        Stream.concat(
                pods.stream().flatMap(pod -> pod.refusal().stream()),
                Gangs.surplus(members).values().stream())
            .findFirst();
    if (members.size() > Gang.MAX_MEMBERS) {
      rejected.put(
          gang,
          Reason.of(
              ReasonCode.INVALID_REQUEST,
              gang,
              "the gang would have over " + Gang.MAX_MEMBERS + " pods; split it"));
    } else if (refusal.isEmpty()) {
      dispatcher.submit(Gangs.of(members).withSubmittedAt(cluster.time()));
    } else {
      Reason reason = Reason.of(refusal.get().code(), gang, refusal.get().message());
      (reason.code() == ReasonCode.INVALID_REQUEST ? rejected : unready).put(gang, reason);
    }
  }

  private void carryOut(Action action) {
    if (action instanceof Action.Start start) {
      start.placements().forEach(placement -> dispatcher.started(placement.pod().name()));
    } else if (action instanceof Action.Evict evict) {
      String job = jobOfGang.getOrDefault(evict.forGang(), evict.forGang());
      Map<String, String> destination =
          dispatcher.status(evict.gang()).map(GangStatus::destination).orElse(Map.of());
      for (Placement victim : evict.placements()) {
        Pod pod = victim.pod();
        String name = Names.withoutUid(pod.name());
        String to = destination.get(pod.name());
        if (to == null) {
          evictions.add(new Fit.Eviction(name, victim.node(), pod.priority(), job));
        } else {
          moves.add(new Fit.Move(name, victim.node(), to, job));
        }
        dispatcher.gone(pod.name());
      }
    } else if (action instanceof Action.Reject reject) {
      rejected.put(reject.gang(), reject.reason());
    }
  }

  private Fit.Job result(String name, Map<String, List<TranslatedPod>> gangs) {
    List<Placement> placements = new ArrayList<>();
    List<String> waiting = new ArrayList<>();
    String firstShort = null;
    String firstUnplaced = null;
    for (Map.Entry<String, List<TranslatedPod>> gang : gangs.entrySet()) {
      int before = placements.size();
      for (TranslatedPod pod : gang.getValue()) {
        dispatcher
            .placement(pod.name())
            .ifPresentOrElse(placements::add, () -> waiting.add(Names.withoutUid(pod.name())));
      }
      // A gang holds its minimum or nothing.
      firstUnplaced =
          firstUnplaced == null && placements.size() == before ? gang.getKey() : firstUnplaced;
      firstShort = firstShort == null && !waiting.isEmpty() ? gang.getKey() : firstShort;
    }
    // Reasons cost a pass over the nodes, so they are taken from one of the job's gangs only.
    String explained =
        requireNonNullElse(
            firstUnplaced, requireNonNullElse(firstShort, gangs.keySet().iterator().next()));
    Optional<GangStatus> status = dispatcher.status(explained);
    Reason fault = rejected.getOrDefault(explained, unready.get(explained));
    List<Reason> reasons =
        fault != null ? List.of(fault) : status.map(GangStatus::reasons).orElse(List.of());
    GangStatus.State state = GangStatus.State.RUNNING;
    if (firstUnplaced != null) {
      state =
          rejected.containsKey(explained) ? GangStatus.State.REJECTED : GangStatus.State.WAITING;
    } else if (placements.stream()
        .anyMatch(placement -> placement.state() == Placement.State.RESERVED)) {
      state = GangStatus.State.RESERVING;
    }
    return new Fit.Job(
        name,
        state,
        status.filter(GangStatus::guaranteed).isPresent(),
        placements,
        waiting,
        Wording.readable(reasons));
  }
}
