package dev.berth.scoring;

import dev.berth.core.model.Gpu;
import dev.berth.core.model.Pod;
import dev.berth.core.plugin.ClusterView;
import dev.berth.core.plugin.NodeScore;
import dev.berth.core.plugin.Score;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Fragmentation Gradient Descent, of Weng et al., "Beware of Fragmentation", USENIX ATC 2023. It
 * depends on its rounding to whole points, which sends near ties to the first node.
 */
final class Fgd implements Score {
  /** A rating takes time by the group, so a varied workload is judged by fewer of its pods. */
  private static final int MAX_LEARNED_GROUPS = 512;

  /** Enough for the few kinds of empty node, which are most of the equal ones. */
  private static final int KEPT_NODES = 4;

  private final @Nullable RecentPods recent;
  private TypicalPods typical;

  private Fgd(@Nullable RecentPods recent, List<PodDemand> workload) {
    this.recent = recent;
    this.typical = new TypicalPods(workload);
  }

  static Fgd of(Collection<Pod> workload) {
    return new Fgd(null, workload.stream().flatMap(pod -> PodDemand.of(pod).stream()).toList());
  }

  static Fgd learning() {
    return new Fgd(new RecentPods(), List.of());
  }

  @Override
  public String name() {
    return "fgd";
  }

  @Override
  public boolean onSubmit(Pod pod, ClusterView cluster) {
    if (recent == null || !recent.add(pod)) {
      return false;
    }
    List<PodDemand> latest = recent.startPeriod(cluster.nodes().size());
    do {
      typical = new TypicalPods(latest);
      latest = latest.subList(latest.size() / 2, latest.size());
    } while (typical.groups() > MAX_LEARNED_GROUPS);
    return true;
  }

  @Override
  public boolean ratesFill() {
    return true;
  }

  @Override
  public NodeScore prepare(Pod pod, ClusterView cluster) {
    TypicalPods pods = typical;
    // Nothing is kept between decisions, so that threads can share a fixed workload.
    return new ChangeScore(
        pod, new NodeValueCache(node -> (double) pods.fragments(node), KEPT_NODES)) {
      @Override
      double points(double fall, FreeCapacity before) {
        double cards = fall / (double) Math.max(1, pods.pods()) / Gpu.WHOLE;
        return Math.floor(100 / (1 + StrictMath.exp(-cards)));
      }
    };
  }
}
