package dev.berth.simulator.replay;

import static java.util.stream.Collectors.toSet;

import dev.berth.core.decision.Reason;
import dev.berth.formats.trace.TraceJob;
import dev.berth.gang.model.Attempt;
import dev.berth.gang.model.Gang;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One job's pods, waits and stops under one policy. */
final class JobRun {
  private final int index;
  private final TraceJob job;
  private final Gang gang;
  private final long cards;
  private final Speeds speeds;
  private final Progress progress;
  private final long startup;
  private final ReasonTally reasons;
  private final Map<Long, Attempt> attempts = new LinkedHashMap<>();
  private JobResult.State state = JobResult.State.UNFINISHED;
  private @Nullable Reason reason;
  private boolean running;
  private long updated;
  private long waitingSince;
  private long waited;
  private long firstStart = -1;
  private int evictions;
  private int moves;
  private int failures;
  private int fruitlessRuns;
  private double doneAtLastFailure;

  JobRun(int index, ReplayInput input, boolean withTenant, ReasonTally reasons) {
    this.index = index;
    this.job = input.jobs().get(index);
    this.updated = job.arrival().toMillis();
    Gang.Builder submitted =
        (withTenant ? job.gang() : withoutTenant(job.gang()))
            .toBuilder().submittedAt(Instant.ofEpochMilli(updated)).maxRequeues(Integer.MAX_VALUE);
    if (input.trueRuntimes()) {
      submitted.runtime(input.overheads().longestRun(job));
    }
    this.gang = submitted.build();
    this.cards = ReplayInput.cards(gang);
    this.speeds = new Speeds(gang);
    this.progress = new Progress(job, speeds.full(), input.window());
    this.startup = input.overheads().startup();
    this.waitingSince = updated;
    this.reasons = reasons;
  }

  /** Leaves out the tenant, and the settings that mean nothing without one. */
  static Gang withoutTenant(Gang gang) {
    if (gang.tenant().isEmpty()) {
      return gang;
    }
    Gang.Builder copy =
        Gang.builder(gang.name())
            .priority(gang.priority())
            .queue(gang.queue())
            .user(gang.user())
            .movable(gang.movable())
            .maxRetries(gang.maxRetries())
            .preempts(gang.preempts());
    gang.members().forEach(copy::member);
    gang.minMember().ifPresent(copy::minMember);
    gang.roleMinimums().forEach(copy::roleMinimum);
    gang.within().ifPresent(copy::within);
    gang.near().ifPresent(copy::near);
    gang.exclusive().ifPresent(copy::exclusive);
    gang.runtime().ifPresent(copy::runtime);
    if (!gang.allowedNodes().isEmpty()) {
      copy.allowedNodes(gang.allowedNodes());
    }
    return copy.build();
  }

  int index() {
    return index;
  }

  String name() {
    return gang.name();
  }

  String team() {
    return ReplayInput.team(job.gang());
  }

  long cards() {
    return cards;
  }

  /** As the dispatcher is given it. */
  Gang gang() {
    return gang;
  }

  Collection<Attempt> attempts() {
    return attempts.values();
  }

  /** Those that add to its speed. */
  Stream<Attempt> workers() {
    return attempts().stream().filter(attempt -> speeds.of(attempt.pod()) > 0);
  }

  Progress progress() {
    return progress;
  }

  /** False also while a failure has left it with pods, but fewer than its minimum. */
  boolean isRunning() {
    return running;
  }

  boolean isWaiting() {
    return state == JobResult.State.UNFINISHED && !running;
  }

  long waitingSince() {
    return waitingSince;
  }

  /** How many failures in a row have found it with no more work saved than the one before. */
  int fruitlessRuns() {
    return fruitlessRuns;
  }

  void start(List<Attempt> started, long now) {
    advance(now);
    firstStart = firstStart < 0 ? now : firstStart;
    started.forEach(attempt -> attempts.put(attempt.id(), attempt));
    if (!running) {
      running = true;
      reason = null;
      progress.startUp(now + startup);
    }
  }

  void evict(List<Attempt> victims, long now, boolean isMove) {
    victims.forEach(attempt -> attempts.remove(attempt.id()));
    if (attempts.isEmpty()) {
      evictions += isMove ? 0 : 1;
      moves += isMove ? 1 : 0;
      interrupt(now);
    }
  }

  /** An elastic job that keeps its minimum runs on. */
  void lose(List<Attempt> lost, long now) {
    lost.forEach(attempt -> attempts.remove(attempt.id()));
    if (running && !hasMinimum()) {
      failures++;
      interrupt(now);
      fruitlessRuns = progress.done() > doneAtLastFailure ? 0 : fruitlessRuns + 1;
      doneAtLastFailure = progress.done();
    }
  }

  private boolean hasMinimum() {
    Map<String, Integer> lacking = new HashMap<>(gang.roleMinimums());
    Set<String> pods = attempts().stream().map(each -> each.pod().name()).collect(toSet());
    gang.members().stream()
        .filter(member -> pods.contains(member.pod().name()))
        .forEach(member -> lacking.merge(member.role(), -1, Integer::sum));
    return pods.size() >= gang.minMember().orElse(gang.members().size())
        && lacking.values().stream().allMatch(count -> count <= 0);
  }

  private void interrupt(long now) {
    advance(now);
    if (running) {
      running = false;
      waitingSince = now;
      progress.interrupt(now);
    }
  }

  /** Call after its pods have changed, with how many times as long their distance makes it run. */
  void adjustSpeed(double stretch, long now) {
    long speed = attempts().stream().mapToLong(attempt -> speeds.of(attempt.pod())).sum();
    progress.setRate(running ? (double) speed / stretch : 0, now);
  }

  void waitsFor(Reason cause, long now) {
    advance(now);
    reason = cause;
  }

  void finish(long now) {
    advance(now);
    progress.setRate(0, now);
    attempts.clear();
    running = false;
    state = JobResult.State.FINISHED;
  }

  /** Ends a waiting job without its work done. */
  void drop(JobResult.State end, Reason cause, long now) {
    waitsFor(cause, now);
    state = end;
  }

  JobResult result(long end) {
    if (state == JobResult.State.UNFINISHED) {
      advance(end);
    }
    double cardsInWork = cards > 0 ? 1 : 0;
    return new JobResult(
        job,
        state,
        firstStart,
        updated,
        waited,
        new JobResult.Stops(evictions, moves, failures),
        new JobResult.CardMillis(
            cardsInWork * progress.lost(), cardsInWork * progress.keptInWindow()),
        reason);
  }

  private void advance(long now) {
    long passed = now - updated;
    updated = now;
    if (!running && passed > 0) {
      waited += passed;
      if (reason != null) {
        reasons.add(reason, passed);
      }
    }
  }
}
