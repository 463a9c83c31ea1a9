package dev.berth.testkit.internal.oracle;

import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.core.model.PodAffinity;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Spread;
import dev.berth.core.model.Taint;
import dev.berth.core.plugin.ClusterView;
import dev.berth.core.plugin.NodeView;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** The standard filters once more, written for plainness and sharing no code with the search. */
public final class StandardFilters {
  private static final Taint CORDON =
      Taint.of("node.kubernetes.io/unschedulable", "", Taint.Effect.NO_SCHEDULE);
  private final ClusterView cluster;
  private final Pod pod;

  public StandardFilters(ClusterView cluster, Pod pod) {
    this.cluster = cluster;
    this.pod = pod;
  }

  /** Names the rules that the pod would break on these cards of the node. */
  public List<String> brokenOn(Node node, List<GpuSet> gpusByClaim) {
    List<Placement> held = cluster.node(node.name()).orElseThrow().placements();
    NodeUsage usage = new NodeUsage(node, held);
    Map<String, Boolean> holds = new LinkedHashMap<>();
    holds.put("readiness, cordon or taints", tolerates(node));
    holds.put("node affinity", selects(node));
    holds.put(
        "volumes",
        pod.volumeAffinities().stream()
            .allMatch(volume -> volume.terms().stream().anyMatch(term -> term.matches(node))));
    holds.put(
        "resources",
        pod.requests().names().stream()
            .allMatch(r -> r.equals(Resource.GPU) || pod.requests().get(r) <= usage.free(r)));
    holds.put("cards", cardsFit(usage, gpusByClaim));
    holds.put(
        "host ports",
        held.stream()
            .flatMap(other -> other.pod().hostPorts().stream())
            .noneMatch(taken -> pod.hostPorts().stream().anyMatch(taken::conflictsWith)));
    holds.put("pod affinity", isNear(node));
    holds.put(
        "pod anti-affinity",
        cluster.nodes().stream()
            .allMatch(
                other ->
                    other.placements().stream()
                        .allMatch(p -> !keptApart(pod, node, p.pod(), other.node()))));
    holds.put(
        "spread",
        pod.spreads().stream().filter(Spread::required).allMatch(spread -> isEven(spread, node)));
    holds.values().removeIf(Boolean::booleanValue);
    return List.copyOf(holds.keySet());
  }

  private boolean tolerates(Node node) {
    return node.ready()
        && (!node.cordoned() || pod.tolerates(CORDON))
        && node.taints().stream()
            .allMatch(
                taint -> taint.effect() == Taint.Effect.PREFER_NO_SCHEDULE || pod.tolerates(taint));
  }

  private boolean selects(Node node) {
    return node.labels().entrySet().containsAll(pod.nodeSelector().entrySet())
        && (pod.nodeAffinity().isEmpty()
            || pod.nodeAffinity().stream().anyMatch(term -> term.matches(node)));
  }

  private boolean cardsFit(NodeUsage usage, List<GpuSet> gpusByClaim) {
    List<GpuClaim> stated =
        pod.gpuClaims().stream().filter(claim -> claim.deviceRequest().isEmpty()).toList();
    if (gpusByClaim.size() != pod.gpuClaims().size()) {
      return false;
    }
    List<GpuSet> given = gpusByClaim.subList(0, stated.size());
    return given.stream()
            .map(GpuSet::size)
            .toList()
            .equals(stated.stream().map(GpuClaim::count).toList())
        && given.stream()
            .flatMap(cards -> cards.toList().stream())
            .allMatch(
                card ->
                    usage.node().gpus().stream()
                        .anyMatch(
                            gpu ->
                                gpu.index() == card
                                    && usage.takes(
                                        gpu, NodeUsage.claimsOn(card, pod, gpusByClaim))));
  }

  private boolean isNear(Node node) {
    List<PodAffinity> terms =
        pod.podAffinities().stream().filter(term -> term.required() && !term.anti()).toList();
    Predicate<Pod> wanted =
        other -> terms.stream().allMatch(term -> term.selects(pod.namespace(), other));
    List<Node> hosts =
        cluster.nodes().stream()
            .filter(host -> host.placements().stream().map(Placement::pod).anyMatch(wanted))
            .map(NodeView::node)
            .filter(
                host ->
                    terms.stream().anyMatch(term -> host.labels().containsKey(term.topologyKey())))
            .toList();
    boolean goesFirst = hosts.isEmpty() && wanted.test(pod);
    return terms.stream()
        .map(PodAffinity::topologyKey)
        .allMatch(
            key ->
                goesFirst
                    ? node.labels().containsKey(key)
                    : hosts.stream().anyMatch(host -> together(key, node, host)));
  }

  /** Whether a required anti-affinity of either pod forbids these two nodes. */
  public static boolean keptApart(Pod one, Node onesNode, Pod other, Node othersNode) {
    return avoids(one, onesNode, other, othersNode) || avoids(other, othersNode, one, onesNode);
  }

  private static boolean avoids(Pod owner, Node ownersNode, Pod other, Node othersNode) {
    return owner.podAffinities().stream()
        .anyMatch(
            term ->
                term.required()
                    && term.anti()
                    && together(term.topologyKey(), ownersNode, othersNode)
                    && term.selects(owner.namespace(), other));
  }

  private static boolean together(String key, Node one, Node other) {
    String domain = one.labels().get(key);
    return domain != null && domain.equals(other.labels().get(key));
  }

  private boolean isEven(Spread spread, Node node) {
    Map<String, Long> counts = new HashMap<>();
    for (NodeView other : cluster.nodes()) {
      String domain = other.label(spread.topologyKey());
      if (domain != null && isEligible(spread, other.node())) {
        counts.merge(
            domain,
            other.placements().stream()
                .filter(
                    p -> p.state() != Placement.State.TERMINATING && counts(pod, spread, p.pod()))
                .count(),
            Long::sum);
      }
    }
    long least = counts.size() < spread.minDomains() ? 0 : Collections.min(counts.values());
    long self = spread.selector().matches(pod.labels()) ? 1 : 0;
    String domain = node.labels().get(spread.topologyKey());
    return domain != null && counts.getOrDefault(domain, 0L) + self - least <= spread.maxSkew();
  }

  private boolean isEligible(Spread spread, Node node) {
    return pod.spreads().stream()
            .allMatch(other -> !other.required() || node.labels().containsKey(other.topologyKey()))
        && (!spread.honorNodeAffinity() || selects(node))
        && (!spread.honorTaints() || tolerates(node));
  }

  /** Whether one of a pod's spread constraints counts another pod. */
  static boolean counts(Pod pod, Spread spread, Pod other) {
    return other.namespace().equals(pod.namespace())
        && !spread.selector().conditions().isEmpty()
        && spread.selector().matches(other.labels());
  }
}
