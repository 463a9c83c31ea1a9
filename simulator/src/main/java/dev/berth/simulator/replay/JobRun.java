package dev.berth.simulator.replay;

import com.google.common.collect.Collections2;
import com.google.common.math.LongMath;
import dev.berth.core.decision.Reason;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Resource;
import dev.berth.formats.trace.TraceJob;
import dev.berth.gang.model.Attempt;
import dev.berth.gang.model.Gang;
import java.math.RoundingMode;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One job's progress under one policy. Work is thousandths of a card times milliseconds, so that a
 * launcher adds no speed. In a job without cards each pod counts as one.
 */
final class JobRun {
  private final int index;
  private final TraceJob job;
  private final Gang gang;
  private final long cards;
  private final long fullSpeed;
  private final ReasonTally reasons;
  private final Map<Long, Attempt> attempts = new LinkedHashMap<>();
  private JobResult.State state = JobResult.State.UNFINISHED;
  private @Nullable Reason reason;
  private long updated;
  private long speed;
  private long waitingSince;
  private long work;
  private long lostWork;
  private long waited;
  private long firstStart = -1;
  private int evictions;
  private int moves;

  JobRun(int index, TraceJob job, boolean withTenant, ReasonTally reasons) {
    this.index = index;
    this.job = job;
    this.updated = job.arrival().toMillis();
    this.gang =
        (withTenant ? job.gang() : withoutTenant(job.gang()))
            .toBuilder()
                .submittedAt(Instant.ofEpochMilli(updated))
                .maxRequeues(Integer.MAX_VALUE)
                .build();
    this.cards = ReplayInput.cards(gang);
    this.fullSpeed = cards > 0 ? cards : gang.members().size();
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
            .movable(gang.movable())
            .maxRetries(gang.maxRetries())
            .preempts(gang.preempts());
    gang.members().forEach(copy::member);
    gang.minMember().ifPresent(copy::minMember);
    gang.roleMinimums().forEach(copy::roleMinimum);
    gang.within().ifPresent(copy::within);
    gang.near().ifPresent(copy::near);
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

  Collection<Placement> placements() {
    return Collections2.transform(attempts(), Attempt::placement);
  }

  boolean isRunning() {
    return !attempts.isEmpty();
  }

  boolean dependsOnOtherPods() {
    return gang.members().stream().anyMatch(member -> !member.pod().podAffinities().isEmpty());
  }

  /** When it ends if nothing changes; never while it waits. */
  long due() {
    long left = workIn(job.duration()) - work;
    return isRunning()
        ? updated + LongMath.divide(left, Math.max(1, speed), RoundingMode.CEILING)
        : Long.MAX_VALUE;
  }

  /** When it next saves its work if nothing changes, if it ever does. */
  Optional<Long> nextCheckpoint(long now) {
    return job.checkpoint()
        .filter(each -> isRunning() && speed > 0)
        .map(each -> LongMath.divide(workIn(each) - unsaved(now), speed, RoundingMode.CEILING))
        .map(wait -> LongMath.saturatedAdd(now, wait));
  }

  /** When it last saved its work, given that it has kept its speed since. */
  long lastCheckpoint(long now) {
    return now - unsaved(now) / speed;
  }

  private long unsaved(long now) {
    long done = workAt(now);
    return job.checkpoint().map(each -> done % workIn(each)).orElse(done);
  }

  private long workAt(long now) {
    return LongMath.saturatedAdd(work, LongMath.saturatedMultiply(now - updated, speed));
  }

  long waitingSince() {
    return waitingSince;
  }

  boolean isWaiting() {
    return state == JobResult.State.UNFINISHED && !isRunning();
  }

  private long workIn(Duration time) {
    return LongMath.saturatedMultiply(time.toMillis(), fullSpeed);
  }

  private long speedOf(Attempt attempt) {
    return cards > 0 ? attempt.pod().requests().get(Resource.GPU) : 1;
  }

  void start(List<Attempt> started, long now) {
    advance(now);
    firstStart = firstStart < 0 ? now : firstStart;
    reason = null;
    started.forEach(attempt -> attempts.put(attempt.id(), attempt));
    speed += started.stream().mapToLong(this::speedOf).sum();
  }

  void evict(List<Attempt> victims, long now, boolean isMove) {
    advance(now);
    victims.forEach(attempt -> attempts.remove(attempt.id()));
    speed -= victims.stream().mapToLong(this::speedOf).sum();
    if (!isRunning()) {
      waitingSince = now;
      long unsaved = unsaved(now);
      evictions += isMove ? 0 : 1;
      moves += isMove ? 1 : 0;
      lostWork += unsaved;
      work -= unsaved;
    }
  }

  void waitsFor(Reason cause, long now) {
    advance(now);
    reason = cause;
  }

  void finish(long now) {
    advance(now);
    attempts.clear();
    state = JobResult.State.FINISHED;
  }

  void reject(Reason cause, long now) {
    waitsFor(cause, now);
    state = JobResult.State.REJECTED;
  }

  JobResult result(long end) {
    if (state == JobResult.State.UNFINISHED) {
      advance(end);
    }
    double lostCardMillis = cards > 0 ? (double) lostWork : 0;
    return new JobResult(
        job,
        state,
        firstStart,
        updated,
        waited,
        new JobResult.Stops(evictions, moves, lostCardMillis),
        reason);
  }

  private void advance(long now) {
    long passed = now - updated;
    work = workAt(now);
    updated = now;
    if (!isRunning() && passed > 0) {
      waited += passed;
      if (reason != null) {
        reasons.add(reason, passed);
      }
    }
  }
}
