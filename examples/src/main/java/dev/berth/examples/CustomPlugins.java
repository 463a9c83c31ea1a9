package dev.berth.examples;

import dev.berth.core.Scheduler;
import dev.berth.core.decision.NodeVerdict;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.plugin.ClusterView;
import dev.berth.core.plugin.Filter;
import dev.berth.core.plugin.GpuScore;
import dev.berth.core.plugin.NodeScore;
import dev.berth.core.plugin.NodeView;
import dev.berth.core.plugin.Reads;
import dev.berth.core.plugin.Score;
import dev.berth.core.plugin.SearchMode;

/** Plugins as lambdas, as declared lambdas and as classes, one of which chooses cards. */
public final class CustomPlugins {
  private CustomPlugins() {}

  /** Keeps services off nodes that can vanish at short notice. */
  static Filter noServicesOnSpot() {
    return Filter.of(
        "noServicesOnSpot",
        (pod, node) -> pod.kind() != Pod.Kind.SERVICE || !"spot".equals(node.label("capacity")));
  }

  /** Keeps a pod that names a region in it. */
  static Filter inRegion() {
    return Filter.declared(
        "inRegion",
        Reads.NODE_SPEC,
        pod -> pod.labels().get("region"),
        (region, node) -> region.equals(node.label("region")));
  }

  /** Prefers the nodes that have the pod's data set on their disks. */
  static Score dataNearby() {
    return Score.declared(
        "dataNearby",
        Reads.NODE_SPEC,
        pod -> pod.labels().get("dataset"),
        (dataset, node) -> dataset.equals(node.label("cached")) ? 100 : 0);
  }

  /** The same score as a class. */
  static final class DataNearby implements Score {
    @Override
    public NodeScore prepare(Pod pod, ClusterView cluster) {
      String dataset = pod.labels().get("dataset");
      if (dataset == null) {
        return NodeScore.skip();
      }
      return NodeScore.declared(
          Reads.NODE_SPEC, dataset, node -> dataset.equals(node.label("cached")) ? 100 : 0);
    }
  }

  /** Prefers the cards with the most share left, so that few pods contend for one. */
  static final class QuietCards implements Score, GpuScore {
    @Override
    public NodeScore prepare(Pod pod, ClusterView cluster) {
      return pod.gpuClaims().isEmpty() ? NodeScore.skip() : this;
    }

    @Override
    public Reads reads() {
      return Reads.NODE_STATE;
    }

    @Override
    public double score(NodeView node, GpuClaim claim, GpuSet gpus) {
      double free = 0;
      for (int gpu = gpus.first(); gpu >= 0; gpu = gpus.next(gpu)) {
        free += node.freeGpuShare(gpu);
      }
      return 100 * free / (gpus.size() * Gpu.WHOLE);
    }
  }

  public static void main(String[] args) {
    Scheduler scheduler =
        Scheduler.builder()
            .filter(noServicesOnSpot())
            .filter(inRegion())
            .score(dataNearby(), 2)
            .score(new QuietCards(), 1)
            .searchMode(SearchMode.SELF_CHECK)
            .build();
    scheduler.putNode(node("a").label("capacity", "spot").label("cached", "wiki").build());
    scheduler.putNode(node("b").build());
    scheduler.putNode(node("c").label("cached", "wiki").build());

    System.out.println(scheduler.schedule(server("serve-0")).explain());
    System.out.println(scheduler.schedule(server("serve-1")).explain());
    for (NodeVerdict verdict : scheduler.explain(server("serve-2")).nodes()) {
      Object outcome = verdict.fits() ? verdict.total() : verdict.reasons().get(0).message();
      System.out.println(verdict.node() + ": " + outcome);
    }
  }

  private static Node.Builder node(String name) {
    return Node.builder(name).cpu("32").memory("128Gi").gpus(2, "L4").label("region", "eu");
  }

  private static Pod server(String name) {
    return Pod.builder(name)
        .kind(Pod.Kind.SERVICE)
        .label("region", "eu")
        .label("dataset", "wiki")
        .gpuClaim(GpuClaim.share(250))
        .build();
  }
}
