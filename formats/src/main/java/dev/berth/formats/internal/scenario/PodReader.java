package dev.berth.formats.internal.scenario;

import com.google.common.collect.ImmutableMap;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.formats.internal.tree.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Reads what one pod asks for. */
final class PodReader {
  static final List<String> KEYS =
      List.of(
          "requests",
          "gpuMemory",
          "gpuModels",
          "containers",
          "mig",
          "claims",
          "labels",
          "namespace",
          "namespaceLabels",
          "kind",
          "nodeSelector",
          "affinity",
          "tolerations",
          "topologySpreadConstraints",
          "hostPorts");
  private static final Map<String, Pod.Kind> KINDS =
      ImmutableMap.of(
          "batch",
          Pod.Kind.BATCH,
          "service",
          Pod.Kind.SERVICE,
          "daemon",
          Pod.Kind.DAEMON,
          "foreign",
          Pod.Kind.FOREIGN);

  private PodReader() {}

  /** Reads a pod, which claims {@code listedCards} cards if it has no gpu request. */
  static Pod read(String name, Value member, int listedCards) {
    return read(name, member, listedCards, false);
  }

  /** In a {@code pinned} cell the cards are given, so their models are ignored. */
  static Pod read(String name, Value member, int listedCards, boolean pinned) {
    Pod.Builder pod =
        Pod.builder(name)
            .labels(member.get("labels").textByKey())
            .namespaceLabels(member.get("namespaceLabels").textByKey());
    member.get("namespace").ifPresent(namespace -> pod.namespace(namespace.name()));
    member.get("kind").ifPresent(kind -> pod.kind(kind.choice("kind", KINDS)));
    addContainers(member, listedCards, pinned, pod);
    DeviceReader.addClaims(member, pod);
    RuleReader.addRules(member, pod);
    return pod.build();
  }

  private static void addContainers(
      Value member, int listedCards, boolean pinned, Pod.Builder pod) {
    Value listed = member.get("containers");
    if (listed.present()
        && (member.get("requests").present() || member.get("gpuMemory").present())) {
      throw listed.error("stands beside requests or gpuMemory; move those into a container");
    }
    Resources total = Resources.none();
    boolean claims = false;
    for (Value container : listed.present() ? listed.items() : List.of(member)) {
      if (listed.present()) {
        container.only("name", "requests", "gpuMemory", "gpuModels");
      }
      Resources requests = Amounts.read(container.get("requests"));
      for (Resource resource : requests.names()) {
        if (resource.gpuModel().isPresent()) {
          throw container
              .get("requests")
              .get(resource.name())
              .error(
                  "counts a model only in a queue; ask for gpu, and state gpuModels: [%s] beside the requests"
                      .formatted(resource.gpuModel().get()));
        }
      }
      if (requests.has(Resource.PODS) && requests.get(Resource.PODS) != 1) {
        throw container.get("requests").get("pods").error("every pod takes one slot; leave it out");
      }
      total = total.plus(requests.without(Resource.GPU).without(Resource.PODS));
      Optional<GpuClaim> claim = claim(container, requests, listed.present() ? 0 : listedCards);
      Value own = container.get("gpuModels");
      if (claim.isPresent()) {
        List<String> models = (own.present() ? own : member.get("gpuModels")).texts();
        container.checked(
            () -> pod.gpuClaim(pinned ? claim.get() : claim.get().withModels(models)));
        claims = true;
      } else {
        refuseModels(own);
      }
    }
    if (!claims) {
      refuseModels(member.get("gpuModels"));
    }
    pod.requests(total);
  }

  private static void refuseModels(Value models) {
    if (!models.items().isEmpty()) {
      throw models.error("no card is asked for; add gpu to requests, or gpuMemory");
    }
  }

  private static Optional<GpuClaim> claim(Value container, Resources requests, int listedCards) {
    Value gpuMemory = container.get("gpuMemory");
    long memory = gpuMemory.present() ? Amounts.amount(gpuMemory, Resource.MEMORY) : 0;
    long gpu =
        requests.has(Resource.GPU) ? requests.get(Resource.GPU) : (long) listedCards * Gpu.WHOLE;
    if (gpu == 0 && memory == 0) {
      return Optional.empty();
    }
    if (gpu < Gpu.WHOLE) {
      return Optional.of(GpuClaim.of(1, (int) gpu, memory));
    }
    if (gpu % Gpu.WHOLE != 0 || gpu > Gpu.MAX_PER_NODE * Gpu.WHOLE) {
      Value place =
          requests.has(Resource.GPU) ? container.get("requests").get("gpu") : container.get("gpus");
      throw place.error(
          "is %s cards; use a whole number up to %s, or a share below 1"
              .formatted(Resource.GPU.format(gpu), Gpu.MAX_PER_NODE));
    }
    return Optional.of(GpuClaim.of((int) (gpu / Gpu.WHOLE), memory == 0 ? Gpu.WHOLE : 0, memory));
  }

  /** Deals the listed cards to the pod's claims, in order. */
  static List<GpuSet> byClaim(List<Integer> cards, Pod pod, Value gpus) {
    if (!pod.deviceClaims().isEmpty()) {
      throw gpus.error("stands beside mig or claims; leave it out, and the pod takes what is free");
    }
    int claimed = pod.gpuClaims().stream().mapToInt(GpuClaim::count).sum();
    if (claimed != cards.size()) {
      throw gpus.error(
          "lists %s but the pod claims %s; list one index for each card"
              .formatted(cards.size(), claimed));
    }
    List<GpuSet> sets = new ArrayList<>();
    int next = 0;
    for (GpuClaim claim : pod.gpuClaims()) {
      Set<Integer> own = Set.copyOf(cards.subList(next, next + claim.count()));
      if (own.size() < claim.count()) {
        throw gpus.error("lists a card twice for one container; list different cards");
      }
      sets.add(GpuSet.copyOf(own));
      next += claim.count();
    }
    return List.copyOf(sets);
  }
}
