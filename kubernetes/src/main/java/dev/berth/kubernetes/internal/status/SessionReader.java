package dev.berth.kubernetes.internal.status;

import static java.util.stream.Collectors.toSet;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.model.Resource;
import dev.berth.gang.model.GangQuery;
import dev.berth.gang.model.GangStatus;
import dev.berth.gang.model.GangSummary;
import dev.berth.kubernetes.internal.report.Wording;
import dev.berth.kubernetes.internal.sync.GangState;
import dev.berth.kubernetes.internal.sync.PodState;
import dev.berth.kubernetes.internal.sync.SessionState;
import dev.berth.kubernetes.internal.translate.Names;
import dev.berth.kubernetes.internal.translate.Refusal;
import dev.berth.queue.QueueUsage;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Copies what the views need out of a session. The lock stalls all scheduling, so it is given back
 * between turns, and the parts of one answer may be a few milliseconds apart.
 */
final class SessionReader {
  private static final Duration TURN = Duration.ofMillis(5);
  private static final int MAX_REFUSALS = 3;
  private static final GangQuery LIVE =
      GangQuery.all()
          .withStates(
              GangStatus.State.WAITING, GangStatus.State.RESERVING, GangStatus.State.RUNNING);

  private final SessionState state;

  SessionReader(SessionState state) {
    this.state = state;
  }

  List<QueueUsage> queues() {
    return state.locked(state.queues()::usage);
  }

  /** Returns every job, in no order. */
  List<JobLine> jobs() {
    Map<String, JobLine> jobs = new HashMap<>();
    Multiset<String> places = HashMultiset.create();
    List<GangSummary> known = state.locked(() -> state.dispatcher().summaries(LIVE));
    Set<String> leaving = state.locked(() -> leaving(known));
    for (GangSummary gang : known) {
      // The dispatcher keeps a place for a gang whose pods are leaving, but here they never return.
      boolean stops = leaving.contains(gang.gang());
      OptionalInt place =
          stops || gang.position().isEmpty()
              ? OptionalInt.empty()
              : OptionalInt.of(places.add(gang.queue(), 1) + 1);
      jobs.put(
          gang.gang(),
          new JobLine(
              gang.gang(), stops ? GangStatus.State.STOPPING : gang.state(), gang.queue(), place));
    }
    state
        .locked(
            () ->
                state.pods().stream()
                    .filter(SessionReader::isRefused)
                    .map(SessionReader::asRejected)
                    .toList())
        .forEach(job -> jobs.putIfAbsent(job.gang(), job));
    return List.copyOf(jobs.values());
  }

  private Set<String> leaving(List<GangSummary> gangs) {
    return gangs.stream()
        .filter(gang -> gang.state() != GangStatus.State.RUNNING)
        .flatMap(gang -> state.gang(gang.gang()).stream())
        .filter(gang -> gang.members().stream().noneMatch(pod -> pod.waits() || pod.staysBound()))
        .map(GangState::name)
        .collect(toSet());
  }

  private static boolean isRefused(PodState pod) {
    return pod.stage() == PodState.Stage.REJECTED;
  }

  private static JobLine asRejected(PodState pod) {
    return new JobLine(
        pod.gang().name(),
        GangStatus.State.REJECTED,
        pod.translated().gang().queue(),
        OptionalInt.empty());
  }

  /** Leaves out the jobs that have gone meanwhile. */
  List<JobDetail> details(List<JobLine> jobs) {
    List<JobDetail> details = new ArrayList<>();
    Iterator<JobLine> rest = jobs.iterator();
    while (rest.hasNext()) {
      state.runLocked(
          () -> {
            long start = System.nanoTime();
            do {
              JobLine job = rest.next();
              state.gang(job.gang()).ifPresent(gang -> details.add(detail(job, gang)));
            } while (rest.hasNext() && System.nanoTime() - start < TURN.toNanos());
          });
    }
    return details;
  }

  private JobDetail detail(JobLine listed, GangState gang) {
    Optional<GangStatus> status =
        state.dispatcher().status(gang.name()).filter(now -> !now.state().hasEnded());
    List<PodState> refused = gang.members().stream().filter(SessionReader::isRefused).toList();
    List<PodState> unbound = gang.members().stream().filter(PodState::waits).toList();
    Stream<Reason> refusals =
        refused.stream().map(SessionReader::refusal).distinct().limit(MAX_REFUSALS);
    return new JobDetail(
        status
            .filter(now -> now.state() == GangStatus.State.RUNNING)
            .map(now -> new JobLine(now.gang(), now.state(), now.queue(), OptionalInt.empty()))
            .orElse(listed),
        status,
        refused.stream().map(PodState::key).toList(),
        Stream.concat(
                refusals, status.stream().flatMap(now -> Wording.readable(now.reasons()).stream()))
            .toList(),
        unbound.size(),
        unbound.stream()
            .mapToLong(pod -> pod.translated().pod().requests().get(Resource.GPU))
            .sum(),
        (unbound.isEmpty() ? gang.members() : unbound)
            .stream()
                .map(PodState::createdAt)
                .min(Comparator.naturalOrder())
                .orElse(Instant.EPOCH));
  }

  private static Reason refusal(PodState pod) {
    ReasonCode code =
        pod.translated().refusal().map(Refusal::code).orElse(ReasonCode.INVALID_REQUEST);
    return Reason.of(code, Names.withoutUid(pod.gang().name()), pod.whySetAside());
  }
}
