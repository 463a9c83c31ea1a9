package dev.berth.kubernetes.internal.api;

import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import io.fabric8.kubernetes.api.model.coordination.v1.LeaseSpec;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Says whether our own kube-scheduler holds its Lease. It never writes the Lease. */
public final class LeaseWatch implements AutoCloseable {
  /** Which Lease to follow, and which holders are ours. */
  public record Target(String namespace, String name, Pattern holder) {}

  private final Target target;
  private final SharedIndexInformer<Lease> informer;

  public LeaseWatch(KubernetesClient client, Target target) {
    this.target = target;
    informer =
        client
            .leases()
            .inNamespace(target.namespace())
            .withName(target.name())
            .withLimit(1L)
            .runnableInformer(0);
    Informers.startAll(List.of(informer));
  }

  public boolean running() {
    return informer.isRunning();
  }

  /** Returns a value that stays equal while we hold the Lease without a break, else nothing. */
  public Optional<String> currentHold(Instant now) {
    return informer.getStore().list().stream()
        .findFirst()
        .flatMap(lease -> currentHold(lease.getSpec(), target.holder(), now));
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
    informer.close();
  }
}
