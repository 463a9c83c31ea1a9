package dev.berth.kubernetes.internal.session;

import static com.google.common.base.Preconditions.checkState;
import static java.util.Objects.requireNonNullElse;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.berth.kubernetes.internal.api.LeaseWatch;
import dev.berth.kubernetes.internal.report.Log;
import dev.berth.kubernetes.internal.report.Metrics;
import dev.berth.kubernetes.internal.sync.Settings;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Starts a leader session whenever we should lead, and ends it when we should not. */
public final class Supervisor implements AutoCloseable {
  private static final Duration TICK = Duration.ofMillis(100);
  private static final int TICKS_PER_RELOAD = 10;
  private static final int TICKS_PER_REFRESH = 50;
  private static final Duration RETRY = Duration.ofSeconds(2);

  /** Lets the earlier leader's last bindings land before we list. */
  private static final Duration HANDOVER_WAIT = Duration.ofSeconds(1);

  private final KubernetesClient client;
  private final Settings settings;
  private final LeaseWatch.@Nullable Target leaseTarget;
  private final PolicyFile policy;
  private final Metrics metrics;
  private final Thread thread = LeaderSession.threads("berth-supervisor").newThread(this::run);
  private volatile @Nullable LeaseWatch lease;
  private volatile @Nullable LeaderSession session;
  private volatile String notReady = "Berth is starting";
  private volatile boolean closed;
  private boolean stoodBy;
  private long ticks;

  public Supervisor(
      KubernetesClient client,
      Settings settings,
      LeaseWatch.@Nullable Target leaseTarget,
      PolicyFile policy,
      Metrics metrics) {
    this.client = client;
    this.settings = settings;
    this.leaseTarget = leaseTarget;
    this.policy = policy;
    this.metrics = metrics;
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
    return notReady;
  }

  public boolean isAlive() {
    return !closed && thread.getState() != Thread.State.TERMINATED;
  }

  private void run() {
    try {
      while (!closed) {
        Thread.sleep(tickOrFail().toMillis());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      endSession();
      Optional.ofNullable(lease).ifPresent(LeaseWatch::close);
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
    }
  }

  private void tick() throws InterruptedException {
    LeaderSession current = session;
    if (current != null && !current.isHealthy()) {
      Log.info("no longer in charge");
      endSession();
    }
    if (ticks++ % TICKS_PER_RELOAD == 0) {
      policy.reload(
          next ->
              Optional.ofNullable(session)
                  .ifPresent(now -> now.loop.clusterEvents().policyChanged(next)));
    }
    current = session;
    if (current == null) {
      startIfLeading();
    } else if (ticks % TICKS_PER_REFRESH == 0) {
      current.watches.findPodGroups();
      policy.refresh(current.loop.clusterEvents()::refreshCells);
    }
    notReady = "";
  }

  private void startIfLeading() throws InterruptedException {
    LeaseWatch following = lease;
    if (leaseTarget != null && (following == null || !following.running())) {
      lease = new LeaseWatch(client, leaseTarget);
    }
    Optional<String> ours = leaseHold();
    if (ours.isEmpty()) {
      if (!stoodBy) {
        Log.info("standing by: our kube-scheduler does not hold the Lease");
      }
      stoodBy = true;
      return;
    }
    if (stoodBy) {
      Thread.sleep(HANDOVER_WAIT.toMillis());
      stoodBy = false;
    }
    LeaderSession next =
        new LeaderSession(client, settings, metrics, () -> ours.equals(leaseHold()));
    try {
      next.start(policy.current());
      session = next;
    } finally {
      if (session == null) {
        next.close();
      }
    }
    Log.info("caught up, and in charge");
  }

  private Optional<String> leaseHold() {
    if (leaseTarget == null) {
      return Optional.of("always");
    }
    LeaseWatch following = lease;
    return following == null ? Optional.empty() : following.currentHold(settings.clock().instant());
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
