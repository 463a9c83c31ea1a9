package dev.berth.gang.internal.hold;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Comparators;
import dev.berth.core.decision.Reason;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.gang.internal.backfill.Backfill;
import dev.berth.gang.internal.job.Change;
import dev.berth.gang.internal.job.HoldRound;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.preemption.Blockers;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.internal.undo.UndoableMap;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Bounds the room that holds keep idle. A turn may keep the job's whole size idle for a twentieth
 * of its wait so far, or for an hour if that is more. After a long wait that begins anew whenever a
 * pod in its way ends, up to a quarter of its wait in all. Then the job pauses until its wait has
 * doubled. So little is lost behind a pod that never ends, and yet each turn may last longer than
 * the last.
 */
public final class HoldBudget {
  private static final int PARTS_OF_WAIT = 20;
  private static final int PARTS_OF_WAIT_IN_ALL = 4;

  /** From this wait on, a turn goes on while its room drains. Sooner costs small jobs too much. */
  private static final Duration LONG_WAIT = Duration.ofDays(3);

  private static final Duration LEAST = Duration.ofHours(1);

  /** A stated end this near, or no further than the wait so far, is waited for free of charge. */
  private static final Duration SOON = Duration.ofDays(1);

  /** How long one turn, or the pause after it, keeps later jobs from holding the same room. */
  private static final Duration PRECEDENCE = Duration.ofDays(3);

  private static final Duration NEVER = Duration.ofDays(36_500);
  private static final List<Resource> BY_WORTH =
      List.of(Resource.GPU, Resource.CPU, Resource.MEMORY, Resource.PODS);

  private final DispatcherState state;

  /** The jobs whose turn is running, with the time at which a timer looks at each, if any. */
  private final UndoableMap<Job, Instant> inTurn;

  public HoldBudget(DispatcherState state) {
    this.state = state;
    inTurn = new UndoableMap<>(state.ledger());
    state
        .jobs()
        .subscribe(
            change -> {
              if (change instanceof Change.JobRemoved removed) {
                inTurn.remove(removed.job());
              }
            });
  }

  public boolean isInTurn(Job job) {
    HoldRound round = job.holdRound();
    return round != null && round.pausedUntil() == null;
  }

  public boolean anyInTurn(String queue) {
    return inTurn.keys().stream()
        .anyMatch(job -> isInTurn(job) && state.queueOf(job).equals(queue));
  }

  public boolean isPaused(Job job) {
    HoldRound round = job.holdRound();
    return round != null && round.pausedUntil() != null && round.pausedUntil().isAfter(state.now());
  }

  /** Whether later jobs must leave it the nodes that it could use. */
  public boolean hasPrecedence(Job job) {
    HoldRound round = job.holdRound();
    return round != null
        && round.keepsRoom()
        && (job.hasHold() || isPaused(job))
        && round.began().plus(PRECEDENCE).isAfter(state.now());
  }

  /** Whether its turn has had an expected start, which has yet to pass. */
  public boolean isPromised(Job job) {
    HoldRound round = job.holdRound();
    return round != null && round.idle().promised() && !round.idle().since().isBefore(state.now());
  }

  /** Begins a turn, unless one is running. */
  public void takeTurn(Job job, boolean keepsRoom) {
    job.setHoldRound(
        isInTurn(job)
            ? requireNonNull(job.holdRound()).keepingRoom(keepsRoom)
            : HoldRound.beginning(state.now(), keepsRoom));
    if (!inTurn.containsKey(job)) {
      inTurn.put(job, Instant.MAX);
    }
  }

  /** How to judge the pods that a job could wait for. */
  public Blockers blockersOf(Job job) {
    Duration waited = waited(job, state.now());
    return new Blockers(
        state.now(),
        state.now().plus(Comparators.max(SOON, waited)),
        allowance(job, state.now()),
        waited.dividedBy(PARTS_OF_WAIT));
  }

  private static Duration waited(Job job, Instant time) {
    return Duration.ofSeconds(time.getEpochSecond() - job.waitingSince().getEpochSecond());
  }

  private static Duration allowance(Job job, Instant time) {
    return Comparators.max(LEAST, waited(job, time).dividedBy(PARTS_OF_WAIT));
  }

  /** Ends the turns that have used up their allowance. Call it only while other jobs wait. */
  public void pauseExhausted() {
    Instant now = state.now();
    for (Job job : state.jobs().holders()) {
      HoldRound round = requireNonNull(job.holdRound());
      if (isInTurn(job) && isExhausted(job, round)) {
        Duration pause = waited(job, now);
        HoldRound paused = round.paused(now, now.plus(pause));
        job.setHoldRound(paused);
        for (Duration wait :
            List.of(Comparators.min(pause, PRECEDENCE), Comparators.min(pause, NEVER))) {
          state
              .timers()
              .schedule(
                  now.plus(wait),
                  () -> !job.isRemoved() && paused.equals(job.holdRound()),
                  state.jobs()::requestReview);
        }
        state.jobs().requestReview();
      }
    }
  }

