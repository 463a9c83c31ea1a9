package dev.berth.kubernetes.internal.serve;

import static com.google.common.base.Preconditions.checkState;
import static java.util.Objects.requireNonNullElse;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.berth.kubernetes.internal.api.LeaseWatch;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Begins a term whenever we should be in charge, and ends it when we should not. */
public final class Supervisor implements AutoCloseable {
  private static final Duration TICK = Duration.ofMillis(100);
  private static final int TICKS_PER_RELOAD = 10;
  private static final int TICKS_PER_REFRESH = 50;
  private static final Duration RETRY = Duration.ofSeconds(2);

  /** After a handover, the last bindings of the earlier leader land before we list. */
  private static final Duration SETTLE = Duration.ofSeconds(1);

  private final KubernetesClient client;
  private final Settings settings;
  private final LeaseWatch.@Nullable Target leaseTarget;
  private final PolicyFile policy;
  private final Metrics metrics;
  private final Thread thread = Tenure.threads("berth-supervisor").newThread(this::run);
  private volatile @Nullable LeaseWatch lease;
  private volatile @Nullable Tenure tenure;
  private volatile String trouble = "Berth is starting";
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

  /** Returns the routes, which follow whichever term is current. */
  public Routes routes() {
    return new Routes(this::term, () -> trouble, () -> !died(), settings, metrics);
  }

  private boolean died() {
    return closed || thread.getState() == Thread.State.TERMINATED;
  }

  private @Nullable Term term() {
    Tenure current = tenure;
    return current != null && current.term.books.inCharge() ? current.term : null;
  }

  private void run() {
    try {
      while (!closed) {
        Thread.sleep(tickOrFail().toMillis());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      resign();
      Optional.ofNullable(lease).ifPresent(LeaseWatch::close);
      trouble = "Berth has stopped";
    }
  }

  private Duration tickOrFail() throws InterruptedException {
    try {
      tick();
      return TICK;
    } catch (RuntimeException e) {
      String problem = requireNonNullElse(e.getMessage(), e.toString());
      if (!problem.equals(trouble) && !closed) {
        Log.warn(problem + "; trying again");
      }
      trouble = problem;
      ticks = 0;
      return RETRY;
    }
  }

  private void tick() throws InterruptedException {
    Tenure current = tenure;
    if (current != null && !current.sound()) {
      Log.info("no longer in charge");
      resign();
    }
    if (ticks++ % TICKS_PER_RELOAD == 0) {
      policy.reload(next -> Optional.ofNullable(tenure).ifPresent(now -> now.term.apply(next)));
    }
    current = tenure;
    if (current == null) {
      takeChargeIfDue();
    } else if (ticks % TICKS_PER_REFRESH == 0) {
      current.watches.findPodGroups();
      policy.refresh(current.term::refreshCells);
    }
    trouble = "";
  }

  private void takeChargeIfDue() throws InterruptedException {
    LeaseWatch following = lease;
    if (leaseTarget != null && (following == null || !following.running())) {
      lease = new LeaseWatch(client, leaseTarget);
    }
    Optional<String> ours = leaseTenure();
    if (ours.isEmpty()) {
      if (!stoodBy) {
        Log.info("standing by: our kube-scheduler does not hold the Lease");
      }
      stoodBy = true;
      return;
    }
    if (stoodBy) {
      Thread.sleep(SETTLE.toMillis());
      stoodBy = false;
    }
    Tenure next = new Tenure(client, settings, metrics, () -> ours.equals(leaseTenure()));
    try {
      next.start(policy.current());
      tenure = next;
    } finally {
      if (tenure == null) {
        next.close();
      }
    }
    Log.info("caught up, and in charge");
  }

  private Optional<String> leaseTenure() {
    if (leaseTarget == null) {
      return Optional.of("always");
    }
    LeaseWatch following = lease;
    return following == null ? Optional.empty() : following.tenure(settings.clock().instant());
  }

  private void resign() {
    Tenure current = tenure;
    tenure = null;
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
