package dev.berth.dump.internal;

import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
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
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Plays the host for a manifest: every start succeeds, and every evicted pod leaves at once. */
final class FitRunner {
  private final Dump cluster;
  private final Instant now;
  private final List<String> passedOver;
  private final Dispatcher dispatcher;

  /** The manifest's pods by job, and within a job by gang. */
  private final Map<String, Map<String, List<Workload.NewPod>>> jobs = new LinkedHashMap<>();

  private final Map<String, String> jobOfGang = new HashMap<>();
  private final Map<String, Reason> rejected = new HashMap<>();
  private final Map<String, Reason> unready = new HashMap<>();
  private final List<Fit.Eviction> evictions = new ArrayList<>();
  private final List<Fit.Move> moves = new ArrayList<>();

  /** The gangs that have not got their minimum. Their later pods are never created. */
  private final Set<String> stalled = new HashSet<>();

  private final Set<String> ordered = new HashSet<>();

  /** Where the pods ran that have ended to let others start. */
  private final Map<String, Placement> ended = new HashMap<>();

  private final SortedSet<Integer> rounds = new TreeSet<>();

  FitRunner(Dump cluster, Policy policy, Manifest manifest) {
    this.cluster = cluster;
    now = cluster.time();
    passedOver = manifest.addTo(cluster.catalog());
    Map<Workload, List<Workload.NewPod>> made = manifest.pods(cluster.catalog());
    if (cluster.catalog().storage().anyShared()
        || cluster.catalog().devices().claims().anyShared()) {
      // The first pod of a claim did not know that it shares it.
      made = manifest.pods(cluster.catalog());
    }
    made.forEach((workload, pods) -> pods.forEach(pod -> add(workload, pod)));
    dispatcher = cluster.dispatcher(policy);
  }

  private void add(Workload workload, Workload.NewPod pod) {
    String name = pod.pod().gang().name();
    boolean alone = name.equals(pod.pod().name());
    String job = alone ? workload.name() : Names.withoutUid(name);
    // A gang that is named after its owner is a new one, whatever runs under that name.
    String gang = alone || job.equals(name) ? name : name + "-" + Manifest.UID;
    jobOfGang.put(gang, job);
    jobs.computeIfAbsent(job, unused -> new LinkedHashMap<>())
        .computeIfAbsent(gang, unused -> new ArrayList<>())
        .add(pod);
    rounds.add(pod.round());
    if (workload.isOrdered() && !alone) {
      ordered.add(gang);
    }
  }

  Fit run() {
    List<TranslatedPod> guaranteed =
        cluster.boundPods().stream()
            .filter(pod -> pod.gang().tenant().isPresent() && isGuaranteed(pod))
            .toList();
    rounds.forEach(this::play);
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

  private void play(int round) {
    List<Gang> submitted = new ArrayList<>();
    for (Map<String, List<Workload.NewPod>> gangs : jobs.values()) {
      gangs.forEach(
          (gang, pods) -> {
            if (!stalled.contains(gang) && pods.stream().anyMatch(pod -> pod.round() == round)) {
              submit(gang, present(pods, round))
                  .ifPresentOrElse(submitted::add, () -> stalled.add(gang));
            }
          });
    }

    for (List<Action> actions = dispatcher.dispatch(now);
        !actions.isEmpty();
        actions = dispatcher.dispatch(now)) {
      actions.forEach(this::carryOut);
    }
    submitted.stream().filter(gang -> !hasMinimum(gang)).forEach(gang -> stalled.add(gang.name()));
  }

  /** Ends the pods that a round waits for, and returns those that then exist. */
  private List<TranslatedPod> present(List<Workload.NewPod> pods, int round) {
    List<TranslatedPod> present = new ArrayList<>();
    for (Workload.NewPod each : pods) {
      String name = each.pod().name();
      if (each.round() < round && each.ends()) {
        dispatcher.placement(name).ifPresent(placement -> ended.put(name, placement));
        dispatcher.gone(name);
      } else if (each.round() <= round) {
        present.add(each.pod());
      }
    }
    return present;
  }

  private boolean hasMinimum(Gang gang) {
    Multiset<String> placed = HashMultiset.create();
    gang.members().stream()
        .filter(member -> dispatcher.placement(member.pod().name()).isPresent())
        .forEach(member -> placed.add(member.role()));
    Multiset<String> succeeded = HashMultiset.create();
    cluster.membersOf(gang.name()).stream()
        .flatMap(pod -> pod.record().stream())
        .flatMap(record -> record.succeeded().entrySet().stream())
        .forEach(
            it ->
                succeeded.setCount(
                    it.getKey(), Math.max(it.getValue(), succeeded.count(it.getKey()))));
    return (long) placed.size() + succeeded.size() >= gang.minMember().orElse(1)
        && gang.roleMinimums().entrySet().stream()
            .allMatch(
                role ->
                    (long) placed.count(role.getKey()) + succeeded.count(role.getKey())
                        >= role.getValue())
        && (gang.minMember().isPresent() || placed.size() == gang.members().size());
  }

  /**
   * As in a cluster, the pods join a running gang of their name. One refused pod stops them all.
   */
  private Optional<Gang> submit(String gang, List<TranslatedPod> pods) {
    List<TranslatedPod> members = new ArrayList<>(cluster.membersOf(gang));
    members.addAll(pods);
    Optional<Refusal> refusal =
        Stream.concat(
                pods.stream().flatMap(pod -> pod.refusal().stream()),
                Gangs.misfits(members).values().stream())
            .findFirst();
    if (members.size() > Gang.MAX_MEMBERS) {
      rejected.put(
          gang,
          Reason.of(
              ReasonCode.INVALID_REQUEST,
              gang,
              "the gang would have over " + Gang.MAX_MEMBERS + " pods; split it"));
    } else if (refusal.isEmpty()) {
      Gang whole = Gangs.of(members).toBuilder(gang).submittedAt(now).build();
      dispatcher.submit(whole);
      return Optional.of(whole);
    } else {
      Reason reason = Reason.of(refusal.get().code(), gang, refusal.get().message());
      (reason.code() == ReasonCode.INVALID_REQUEST ? rejected : unready).put(gang, reason);
    }
    return Optional.empty();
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

  private Fit.Job result(String name, Map<String, List<Workload.NewPod>> gangs) {
    List<Placement> placements = new ArrayList<>();
    List<String> waiting = new ArrayList<>();
    String firstShort = null;
    String firstUnplaced = null;
    for (Map.Entry<String, List<Workload.NewPod>> gang : gangs.entrySet()) {
      int before = placements.size();
      for (Workload.NewPod each : gang.getValue()) {
        String pod = each.pod().name();
        dispatcher
            .placement(pod)
            .or(() -> Optional.ofNullable(ended.get(pod)))
            .ifPresentOrElse(placements::add, () -> waiting.add(Names.withoutUid(pod)));
      }
      boolean starts = placements.size() > before && !stalled.contains(gang.getKey());
      firstUnplaced = firstUnplaced == null && !starts ? gang.getKey() : firstUnplaced;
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
    if (ordered.contains(explained)
        && reasons.stream().anyMatch(it -> it.code() == ReasonCode.TOO_FEW_MEMBERS)) {
      String why =
          "its StatefulSet makes each pod only once the one before is ready; set podManagementPolicy to Parallel";
      reasons = List.of(Reason.of(ReasonCode.TOO_FEW_MEMBERS, "", why));
    }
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
