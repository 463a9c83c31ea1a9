package dev.berth.kubernetes.internal.api;

import static java.util.Objects.requireNonNullElse;

import dev.berth.kubernetes.internal.wire.Json;
import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import io.fabric8.kubernetes.api.model.coordination.v1.LeaseSpec;
import java.time.Duration;
import java.time.Instant;
import java.time.ZonedDateTime;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;

/**
 * Says whether our own kube-scheduler holds its Lease. It never writes the Lease. It asks rather
 * than watches, so that a silent connection is replaced before the Lease seems to run out.
 */
public final class LeaseWatch implements AutoCloseable {
  private static final Duration PERIOD = Duration.ofMillis(400);
  private static final Duration TIMEOUT = Duration.ofSeconds(4);

  /** Which Lease to follow, and which holders are ours. */
  public record Target(String namespace, String name, Pattern holder) {}

  private final ClientApi api;
  private final Target target;
  private final Thread thread = new Thread(this::run, "berth-lease");
  private volatile @Nullable LeaseSpec lease;
  private volatile String problem = "Berth is starting";

  public LeaseWatch(ClientApi api, Target target) {
    this.api = api;
    this.target = target;
    thread.setDaemon(true);
  }

  public void start() {
    thread.start();
  }

  private void run() {
    try {
      while (true) {
        read();
        Thread.sleep(PERIOD.toMillis());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void read() {
    String path = Api.path("apis/coordination.k8s.io/v1", target.namespace, "leases", target.name);
    Api.Answer answer = api.get(path, TIMEOUT);
    try {
      if (answer.ok() || answer.status() == 404) {
        lease = answer.ok() ? Json.as(Json.tree(answer.body()), Lease.class).getSpec() : null;
        problem = "";
      } else {
        problem = "cannot read the Lease: " + answer.problem();
      }
    } catch (JacksonException e) {
      problem = "cannot read the Lease: " + e.getOriginalMessage();
    }
  }

  /** Why the last reading failed, or empty text. */
  public String problem() {
    return problem;
  }

  /** When the present holder took it from another, or nothing if it is the first. */
  public Optional<Instant> takenOverAt() {
    return Optional.ofNullable(lease)
        .filter(spec -> requireNonNullElse(spec.getLeaseTransitions(), 0) > 0)
        .map(LeaseSpec::getAcquireTime)
        .map(ZonedDateTime::toInstant);
  }

  /** Returns a value that stays equal while we hold the Lease without a break, else nothing. */
  public Optional<String> currentHold(Instant now) {
    return currentHold(lease, target.holder(), now);
  }

  /**
   * Like kube-scheduler, we give up after two thirds of the Lease, well before another may take it.
   * A sidecar shares the holder's clock, so the time of renewal can be read as it stands.
   */
  static Optional<String> currentHold(@Nullable LeaseSpec lease, Pattern ours, Instant now) {
    if (lease == null
        || lease.getHolderIdentity() == null
        || lease.getHolderIdentity().isEmpty()
        || lease.getRenewTime() == null
        || lease.getLeaseDurationSeconds() == null
        || !ours.matcher(lease.getHolderIdentity()).matches()) {
      return Optional.empty();
    }
    Duration safe =
        Duration.ofSeconds(lease.getLeaseDurationSeconds()).multipliedBy(2).dividedBy(3);
    return now.isBefore(lease.getRenewTime().toInstant().plus(safe))
        ? Optional.of(lease.getHolderIdentity() + "#" + lease.getLeaseTransitions())
        : Optional.empty();
  }

  @Override
  public void close() {
    thread.interrupt();
  }
}
