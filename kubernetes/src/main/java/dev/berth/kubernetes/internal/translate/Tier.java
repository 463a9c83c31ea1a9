package dev.berth.kubernetes.internal.translate;

import static com.google.common.base.Preconditions.checkArgument;
import static dev.berth.kubernetes.internal.translate.Fields.quoted;

import com.google.common.base.Ascii;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.Segment;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import tools.jackson.databind.JsonNode;

/** One of Volcano's network tiers, as a level. */
record Tier(String level, boolean required) {
  private static final String NODE = "node";

  /** Reads a {@code networkTopology}. Tier 1 is the policy's narrowest level. */
  static Optional<Tier> of(JsonNode topology, TranslationContext context) {
    if (topology.isEmpty()) {
      return Optional.empty();
    }
    String mode = Ascii.toLowerCase(AnnotationYaml.text(topology, "mode"));
    checkArgument(
        Set.of("", "hard", "soft").contains(mode), "mode is %s; use hard or soft", quoted(mode));
    boolean required = !mode.equals("soft");
    List<String> levels = context.levels();
    String name = AnnotationYaml.text(topology, "highestTierName");
    if (!name.isEmpty()) {
      String level =
          levels.contains(name)
              ? name
              : levels.stream().filter(it -> it.endsWith("/" + name)).findFirst().orElse(name);
      return Optional.of(new Tier(level, required));
    }
    int number =
        topology.has("highestTierAllowed")
            ? AnnotationYaml.number(topology, "highestTierAllowed", 0, Gang.MAX_MEMBERS)
            : 1;
    if (number > levels.size()) {
      checkArgument(
          !required,
          "highestTierAllowed is %s but the policy has %s levels; list each tier's node label under levels, widest first",
          number,
          levels.size());
      return Optional.empty();
    }
    return Optional.of(new Tier(number == 0 ? NODE : levels.get(levels.size() - number), required));
  }

  static String narrowest(TranslationContext context) {
    List<String> levels = context.levels();
    return levels.isEmpty() ? NODE : levels.get(levels.size() - 1);
  }

  void applyTo(Gang.Builder gang) {
    if (required) {
      gang.within(level);
    } else {
      gang.near(level);
    }
  }

  Segment segment(int size) {
    return required ? Segment.within(size, level) : Segment.near(size, level);
  }
}
