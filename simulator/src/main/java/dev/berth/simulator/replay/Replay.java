package dev.berth.simulator.replay;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.base.Preconditions.checkState;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import com.google.common.primitives.Longs;
import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.core.plugin.NodeView;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Attempt;
import dev.berth.gang.model.EvictionReason;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.GangStatus;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.ObjDoubleConsumer;
import java.util.stream.Stream;

/** The host of one dispatcher: it keeps the clock, and carries out every action at once. */
final class Replay {
  private static final int MAX_EVICTIONS_AT_ONCE = 1000;

  /** A long job without checkpoints might otherwise never outrun the failures. */
  private static final int MAX_FRUITLESS_RUNS = 100;

  private static final long LEAST_MILLIS_BETWEEN_REASONS = 60_000;

  /** When to ask again why a job waits. */
  private record Review(long at, JobRun job, long waitingSince) {}

  private final ReplayInput input;
  private final String policy;
  private final Dispatcher dispatcher;
  private final boolean tenants;
  private final Map<String, String> renamedQueues;
  private final UsageMeter meter;
  private final ReasonTally reasons = new ReasonTally();
  private final LocalityTally locality;
  private final CheckpointReporter checkpoints;
  private final NodeFailures failures;
  private final RejectionCheck rejections;
  private final HeldRoom heldRoom;
  private final Map<String, Node> nodes;
  private final Set<JobRun> recovering = new HashSet<>();
  private final List<JobRun> arrived = new ArrayList<>();
  private final Map<String, JobRun> live = new HashMap<>();
  private final TreeSet<JobRun> running =
      new TreeSet<>(Comparator.comparingLong(Replay::due).thenComparingInt(JobRun::index));
  private final PriorityQueue<Review> reviews =
      new PriorityQueue<>(
          Comparator.comparingLong(Review::at).thenComparingInt(review -> review.job().index()));
  private long now;

  Replay(ReplayInput input, SimulatedPolicy policy) {
    SimulatedPolicy.Ready ready = policy.setUp(input);
    this.input = input;
    this.policy = policy.name();
    this.dispatcher = ready.dispatcher();
    this.tenants = ready.tenants();
    this.renamedQueues = ready.renamedQueues();
    this.meter = new UsageMeter(input);
    this.locality = new LocalityTally(input);
    this.checkpoints = new CheckpointReporter(dispatcher);
    this.failures = new NodeFailures(input);
    this.rejections = new RejectionCheck(input, failures);
    this.heldRoom = new HeldRoom(input);
    this.nodes = Maps.uniqueIndex(input.nodes(), Node::name);
    this.now = input.start();
  }

  Recording run(ObjDoubleConsumer<String> progress) {
    int jobs = input.jobs().size();
    List<NodeView> map = null;
    long busyUntil = now;
    while (isBusy() || mayRecover()) {
      progress.accept(policy, (2.0 * arrived.size() - live.size()) / (2.0 * jobs));
      boolean spared = !isBusy();
      long next = nextEvent();
      if (map == null && next > input.mapAt()) {
        map = dispatcher.snapshot().nodes();
      }
      reviewReasons(next);
      busyUntil = live.isEmpty() ? busyUntil : next;
      meter.advance(next);
      now = next;
      while (!running.isEmpty() && due(running.first()) <= now) {
        finish(running.first());
      }
      while (nextArrival() <= now) {
        arrive();
      }
      checkpoints.reportDue(now);
      failures.repair(now).forEach(node -> dispatcher.setNodeReady(node, true));
      failures.fail(now, spared).forEach(this::nodeFailed);
      settle();
      boolean anyWaits = live.size() > running.size();
      meter.held(anyWaits ? heldRoom.count(dispatcher.snapshot().nodes()) : 0);
    }
    progress.accept(policy, 1);
    meter.endAt(busyUntil);
    return new Recording(
        policy,
        arrived.stream().map(job -> job.result(now)).toList(),
        meter,
        reasons,
        locality,
        map == null ? dispatcher.snapshot().nodes() : map);
  }

  private static long due(JobRun job) {
    return job.progress().due();
  }

  private boolean isBusy() {
    return arrived.size() < input.jobs().size() || !running.isEmpty();
  }

  /** Whether a job may yet start, once a node is back or the pause after a failure is over. */
  private boolean mayRecover() {
    return (!live.isEmpty() && failures.anyDown())
        || (!recovering.isEmpty() && dispatcher.nextDeadline().isPresent());
  }

  private long nextArrival() {
    return arrived.size() < input.jobs().size()
        ? input.jobs().get(arrived.size()).arrival().toMillis()
        : Long.MAX_VALUE;
  }

  private long nextEvent() {
    long deadline =
        dispatcher
            .nextDeadline()
            .map(time -> Math.max(now + 1, time.toEpochMilli()))
            .orElse(Long.MAX_VALUE);
    long departure = running.isEmpty() ? Long.MAX_VALUE : due(running.first());
    return Longs.min(nextArrival(), departure, deadline, failures.nextEvent());
  }

  private void arrive() {
    JobRun job = new JobRun(arrived.size(), input, tenants, reasons);
    arrived.add(job);
    live.put(job.name(), job);
    meter.demand(job, 1);
    meter.waiting(job, 1);
    reviewLater(job, now);
    Gang gang = job.gang();
    String queue = renamedQueues.get(gang.queue());
    dispatcher.create(queue == null ? gang : gang.toBuilder().queue(queue).build());
  }

  private void finish(JobRun job) {
    running.remove(job);
    if (job.attempts().size() > 1) {
      locality.record(nodesOf(job.attempts().stream()));
    }
    for (Attempt attempt : job.attempts()) {
      meter.hold(job, attempt.placement(), -1);
      dispatcher.succeeded(attempt.id());
    }
    job.finish(now);
    checkpoints.follow(job, now);
    forget(job);
  }

