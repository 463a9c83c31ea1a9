package dev.berth.kubernetes.internal.translate;

import static com.google.common.base.Preconditions.checkArgument;
import static dev.berth.kubernetes.internal.translate.Fields.quoted;

import com.google.common.collect.Iterables;
import com.google.common.primitives.Ints;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.Member;
import dev.berth.gang.model.Segment;
import dev.berth.kubernetes.internal.workload.PodSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.JsonNodeFactory;

/**
 * Reads what Kueue, KAI, Volcano, YuniKorn and Koordinator let a pod ask for without a PodGroup.
 *
 * @param annotations the pod's, and those of its owner that it lacks
 */
record ForeignTerms(
    Map<String, String> annotations,
    Map<String, String> labels,
    TranslationContext context,
    Faults faults) {
  private static final String KUEUE_WITHIN = "kueue.x-k8s.io/podset-required-topology";
  private static final String KUEUE_NEAR = "kueue.x-k8s.io/podset-preferred-topology";
  private static final String KUEUE_SLICE_WITHIN = "kueue.x-k8s.io/podset-slice-required-topology";
  private static final String KUEUE_SLICE_SIZE = "kueue.x-k8s.io/podset-slice-size";
  private static final String KUEUE_SLICES = KUEUE_SLICE_WITHIN + "-constraints";
  private static final String KUEUE_GROUP = "kueue.x-k8s.io/podset-group-name";
  private static final String KAI_WITHIN = "kai.scheduler/topology-required-placement";
  private static final String KAI_NEAR = "kai.scheduler/topology-preferred-placement";
  private static final String KAI_SEGMENT_SIZE = "kai.scheduler/segment-size";
  private static final String KAI_SEGMENT_WITHIN =
      "kai.scheduler/segment-topology-required-placement";
  private static final String KAI_SEGMENT_NEAR =
      "kai.scheduler/segment-topology-preferred-placement";
  private static final String VOLCANO_MODE = "volcano.sh/network-topology-mode";
  private static final String VOLCANO_TIER = "volcano.sh/network-topology-highest-tier";
  private static final String KUBERAY_TIER = VOLCANO_TIER + "-allowed";
  static final String VOLCANO_PREEMPTABLE = "volcano.sh/preemptable";

  private static final List<String> SEGMENT_KEYS =
      List.of(KUEUE_SLICE_WITHIN, KUEUE_SLICES, KAI_SEGMENT_WITHIN, KAI_SEGMENT_NEAR);

  private static final List<String> GANG_KEYS =
      List.of(KUEUE_WITHIN, KUEUE_NEAR, KAI_WITHIN, KAI_NEAR, VOLCANO_MODE, VOLCANO_TIER);

  private static final List<String> QUEUE_KEYS =
      List.of(
          "quota.scheduling.koordinator.sh/name",
          "yunikorn.apache.org/queue",
          "kai.scheduler/queue",
          "scheduling.volcano.sh/queue-name");

  /** Whether it asks for something that only a gang can be given. */
  boolean placesPodsTogether() {
    return Iterables.any(Iterables.concat(GANG_KEYS, SEGMENT_KEYS), annotations::containsKey);
  }

  void applyTo(Gang.Builder gang) {
    for (String key : QUEUE_KEYS) {
      String queue = annotations.getOrDefault(key, labels.getOrDefault(key, ""));
      PodGroups.queue(
          key.startsWith("yunikorn") ? queue.replaceFirst("^root\\.", "") : queue, gang);
    }
    level(KAI_WITHIN).ifPresent(gang::within);
    level(KAI_NEAR).ifPresent(gang::near);
    if (annotations.containsKey(VOLCANO_MODE) || annotations.containsKey(VOLCANO_TIER)) {
      JsonNode topology =
          JsonNodeFactory.instance
              .objectNode()
              .put("mode", annotations.getOrDefault(VOLCANO_MODE, "hard"))
              .put(
                  "highestTierAllowed",
                  annotations.getOrDefault(
                      VOLCANO_TIER, annotations.getOrDefault(KUBERAY_TIER, "1")));
      faults.attempt(
          Refusal.Cause.BAD_ANNOTATION,
          VOLCANO_TIER,
          () -> Tier.of(topology, context).ifPresent(tier -> tier.applyTo(gang)));
    }
  }

  /** What the pod says of its own eviction wins over what its PodGroup says. */
  Member protect(Member member) {
    String volcano =
        annotations.getOrDefault(VOLCANO_PREEMPTABLE, labels.getOrDefault(VOLCANO_PREEMPTABLE, ""));
    boolean evictable = volcano.isEmpty() ? member.evictable() : isTrue(volcano);
    return member.withEvictable(
        evictable && !"non-preemptible".equals(labels.get("kai.scheduler/preemptibility")));
  }

  /** Volcano takes whatever Go does not read as true for false. */
  static boolean isTrue(String text) {
    return Set.of("true", "True", "TRUE", "t", "T", "1").contains(text);
  }

  /** Gives a member the domain and the segments of its pod set. */
  Member layOut(Member plain, Optional<Owner> owner) {
    Member member = level(KUEUE_WITHIN).map(plain::withWithin).orElse(plain);
    member = level(KUEUE_NEAR).map(member::withNear).orElse(member);
    Optional<PodSet.Ranks> ranks = owner.flatMap(Owner::podSet).map(PodSet::ranks);
    member = withSegments(member, ranks.map(PodSet.Ranks::unit).orElse(0));
    Optional<String> group = level(KUEUE_GROUP);
    if (group.isPresent() && !member.segments().isEmpty()) {
      faults.add(
          Refusal.Cause.UNSUPPORTED,
          KUEUE_GROUP,
          "is not supported together with slices; remove one of them");
    } else if (group.isPresent()) {
      member = member.withGroup(group.get());
    } else if (!member.equals(plain) && owner.filter(Owner::hasOneTemplate).isPresent()) {
      member = member.withGroup("replica");
    } else if (member.segments().isEmpty()
        && ranks.filter(it -> it.whole() && it.unit() <= Gang.MAX_MEMBERS).isPresent()) {
      member = member.withSegments(Segment.near(ranks.get().unit(), Tier.narrowest(context)));
    }
    return member;
  }

  private Member withSegments(Member member, int usualSize) {
    return read(KUEUE_SLICES, text -> member.withSegments(slices(text)))
        .or(
            () ->
                read(
                    KUEUE_SLICE_WITHIN,
                    level ->
                        member.withSegments(
                            Segment.within(size(KUEUE_SLICE_SIZE, usualSize), level))))
        .or(
            () ->
                read(
                    KAI_SEGMENT_WITHIN,
                    level ->
                        member.withSegments(
                            Segment.within(size(KAI_SEGMENT_SIZE, usualSize), level))))
        .or(
            () ->
                read(
                    KAI_SEGMENT_NEAR,
                    level ->
                        member.withSegments(
                            Segment.near(size(KAI_SEGMENT_SIZE, usualSize), level))))
        .orElse(member);
  }

  private int size(String key, int usual) {
    String text = annotations.get(key);
    checkArgument(text != null || usual > 0, "has no size; add %s", key);
    Integer size = text == null ? Integer.valueOf(usual) : Ints.tryParse(text.strip());
    if (size == null) {
      throw new IllegalArgumentException(
          "its " + key + " is " + quoted(text) + "; use a whole number");
    }
    return size;
  }

  private static Segment[] slices(String json) {
    JsonNode layers = AnnotationYaml.mapping("layers: " + json.replace('\n', ' ')).path("layers");
    checkArgument(layers.isArray(), "is %s; write a JSON list of topology and size", quoted(json));
    return layers
        .valueStream()
        .map(
            it ->
                Segment.within(
                    AnnotationYaml.number(it, "size", 1, Gang.MAX_MEMBERS),
                    AnnotationYaml.text(it, "topology")))
        .toArray(Segment[]::new);
  }

  /** For a pod that is already in a group of its owner's making. Its pod set becomes the gang. */
  void refuseLayout(String because, Gang.Builder gang) {
    level(KUEUE_WITHIN).ifPresent(gang::within);
    level(KUEUE_NEAR).ifPresent(gang::near);
    SEGMENT_KEYS.stream()
        .filter(annotations::containsKey)
        .forEach(
            key ->
                faults.add(
                    Refusal.Cause.UNSUPPORTED,
                    key,
                    "is not supported together with " + because + "; remove one of them"));
  }

  private Optional<String> level(String key) {
    return read(key, Function.identity());
  }

  private <T> Optional<T> read(String key, Function<String, T> reader) {
    return faults.parse(
        annotations,
        key,
        text -> reader.apply(key.equals(KUEUE_SLICES) ? text : GangAnnotations.name(text.strip())));
  }
}
