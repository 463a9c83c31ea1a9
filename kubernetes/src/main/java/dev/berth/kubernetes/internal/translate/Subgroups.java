package dev.berth.kubernetes.internal.translate;

import static com.google.common.base.Preconditions.checkArgument;

import dev.berth.gang.model.Gang;
import dev.berth.gang.model.Member;
import io.fabric8.kubernetes.api.model.LabelSelector;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Reads Volcano's {@code subGroupPolicy}. Each subgroup is a group with one segment. */
final class Subgroups {
  private Subgroups() {}

  /** Returns how many pods the subgroups that must start have together. */
  static int minimum(JsonNode policies) {
    long sum = policies.valueStream().mapToLong(Subgroups::minimumOf).sum();
    checkArgument(
        sum <= Gang.MAX_MEMBERS,
        "subGroupPolicy needs %s pods; use at most %s",
        sum,
        Gang.MAX_MEMBERS);
    return (int) sum;
  }

  static long minimumOf(JsonNode policy) {
    return (long) AnnotationYaml.number(policy, "minSubGroups", 0, Gang.MAX_MEMBERS) * size(policy);
  }

  private static int size(JsonNode policy) {
    return Math.max(1, AnnotationYaml.number(policy, "subGroupSize", 0, Gang.MAX_MEMBERS));
  }

  /** Returns the first policy that takes a pod. */
  static Optional<JsonNode> policyFor(JsonNode policies, Map<String, String> labels) {
    return policies.valueStream().filter(policy -> takes(policy, labels)).findFirst();
  }

  private static boolean takes(JsonNode policy, Map<String, String> labels) {
    if (!keys(policy).allMatch(labels::containsKey)) {
      return false;
    }
    try {
      return !policy.has("labelSelector")
          || Selectors.of(
                  JsonMapper.shared()
                      .treeToValue(policy.path("labelSelector"), LabelSelector.class))
              .matches(labels);
    } catch (JacksonException e) {
      throw new IllegalArgumentException(
          "subGroupPolicy has a labelSelector of the wrong shape; use matchLabels", e);
    }
  }

  private static Stream<String> keys(JsonNode policy) {
    return policy.path("matchLabelKeys").valueStream().map(key -> key.asString(""));
  }

  static Member join(Member plain, JsonNode policy, TranslationContext context) {
    String name = "subgroup-" + AnnotationYaml.text(policy, "name");
    Optional<Tier> tier = Tier.of(policy.path("networkTopology"), context);
    Member member =
        plain
            .withGroup(
                keys(policy)
                    .map(key -> "-" + plain.pod().labels().get(key))
                    .reduce(name, String::concat))
            .withSegments(
                tier.orElse(new Tier(Tier.narrowest(context), false)).segment(size(policy)));
    // A subgroup may have more pods than its size.
    return tier.filter(Tier::required).map(it -> member.withWithin(it.level())).orElse(member);
  }
}
