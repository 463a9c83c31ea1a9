package dev.berth.kubernetes.internal.session;

import static com.google.common.base.Preconditions.checkState;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Comparators;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.berth.kubernetes.internal.api.ClientApi;
import dev.berth.kubernetes.internal.api.Events;
import dev.berth.kubernetes.internal.api.LeaseWatch;
import dev.berth.kubernetes.internal.api.StateMap;
import dev.berth.kubernetes.internal.effects.DirectBinder;
import dev.berth.kubernetes.internal.report.Log;
import dev.berth.kubernetes.internal.report.Metrics;
import dev.berth.kubernetes.internal.sync.Settings;
import io.fabric8.kubernetes.api.model.ObjectReference;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Starts a leader session whenever we should lead, and ends it when we should not. */
public final class Supervisor implements AutoCloseable {
  private static final Duration TICK = Duration.ofMillis(100);
  private static final int TICKS_PER_RELOAD = 10;
  private static final int TICKS_PER_REFRESH = 50;
  private static final Duration RETRY = Duration.ofSeconds(2);

  /** Lets the earlier leader's last bindings land before we list. */
  private static final Duration HANDOVER_WAIT = DirectBinder.LONGEST_TURN.plusSeconds(1);

  private final ClientApi api;
  private final Settings settings;
  private final @Nullable LeaseWatch lease;
  private final PolicyFile policy;
  private final UsageStore usage;
  private final ObjectReference eventsAbout;
  private final Metrics metrics;
  private final Thread thread = LeaderSession.threads("berth-supervisor").newThread(this::run);

  private volatile @Nullable LeaderSession session;
  private volatile String notReady = "Berth is starting";
  private volatile boolean closed;
  private boolean stoodBy;
  private long ticks;

  public Supervisor(
      ClientApi api,
      Settings settings,
      LeaseWatch.@Nullable Target leaseTarget,
      @Nullable StateMap stateMap,
      PolicyFile policy,
      Metrics metrics) {
    this.api = api;
    this.settings = settings;
    this.policy = policy;
    this.metrics = metrics;
    lease = leaseTarget == null ? null : new LeaseWatch(api, leaseTarget);
    usage = new UsageStore(stateMap);
    eventsAbout =
        stateMap != null
            ? stateMap.reference()
            : new ObjectReference(
                null,
                null,
                "Scheduler",
                "berth",
                leaseTarget == null ? "default" : leaseTarget.namespace(),
                null,
                null);
  }

  public synchronized void start() {
    checkState(
        thread.getState() == Thread.State.NEW && !closed, "an extender starts once; build another");
    thread.start();
  }

  /** The current session's loop, or null unless we lead and have caught up. */
  public @Nullable SchedulingLoop loop() {
    LeaderSession current = session;
    return current != null && current.loop.state().isLeader() ? current.loop : null;
  }

  /** Why it is not ready, or empty text. */
  public String problem() {
    LeaderSession current = session;
    return Stream.of(
            notReady,
            lease == null ? "" : lease.problem(),
            current == null ? "" : current.watches.problem())
        .filter(problem -> !problem.isEmpty())
        .findFirst()
        .orElse("");
  }

  public boolean isAlive() {
    return !closed && thread.getState() != Thread.State.TERMINATED;
  }

  private void run() {
    Optional.ofNullable(lease).ifPresent(LeaseWatch::start);
    try {
      while (!closed) {
        Thread.sleep(tickOrFail().toMillis());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      endSession();
      Optional.ofNullable(lease).ifPresent(LeaseWatch::close);
      api.close();
      notReady = "Berth has stopped";
    }
  }

  private Duration tickOrFail() throws InterruptedException {
    try {
      tick();
      return TICK;
    } catch (RuntimeException e) {
      String problem = requireNonNullElse(e.getMessage(), e.toString());
      if (!problem.equals(notReady) && !closed) {
        Log.warn(problem + "; trying again");
      }
      notReady = problem;
      ticks = 0;
      return RETRY;
    } finally {
      reportRefusal();
    }
  }

  private void reportRefusal() {
    String refusal = leaseHold().isEmpty() || settings.stateless() ? "" : policy.takeRefusal();
    if (!refusal.isEmpty()) {
      Events.create(
          api,
          eventsAbout,
          "Warning",
          "PolicyRefused",
          "the policy is not in force: " + refusal,
          settings.clock().instant());
    }
  }

  private void tick() throws InterruptedException {
    LeaderSession current = session;
    if (current != null && !current.isHealthy()) {
      Log.info("no longer in charge");
      endSession();
    }
    current = session;
    if (ticks++ % TICKS_PER_RELOAD == 0) {
      policy.reload(current == null ? null : current.loop.clusterEvents()::policyChanged);
    }
    if (current == null) {
      startIfLeading();
    } else if (ticks % TICKS_PER_REFRESH == 0) {
      policy.refresh(current.loop.clusterEvents()::refreshCells);
      usage.save(current.loop.state());
    }
    notReady = "";
  }

  private void startIfLeading() throws InterruptedException {
    Optional<String> ours = leaseHold();
    if (ours.isEmpty()) {
      if (!stoodBy && requireNonNull(lease).problem().isEmpty()) {
        stoodBy = true;
        Log.info("standing by: our kube-scheduler does not hold the Lease");
      }
      return;
    }
    stoodBy = false;
    notReady = notReady.isEmpty() ? "Berth is catching up" : notReady;
    Optional<Instant> takenOver = lease == null ? Optional.empty() : lease.takenOverAt();
    if (takenOver.isPresent()) {
      Duration left =
          Duration.between(settings.clock().instant(), takenOver.get().plus(HANDOVER_WAIT));
      TimeUnit.MILLISECONDS.sleep(Comparators.min(left, HANDOVER_WAIT).toMillis());
    }
    LeaderSession next = new LeaderSession(api, settings, metrics, () -> ours.equals(leaseHold()));
    try {
      next.start(policy, usage);
      session = next;
    } finally {
      if (session == null) {
        next.close();
      }
    }
    Log.info("caught up, and in charge");
  }

  private Optional<String> leaseHold() {
    return lease == null ? Optional.of("always") : lease.currentHold(settings.clock().instant());
  }

  private void endSession() {
    LeaderSession current = session;
    session = null;
    if (current != null) {
      current.close();
    }
  }

  @Override
  public void close() {
    closed = true;
    thread.interrupt();
    Uninterruptibles.joinUninterruptibly(thread, Duration.ofSeconds(10));
  }
}