  private boolean isExhausted(Job job, HoldRound round) {
    double idle = round.idle().at(state.now());
    long inAll =
        Math.max(LEAST.toSeconds(), waited(job, state.now()).toSeconds() / PARTS_OF_WAIT_IN_ALL);
    return idle
        >= Math.min(
            (double) inAll,
            round.progress().idleSeconds() + (double) allowance(job, state.now()).toSeconds());
  }

  /**
   * Notes what each hold keeps idle from now on. Call it when a dispatch has made its decisions.
   */
  public void meter(boolean othersWait) {
    for (Job job : inTurn.size() == 0 ? List.<Job>of() : inTurn.keys()) {
      if (!isInTurn(job)) {
        inTurn.remove(job);
        continue;
      }
      HoldRound round = requireNonNull(job.holdRound());
      HoldRound.Idle idle = idleFromNow(job, round.idle());
      long inTheWay =
          job.hasHold()
              ? requireNonNull(job.reservation())
                  .inTheWay()
                  .mapToLong(pod -> pod.gpuCost() + 1)
                  .sum()
              : Long.MAX_VALUE;
      HoldRound.Progress progress =
          inTheWay < round.progress().inTheWay()
                  && waited(job, round.began()).compareTo(LONG_WAIT) >= 0
              ? new HoldRound.Progress(inTheWay, idle.at(state.now()))
              : round.progress();
      job.setHoldRound(round.with(idle, progress));
      Instant end =
          !othersWait
              ? Instant.MAX
              : Comparators.min(
                  exhaustedAt(job, idle, progress.idleSeconds(), PARTS_OF_WAIT),
                  exhaustedAt(job, idle, 0, PARTS_OF_WAIT_IN_ALL));
      if (!end.equals(inTurn.get(job))) {
        inTurn.put(job, end);
        if (!end.equals(Instant.MAX)) {
          state
              .timers()
              .schedule(end, () -> end.equals(inTurn.get(job)), state.jobs()::requestReview);
        }
      }
    }
  }

  private HoldRound.Idle idleFromNow(Job job, HoldRound.Idle before) {
    Instant now = state.now();
    double rate = job.hasHold() ? idlePart(job) : 0;
    Instant promise =
        before.promised()
            ? null
            : new Backfill(state)
                .expectedStart(job)
                .filter(start -> !start.isAfter(blockersOf(job).soon()))
                .orElse(null);
    if (promise != null) {
      return new HoldRound.Idle(before.at(now), rate, promise, true);
    }
    return rate == before.rate()
        ? before
        : new HoldRound.Idle(
            before.at(now), rate, Comparators.max(now, before.since()), before.promised());
  }

  /** The allowance grows with the wait, so idle room may never catch up with it. */
  private Instant exhaustedAt(Job job, HoldRound.Idle idle, double forgiven, int partsOfWait) {
    double growth = 1.0 / partsOfWait;
    double spent = idle.seconds() - forgiven;
    if (idle.rate() <= growth) {
      return Instant.MAX;
    }
    double toLeast = ((double) LEAST.toSeconds() - spent) / idle.rate();
    double toPart =
        (growth * (double) waited(job, idle.since()).toSeconds() - spent) / (idle.rate() - growth);
    double seconds = Math.ceil(Math.max(toLeast, toPart));
    return seconds > (double) NEVER.toSeconds()
        ? Instant.MAX
        : Comparators.max(idle.since().plusSeconds((long) seconds), state.now().plusSeconds(1));
  }

  /** The part of a job's size that its hold keeps from use, in cards or else in cpu or memory. */
  private double idlePart(Job job) {
    Resources size = requireNonNull(job.reservation()).quota();
    List<Allocation> room = state.ledger().reservationsOf(job);
    if (room.isEmpty()) {
      return Optional.ofNullable(state.overLimit(job, size))
          .flatMap(Reason::shortage)
          .map(limit -> (double) Math.max(0, limit.free()) / (double) limit.asked())
          .orElse(1.0);
    }
    Resource resource =
        BY_WORTH.stream().filter(name -> size.get(name) > 0).findFirst().orElse(Resource.PODS);
    Map<String, Long> held = new HashMap<>();
    room.forEach(member -> held.merge(member.node(), member.cost().get(resource), Long::sum));
    long idle = 0;
    for (Map.Entry<String, Long> entry : held.entrySet()) {
      NodeState node = requireNonNull(state.ledger().node(entry.getKey()));
      idle +=
          Math.min(
              entry.getValue(),
              node.keeping(pod -> !(pod.isReserved() && job.equals(pod.owner()))).free(resource));
    }
    return (double) idle / (double) Math.max(1, size.get(resource));
  }
}
