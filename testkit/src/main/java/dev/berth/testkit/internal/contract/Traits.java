package dev.berth.testkit.internal.contract;

import dev.berth.core.model.Device;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Takes pods and nodes apart into what is not a default, to describe, vary and simplify them. */
public final class Traits {
  private static final String REQUEST = "request";
  private static final String SIZE = "size";
  private static final String CARDS = "cards";

  /** One thing that a builder was told. Traits of one aspect vary together. */
  private record Trait<B>(String aspect, String text, Consumer<B> apply) {}

  private Traits() {}

  public static String describe(Pod pod) {
    return describe(pod.name(), of(pod))
        + pod.gang().map(gang -> " in " + Gangs.describe(gang)).orElse("");
  }

  public static String describe(Node node) {
    return describe(node.name(), of(node));
  }

  private static <B> String describe(String name, List<Trait<B>> traits) {
    return traits.isEmpty()
        ? name
        : traits.stream().map(Trait::text).collect(Collectors.joining(", ", name + " (", ")"));
  }

  static List<Pod> simpler(Pod pod) {
    List<Trait<Pod.Builder>> traits = of(pod);
    List<Pod> simpler = new ArrayList<>();
    pod.gang().ifPresent(gang -> simpler.add(pod.toBuilder().build()));
    traits.forEach(gone -> simpler.add(like(pod, without(traits, gone))));
    if (pod.deviceClaims().isEmpty()
        && !pod.gpuClaims().isEmpty()
        && !pod.gpuClaims().equals(List.of(GpuClaim.whole(1)))) {
      simpler.add(Gangs.joined(pod.toBuilder().gpus(1).build(), pod.gang()));
    }
    return simpler;
  }

  /** Cpu and memory stay, since a node without them would find faults of another kind. */
  static List<Node> simpler(Node node) {
    List<Trait<Node.Builder>> traits = of(node);
    List<Node> simpler = new ArrayList<>();
    traits.stream()
        .filter(trait -> !trait.aspect().equals(SIZE))
        .filter(trait -> !trait.aspect().equals(CARDS) || !listsCards(node))
        .forEach(
            gone -> simpler.add(apply(without(traits, gone), Node.builder(node.name())).build()));
    if (node.gpus().size() > 1 && !listsCards(node)) {
      Node.Builder fewer = node.toBuilder().gpus(0, "");
      node.gpus().subList(0, node.gpus().size() - 1).forEach(fewer::gpu);
      simpler.add(fewer.build());
    }
    return simpler;
  }

  /** Such devices must go before their cards can. */
  private static boolean listsCards(Node node) {
    return node.devices().stream().anyMatch(device -> device.gpu().isPresent());
  }

  /**
   * Returns the pods that differ from this one in a single aspect, which they take from one of the
   * donors, each with the name of that aspect. Requests, card claims and the gang stay.
   */
  static Map<Pod, String> variants(Pod pod, List<Pod> donors) {
    List<Trait<Pod.Builder>> own = of(pod);
    Map<Pod, String> variants = new LinkedHashMap<>();
    for (Pod donor : donors) {
      List<Trait<Pod.Builder>> given = of(donor);
      for (Trait<Pod.Builder> trait : Stream.concat(own.stream(), given.stream()).toList()) {
        String aspect = trait.aspect();
        if (!aspect.equals(REQUEST)) {
          List<Trait<Pod.Builder>> mixed =
              Stream.concat(
                      own.stream().filter(each -> !each.aspect().equals(aspect)),
                      given.stream().filter(each -> each.aspect().equals(aspect)))
                  .toList();
          variants.putIfAbsent(like(pod, mixed), aspect);
        }
      }
    }
    variants.remove(pod);
    return variants;
  }

