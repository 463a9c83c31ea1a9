package dev.berth.kubernetes.internal.translate;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.base.Strings.nullToEmpty;

import com.google.common.base.Splitter;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.GpuSet;
import dev.berth.gang.model.PlacementRecord;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Reads which cards a bound pod holds, from Berth's annotations or HiveD's or GAS's. */
final class RecordReader {
  private RecordReader() {}

  /**
   * What a pod's annotations gave. Without a record its cards are guessed.
   *
   * @param fault the annotation, its value and what is wrong with it, if it cannot be used
   */
  record Reading(Optional<PlacementRecord> record, Optional<String> fault) {
    static final Reading NONE = new Reading(Optional.empty(), Optional.empty());
  }

  static Reading read(
      ObjectMeta metadata,
      Map<String, String> annotations,
      String node,
      GpuClaims claims,
      Optional<HivedSpec> hived) {
    Optional<PlacementRecord> record;
    try {
      record = find(metadata, annotations, node, claims, hived);
      checkArgument(
          record.flatMap(PlacementRecord::startedAt).map(Fields::isPlausible).orElse(true));
    } catch (IllegalArgumentException e) {
      return unusable(annotations, hived, "is damaged or from a later release");
    }
    return record.isEmpty() || fits(record.get(), claims)
        ? new Reading(record, Optional.empty())
        : unusable(annotations, hived, "does not match the cards that the pod asks for");
  }

  private static Reading unusable(
      Map<String, String> annotations, Optional<HivedSpec> hived, String problem) {
    Stream<String> asTried =
        hived.isPresent()
            ? Stream.of(Keys.RECORD, Keys.HIVED_BIND_INFO, Keys.HIVED_CARDS, Keys.HIVED_OLD_CARDS)
            : Stream.of(Keys.RECORD, Keys.GAS_CARDS);
    return new Reading(
        Optional.empty(),
        asTried
            .filter(annotations::containsKey)
            .findFirst()
            .map(key -> key + " is " + Fields.quoted(annotations.get(key)) + ", which " + problem));
  }

  private static Optional<PlacementRecord> find(
      ObjectMeta metadata,
      Map<String, String> annotations,
      String node,
      GpuClaims claims,
      Optional<HivedSpec> hived) {
    String own = annotations.get(Keys.RECORD);
    if (own != null) {
      // A record for another UID was copied with the manifest, so no card list here is trusted.
      return nullToEmpty(metadata.getUid()).equals(annotations.get(Keys.RECORD_UID))
          ? Optional.of(PlacementRecord.parse(own))
          : Optional.empty();
    }
    if (hived.isPresent()) {
      return ofHived(annotations, node, claims, hived.get());
    }
    return Optional.ofNullable(annotations.get(Keys.GAS_CARDS))
        .filter(text -> claims.intel() && annotations.containsKey(Keys.GAS_TIME))
        .map(
            text ->
                PlacementRecord.of(
                    Splitter.on('|')
                        .omitEmptyStrings()
                        .splitToStream(text.replace("card", ""))
                        .map(list -> GpuSet.copyOf(indices(list)))
                        .toList()));
  }

  private static boolean fits(PlacementRecord record, GpuClaims claims) {
    // After them come the cards of its devices.
    return record.gpusByClaim().stream()
        .limit(record.devices().isEmpty() ? Long.MAX_VALUE : claims.claims().size())
        .map(GpuSet::size)
        .toList()
        .equals(claims.claims().stream().map(GpuClaim::count).toList());
  }

  private static Optional<PlacementRecord> ofHived(
      Map<String, String> annotations, String node, GpuClaims claims, HivedSpec spec) {
    String info = annotations.get(Keys.HIVED_BIND_INFO);
    if (info == null) {
      return Optional.ofNullable(
              annotations.getOrDefault(Keys.HIVED_CARDS, annotations.get(Keys.HIVED_OLD_CARDS)))
          .map(list -> splitByClaim(indices(list), claims).withGuaranteed(spec.priority() >= 0));
    }
    JsonNode bound = AnnotationYaml.mapping(info);
    if (!AnnotationYaml.text(bound, "node").equals(node)) {
      return Optional.empty();
    }
    List<Integer> cards = indices(bound, "leafCellIsolation", "gpuIsolation");
    Map<Integer, String> types = cellTypes(bound, node, cards);
    return Optional.of(
        splitByClaim(cards, claims)
            .withGuaranteed(spec.priority() >= 0 && !types.isEmpty())
            .withCellTypes(types));
  }

  /** HiveD lists the whole group on each pod, so this finds the pod's entry by node and cards. */
  private static Map<Integer, String> cellTypes(JsonNode bound, String node, List<Integer> cards) {
    Map<Integer, String> types = new TreeMap<>();
    for (JsonNode member : bound.path("affinityGroupBindInfo")) {
      for (JsonNode placement : member.path("podPlacements")) {
        if (AnnotationYaml.text(placement, "physicalNode").equals(node)
            && indices(placement, "physicalLeafCellIndices", "physicalGpuIndices").equals(cards)) {
          for (int i = 0; i < cards.size(); i++) {
            JsonNode type = placement.path("preassignedCellTypes").path(i);
            if (type.isString() && !type.asString().isEmpty()) {
              types.put(cards.get(i), type.asString());
            }
          }
        }
      }
    }
    return types;
  }

  /** HiveD lists a pod's cards, not each container's. */
  private static PlacementRecord splitByClaim(List<Integer> cards, GpuClaims claims) {
    checkArgument(
        GpuSet.copyOf(cards).size() == claims.claims().stream().mapToInt(GpuClaim::count).sum());
    List<GpuSet> byClaim = new ArrayList<>();
    int next = 0;
    for (GpuClaim claim : claims.claims()) {
      byClaim.add(GpuSet.copyOf(cards.subList(next, next + claim.count())));
      next += claim.count();
    }
    return PlacementRecord.of(byClaim);
  }

  private static List<Integer> indices(JsonNode parent, String key, String oldKey) {
    return parent
        .path(AnnotationYaml.spelling(parent, key, oldKey))
        .valueStream()
        .map(index -> Integer.valueOf(index.toString()))
        .toList();
  }

  private static List<Integer> indices(String list) {
    return Splitter.on(',').trimResults().splitToStream(list).map(Integer::valueOf).toList();
  }
}
