package dev.berth.gang.internal.defrag;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.job.Task;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A running gang that may be moved, with its pods as they are booked. It moves whole. */
public record Mover(Job job, List<Allocation> pods, Price price) {
  /** Of equal prices the lowest priority moves, and then the youngest. */
  static final Comparator<Mover> CHEAPEST_FIRST =
      Comparator.comparing(Mover::price)
          .thenComparingInt(mover -> mover.job.priority())
          .thenComparing(Mover::job, Job.OLDEST_FIRST.reversed());

  /** Small pods fill the gaps that large ones leave. */
  static final Comparator<Mover> LARGEST_FIRST =
      Comparator.comparingLong((Mover mover) -> -mover.price.gpu() / mover.pods.size())
          .thenComparing(CHEAPEST_FIRST);

  static List<Allocation> podsOf(Collection<Mover> movers) {
    return movers.stream().flatMap(mover -> mover.pods.stream()).toList();
  }

  /** Takes its pods off the ledger, in the caller's transaction. */
  void lift(Ledger ledger) {
    pods.forEach(pod -> ledger.remove(pod.name()));
  }

  /** Once it is lifted: returns the request for all the pods that it ran, extras too. */
  PlacementRequest request(Ledger ledger) {
    List<Task> tasks = pods.stream().map(pod -> job.task(pod.name())).toList();
    return job.relocation()
        .history()
        .withoutReturn(PlacementRequest.of(job, tasks).forExtras(tasks.size()), ledger);
  }

  /** A search has one for each job, and comparing their pods would be slow. */
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Mover that && job.equals(that.job);
  }

  @Override
  public int hashCode() {
    return job.hashCode();
  }

  long gpuOn(NodeState node) {
    long gpu = 0;
    for (Allocation pod : pods) {
      gpu += pod.node().equals(node.name()) ? pod.gpuCost() : 0;
    }
    return gpu;
  }
}
