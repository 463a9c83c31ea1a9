package dev.berth.gang.internal.state;

import com.google.common.collect.Collections2;
import com.google.common.collect.Iterables;
import com.google.common.collect.Multiset;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.Relocation;
import dev.berth.gang.internal.placement.ClusterState;
import dev.berth.gang.internal.policy.Usage;
import dev.berth.gang.internal.policy.UsageListener;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Charges an exclusive gang's queue for the cards in its domains that it keeps idle. */
final class ClosedCards {
  private static final class Claim {
    final Map<String, Allocation> pods = new HashMap<>();
    @Nullable Usage charged;
  }

  private final ClusterState cluster;
  private final UsageListener policy;
  private final Map<Job, Claim> claims = new HashMap<>();

  ClosedCards(ClusterState cluster, UsageListener policy) {
    this.cluster = cluster;
    this.policy = policy;
  }

  /** A sign of -1 takes the pod away. */
  void podChanged(Allocation pod, int sign) {
    Job job = Job.owning(pod);
    Claim claim = claims.computeIfAbsent(job, unused -> new Claim());
    var unused = sign > 0 ? claim.pods.put(pod.name(), pod) : claim.pods.remove(pod.name());
    recharge(job, claim);
    if (claim.pods.isEmpty()) {
      claims.remove(job);
    }
  }

  void rechargeAll() {
    claims.forEach(this::recharge);
  }

  private void recharge(Job job, Claim claim) {
    if (claim.charged != null) {
      policy.usageChanged(claim.charged, -1);
    }
    claim.charged = claim.pods.isEmpty() ? null : usageOf(job, claim.pods.values());
    if (claim.charged != null) {
      policy.usageChanged(claim.charged, 1);
    }
  }

  /** The cards in the domains of some of an exclusive gang's pods that those do not use. */
  static Resources idle(ClusterState cluster, Job job, Collection<Allocation> pods) {
    Multiset<String> cards = cluster.exclusive().cardsAround(job, pods);
    Resources all = Resources.none().with(Resource.GPU, (long) cards.size() * Gpu.WHOLE);
    for (String model : job.chargesModels() ? cards.elementSet() : Set.<String>of()) {
      all = all.with(Resource.gpu(model), (long) cards.count(model) * Gpu.WHOLE);
    }
    Resources idle = all;
    for (Resource name : all.names()) {
      idle =
          idle.with(
              name,
              Math.max(
                  0,
                  all.get(name) - pods.stream().mapToLong(pod -> Job.costOf(pod).get(name)).sum()));
    }
    return idle;
  }

  /**
   * Returns the cost of some pods, changed by what they make or leave of their gang's idle cards.
   */
  static Resources addedTo(Resources cost, ClusterState cluster, Job job, List<Allocation> pods) {
    Set<String> names = pods.stream().map(Allocation::name).collect(Collectors.toSet());
    List<Allocation> others =
        job.liveAllocations().stream().filter(pod -> !names.contains(pod.name())).toList();
    List<Allocation> all = Stream.concat(others.stream(), pods.stream()).toList();
    Resources sum = cost.plus(idle(cluster, job, all)).minus(idle(cluster, job, others));
    // A model that only the gang's other pods have is none of these pods' concern.
    for (Resource name : sum.names()) {
      sum = sum.get(name) == 0 && !cost.has(name) ? sum.without(name) : sum;
    }
    return sum;
  }

  private Usage usageOf(Job job, Collection<Allocation> pods) {
    Placement.State state =
        Iterables.any(pods, Allocation::isLive)
            ? Placement.State.RUNNING
            : Iterables.any(pods, Allocation::isReserved)
                ? Placement.State.RESERVED
                : Placement.State.TERMINATING;
    // A moving gang never runs in both places, so it pays for the larger.
    Set<String> moving =
        pods.stream().map(Relocation::podOf).filter(Objects::nonNull).collect(Collectors.toSet());
    Resources before =
        idle(cluster, job, Collections2.filter(pods, pod -> Relocation.podOf(pod) == null));
    Resources after =
        moving.isEmpty()
            ? before
            : idle(cluster, job, Collections2.filter(pods, pod -> !moving.contains(pod.name())));
    // It is no pod that could be evicted by itself.
    return new Usage(job.spec(), before.plus(after.minus(before)), state, /* permanent= */ true);
  }
}