  private static List<Trait<Pod.Builder>> of(Pod pod) {
    List<Trait<Pod.Builder>> traits = new ArrayList<>();
    Resources requests = pod.requests().without(Resource.GPU).without(Resource.PODS);
    for (Resource name : requests.names()) {
      long amount = requests.get(name);
      traits.add(new Trait<>(REQUEST, amount(name, amount), to -> to.request(name, amount)));
    }
    pod.gpuClaims().stream()
        .filter(claim -> claim.deviceRequest().isEmpty())
        .forEach(claim -> traits.add(new Trait<>(REQUEST, text(claim), to -> to.gpuClaim(claim))));
    pod.deviceClaims()
        .forEach(
            claim ->
                traits.add(new Trait<>(REQUEST, "devices " + claim, to -> to.deviceClaim(claim))));
    Pod plain = Pod.builder(pod.name()).requests(requests).build();
    for (Resource name : List.of(Resource.CPU, Resource.MEMORY)) {
      long amount = pod.assumedRequest(name);
      if (amount != plain.assumedRequest(name)) {
        traits.add(
            new Trait<>(
                "assumed request",
                "assumed " + amount(name, amount),
                to -> to.assumedRequest(name, amount)));
      }
    }
    pod.labels()
        .forEach(
            (key, value) ->
                traits.add(
                    new Trait<>("label " + key, key + "=" + value, to -> to.label(key, value))));
    unless(traits, "namespace", pod.namespace(), plain.namespace(), Pod.Builder::namespace);
    unless(
        traits, "namespace labels", pod.namespaceLabels(), Map.of(), Pod.Builder::namespaceLabels);
    unless(traits, "kind", pod.kind(), plain.kind(), Pod.Builder::kind);
    unless(traits, "priority", pod.ownPriority(), plain.ownPriority(), Pod.Builder::priority);
    each(
        traits,
        "node selector",
        pod.nodeSelector().entrySet(),
        (to, label) -> to.nodeSelector(label.getKey(), label.getValue()));
    each(traits, "node affinity", pod.nodeAffinity(), Pod.Builder::nodeAffinity);
    each(
        traits,
        "node preference",
        pod.nodePreferences(),
        (to, term) -> to.preferNodes(term.selector(), term.weight()));
    each(traits, "volume affinity", pod.volumeAffinities(), Pod.Builder::volumeAffinity);
    each(traits, "toleration", pod.tolerations(), Pod.Builder::toleration);
    each(traits, "host port", pod.hostPorts(), Pod.Builder::hostPort);
    each(traits, "pod affinity", pod.podAffinities(), Pod.Builder::podAffinity);
    each(traits, "spread", pod.spreads(), Pod.Builder::spread);
    return traits;
  }

  private static List<Trait<Node.Builder>> of(Node node) {
    List<Trait<Node.Builder>> traits = new ArrayList<>();
    for (Resource name : node.allocatable().without(Resource.GPU).names()) {
      long amount = node.allocatable().get(name);
      boolean size = name.equals(Resource.CPU) || name.equals(Resource.MEMORY);
      traits.add(
          new Trait<>(
              size ? SIZE : name.name(), amount(name, amount), to -> to.allocatable(name, amount)));
    }
    node.gpus().stream()
        .collect(Collectors.groupingBy(Traits::text, LinkedHashMap::new, Collectors.toList()))
        .forEach(
            (kind, cards) ->
                traits.add(
                    new Trait<>(
                        CARDS,
                        "gpus " + cards.stream().map(Gpu::index).toList() + kind,
                        to -> cards.forEach(to::gpu))));
    if (!node.devices().isEmpty() || !node.counters().isEmpty()) {
      traits.add(
          new Trait<>(
              "devices",
              "devices " + node.devices().stream().map(Device::name).toList(),
              to -> {
                node.counters().forEach(to::counter);
                node.devices().forEach(to::device);
              }));
    }
    Map<String, String> labels = new LinkedHashMap<>(node.labels());
    labels.remove(Node.HOSTNAME, node.name());
    labels.forEach(
        (key, value) ->
            traits.add(new Trait<>("label", key + "=" + value, to -> to.label(key, value))));
    each(traits, "taint", node.taints(), Node.Builder::taint);
    unless(traits, "ready", node.ready(), true, Node.Builder::ready);
    unless(traits, "cordoned", node.cordoned(), false, Node.Builder::cordoned);
    unless(traits, "unlimited", node.unlimited(), false, Node.Builder::unlimited);
    return traits;
  }

  private static <B, V> void unless(
      List<Trait<B>> traits, String aspect, V value, V usual, BiConsumer<B, V> setter) {
    each(traits, aspect, value.equals(usual) ? List.<V>of() : List.of(value), setter);
  }

  private static <B, V> void each(
      List<Trait<B>> traits, String aspect, Collection<V> values, BiConsumer<B, V> adder) {
    values.forEach(
        value ->
            traits.add(new Trait<>(aspect, aspect + " " + value, to -> adder.accept(to, value))));
  }

  private static <B> List<Trait<B>> without(List<Trait<B>> traits, Trait<B> gone) {
    List<Trait<B>> rest = new ArrayList<>(traits);
    rest.remove(gone);
    return rest;
  }

  private static Pod like(Pod pod, List<Trait<Pod.Builder>> traits) {
    return Gangs.joined(apply(traits, Pod.builder(pod.name())).build(), pod.gang());
  }

  private static <B> B apply(List<Trait<B>> traits, B builder) {
    traits.forEach(trait -> trait.apply().accept(builder));
    return builder;
  }

  private static String amount(Resource name, long amount) {
    return name + " " + name.format(amount);
  }

  private static String text(Gpu card) {
    return " "
        + card.model()
        + (card.memory() == 0 ? "" : " " + Resource.MEMORY.format(card.memory()))
        + (card.mig() ? " with MIG" : "")
        + (card.healthy() ? "" : " unhealthy");
  }

  private static String text(GpuClaim claim) {
    return "gpu "
        + claim.count()
        + (claim.isWhole() ? "" : " x " + Resource.GPU.format(claim.share()))
        + (claim.memory() == 0 ? "" : " with " + Resource.MEMORY.format(claim.memory()))
        + (claim.models().isEmpty() ? "" : " of " + claim.models());
  }
}