  private void forget(JobRun job) {
    live.remove(job.name());
    recovering.remove(job);
    meter.demand(job, -1);
    dispatcher.withdraw(job.name());
  }

  private void settle() {
    Map<JobRun, Integer> evictions = new HashMap<>();
    List<Action> actions;
    do {
      actions = dispatcher.dispatch(Instant.ofEpochMilli(now));
      Set<JobRun> evicted = new LinkedHashSet<>();
      for (Action action : actions) {
        if (action instanceof Action.Start start) {
          start(job(start.gang()), start.attempts());
        } else if (action instanceof Action.Evict evict) {
          evict(job(evict.gang()), evict.attempts(), evict.reason() == EvictionReason.MOVE);
          evicted.add(job(evict.gang()));
        } else if (action instanceof Action.Wait wait) {
          waits(job(wait.gang()), wait.status());
        } else if (action instanceof Action.Reject reject) {
          reject(job(reject.gang()), reject.reason());
        }
      }
      for (JobRun job : evicted) {
        checkState(
            evictions.merge(job, 1, Integer::sum) <= MAX_EVICTIONS_AT_ONCE,
            "policy \"%s\" evicts job \"%s\" again and again at one moment; check its eviction rule",
            policy,
            job.name());
      }
    } while (!actions.isEmpty());
  }

  private JobRun job(String name) {
    return requireNonNull(live.get(name), name);
  }

  private void start(JobRun job, List<Attempt> attempts) {
    changePods(job, () -> job.start(attempts, now));
    recovering.remove(job);
    for (Attempt attempt : attempts) {
      meter.hold(job, attempt.placement(), 1);
      dispatcher.started(attempt.id());
    }
  }

  private void evict(JobRun job, List<Attempt> attempts, boolean isMove) {
    changePods(job, () -> job.evict(attempts, now, isMove));
    for (Attempt attempt : attempts) {
      meter.hold(job, attempt.placement(), -1);
      dispatcher.gone(attempt.id());
    }
  }

  private void nodeFailed(String node) {
    List<JobRun> hit =
        dispatcher.snapshot().node(node).orElseThrow().placements().stream()
            .filter(placement -> placement.state() != Placement.State.RESERVED)
            .map(placement -> job(placement.gang().orElseThrow()))
            .distinct()
            .toList();
    dispatcher.setNodeReady(node, false);
    for (JobRun job : hit) {
      lose(job, job.attempts().stream().filter(each -> each.node().equals(node)).toList());
      if (job.fruitlessRuns() >= MAX_FRUITLESS_RUNS) {
        lose(job, List.copyOf(job.attempts()));
        String message =
            "lost its work to %d node failures in a row; give it a checkpoint"
                .formatted(MAX_FRUITLESS_RUNS);
        drop(job, JobResult.State.FAILED, Reason.of(ReasonCode.REQUEUE_LIMIT, "", message));
      } else if (!job.isRunning()) {
        recovering.add(job);
      }
    }
  }

  private void lose(JobRun job, List<Attempt> attempts) {
    changePods(job, () -> job.lose(attempts, now));
    for (Attempt attempt : attempts) {
      meter.hold(job, attempt.placement(), -1);
      dispatcher.lost(attempt.id());
    }
  }

  private void changePods(JobRun job, Runnable change) {
    // Its place among the running jobs depends on its speed.
    boolean ran = running.remove(job);
    change.run();
    job.adjustSpeed(input.overheads().stretch(nodesOf(job.workers())), now);
    checkpoints.follow(job, now);
    if (job.isRunning()) {
      running.add(job);
    }
    if (ran != job.isRunning()) {
      meter.waiting(job, ran ? 1 : -1);
      if (ran) {
        reviewLater(job, now);
      }
    }
  }

  private List<Node> nodesOf(Stream<Attempt> attempts) {
    return attempts.map(Attempt::node).distinct().map(n -> requireNonNull(nodes.get(n))).toList();
  }

  private void waits(JobRun job, GangStatus status) {
    if (job.isRunning() || status.reasons().isEmpty()) {
      return;
    }
    Reason cause = status.reasons().get(0);
    checkArgument(
        cause.code() != ReasonCode.PLUGIN_FAILED, "policy \"%s\": %s", policy, cause.message());
    if (job.attempts().isEmpty() && rejections.canNeverRun(job.gang(), cause)) {
      reject(job, cause);
    } else {
      job.waitsFor(cause, now);
    }
  }

  /** Asks for reasons each time a wait has doubled; asking at every event would be too slow. */
  private void reviewLater(JobRun job, long after) {
    long delay = Math.max(LEAST_MILLIS_BETWEEN_REASONS, after - job.waitingSince());
    reviews.add(new Review(after + delay, job, job.waitingSince()));
  }

  /** Renews the reasons that would grow too old before the next event. */
  private void reviewReasons(long next) {
    while (!reviews.isEmpty() && reviews.element().at() < next) {
      Review review = reviews.remove();
      JobRun job = review.job();
      if (job.isWaiting() && job.waitingSince() == review.waitingSince()) {
        dispatcher.status(job.name()).stream()
            .flatMap(status -> status.reasons().stream().limit(1))
            .forEach(cause -> job.waitsFor(cause, now));
        reviewLater(job, next);
      }
    }
  }

  private void reject(JobRun job, Reason reason) {
    if (job.attempts().isEmpty()) {
      drop(job, JobResult.State.REJECTED, reason);
    }
  }

  private void drop(JobRun job, JobResult.State state, Reason reason) {
    meter.waiting(job, -1);
    job.drop(state, reason, now);
    forget(job);
  }
}
