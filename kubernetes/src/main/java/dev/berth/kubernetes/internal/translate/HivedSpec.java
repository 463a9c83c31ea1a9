package dev.berth.kubernetes.internal.translate;

import static com.google.common.base.Preconditions.checkArgument;

import dev.berth.core.model.Gpu;
import dev.berth.gang.model.Gang;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import tools.jackson.databind.JsonNode;

/**
 * HiveD's {@code pod-scheduling-spec}. Absent names are empty.
 *
 * @param podsBySize for each number of cards, how many such pods the group has
 */
record HivedSpec(
    String tenant,
    int priority,
    int cards,
    String cardType,
    String pinnedCell,
    boolean lazyPreemption,
    String group,
    Map<Integer, Integer> podsBySize) {

  static Optional<HivedSpec> read(Map<String, String> annotations, Faults faults) {
    return faults.parse(annotations, Keys.HIVED_SPEC, HivedSpec::parse);
  }

  private static HivedSpec parse(String yaml) {
    JsonNode spec = AnnotationYaml.mapping(yaml);
    String tenant = AnnotationYaml.text(spec, "virtualCluster");
    checkArgument(!tenant.isEmpty(), "virtualCluster is missing; name the tenant");
    int cards = cards(spec);
    JsonNode group = spec.path("affinityGroup");
    String name = AnnotationYaml.text(group, "name");
    Map<Integer, Integer> podsBySize = new TreeMap<>();
    if (!AnnotationYaml.absent(group)) {
      checkArgument(!name.isEmpty(), "affinityGroup has no name; give it one");
      long pods = 0;
      for (JsonNode member : group.path("members")) {
        int count = AnnotationYaml.number(member, "podNumber", 1, Gang.MAX_MEMBERS);
        pods += count;
        checkArgument(
            pods <= Gang.MAX_MEMBERS,
            "affinityGroup has too many pods; use at most %s",
            Gang.MAX_MEMBERS);
        podsBySize.merge(cards(member), count, Integer::sum);
      }
      checkArgument(
          podsBySize.containsKey(cards),
          "affinityGroup has no member with this pod's leafCellNumber of %s; add one",
          cards);
    }
    return new HivedSpec(
        tenant,
        AnnotationYaml.number(spec, "priority", Gang.OPPORTUNISTIC, Gang.MAX_TENANT_PRIORITY),
        cards,
        AnnotationYaml.text(spec, AnnotationYaml.spelling(spec, "leafCellType", "gpuType")),
        AnnotationYaml.text(spec, AnnotationYaml.spelling(spec, "pinnedCellId", "reservationId")),
        AnnotationYaml.flag(spec, "lazyPreemptionEnable"),
        name,
        podsBySize);
  }

  private static int cards(JsonNode parent) {
    return AnnotationYaml.number(
        parent,
        AnnotationYaml.spelling(parent, "leafCellNumber", "gpuNumber"),
        1,
        Gpu.MAX_PER_NODE);
  }

  /** Each size of pod is a role, so that the minimum is met only by the pods declared. */
  String role() {
    return group.isEmpty() ? "" : role(cards);
  }

  private static String role(int size) {
    return size + "-card";
  }

  void applyTo(Gang.Builder gang) {
    gang.tenant(tenant).priority(priority).lazyPreemption(lazyPreemption);
    if (!pinnedCell.isEmpty()) {
      gang.pinnedCell(pinnedCell);
    } else if (!cardType.isEmpty()) {
      gang.cardType(cardType);
    }
    if (!group.isEmpty()) {
      gang.minMember(podsBySize.values().stream().mapToInt(Integer::intValue).sum());
      podsBySize.forEach((size, pods) -> gang.roleMinimum(role(size), pods));
    }
  }
}
