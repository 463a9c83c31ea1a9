package dev.berth.kubernetes.internal.translate;

import static com.google.common.base.Strings.nullToEmpty;
import static dev.berth.kubernetes.internal.translate.Fields.orEmpty;

import dev.berth.core.model.GpuSet;
import dev.berth.gang.model.PlacementRecord;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.stream.Collectors;

/** Writes a decision as annotations. */
public final class Bindings {
  private Bindings() {}

  /**
   * Returns the annotations for a pod's Binding. They also replace any card list that the pod's
   * author wrote, since a Binding cannot remove one.
   *
   * @param record the dispatcher's record for this pod as it is translated
   * @param now the time of the decision, by which Intel's device plugin orders pods
   */
  public static Map<String, String> annotations(
      io.fabric8.kubernetes.api.model.Pod pod, PlacementRecord record, Instant now) {
    Map<String, String> present = orEmpty(Fields.metadata(pod).getAnnotations());
    Faults ignored = new Faults();
    Requests requests = new Requests(pod, ignored);
    GpuClaims claims = GpuClaims.of(requests, present, HivedSpec.read(present, ignored), ignored);
    long bits = record.gpusByClaim().stream().mapToLong(GpuSet::bits).reduce(0, (a, b) -> a | b);
    String cards = list(GpuSet.ofBits(bits), "");

    Map<String, String> written = new LinkedHashMap<>(recordAnnotations(pod, record));
    if (bits != 0) {
      written.put(Keys.GPUS, cards);
    }
    if (present.containsKey(Keys.HIVED_SPEC)) {
      written.put(Keys.HIVED_CARDS, cards);
    }
    for (String key : List.of(Keys.GPUS, Keys.HIVED_CARDS, Keys.HIVED_OLD_CARDS)) {
      if (present.containsKey(key)) {
        written.put(key, cards);
      }
    }
    // Manifests with the old spelling pass the old annotation to their containers.
    if (present.getOrDefault(Keys.HIVED_SPEC, "").contains("gpuNumber")) {
      written.put(Keys.HIVED_OLD_CARDS, cards);
    }
    if (claims.intel()) {
      written.put(Keys.GAS_CARDS, gasCards(requests.containers().size(), claims, record));
      written.put(Keys.GAS_TIME, "%d%09d".formatted(now.getEpochSecond(), now.getNano()));
    } else if (present.containsKey(Keys.GAS_CARDS)) {
      written.put(Keys.GAS_CARDS, "");
    }
    return written;
  }

  /** Returns the annotations to patch when a bound pod's record changes. */
  public static Map<String, String> recordAnnotations(HasMetadata pod, PlacementRecord record) {
    return Map.of(
        Keys.RECORD, record.encode(), Keys.RECORD_UID, nullToEmpty(Fields.metadata(pod).getUid()));
  }

  private static String gasCards(int containers, GpuClaims claims, PlacementRecord record) {
    StringJoiner text = new StringJoiner("|");
    for (int container = 0; container < containers; container++) {
      int claim = claims.owners().indexOf(container);
      text.add(
          claim < 0 || claim >= record.gpusByClaim().size()
              ? ""
              : list(record.gpusByClaim().get(claim), "card"));
    }
    return text.toString();
  }

  private static String list(GpuSet cards, String prefix) {
    return cards.toList().stream().map(index -> prefix + index).collect(Collectors.joining(","));
  }
}
