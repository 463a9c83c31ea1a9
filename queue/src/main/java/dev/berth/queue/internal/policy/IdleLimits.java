package dev.berth.queue.internal.policy;

import com.google.common.base.Ascii;
import com.google.common.collect.ImmutableMap;
import dev.berth.core.internal.text.Spelling;
import dev.berth.core.model.Resource;
import dev.berth.queue.internal.tree.Cards;
import dev.berth.queue.internal.tree.QueueSpec;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Finds guarantees and maximums on resources that no node has. */
public final class IdleLimits {
  private IdleLimits() {}

  /** Returns one line for each. With no nodes at all there is nothing to say. */
  public static List<String> find(List<QueueSpec> topLevel, Set<Resource> offered) {
    List<String> lines = new ArrayList<>();
    if (!offered.isEmpty()) {
      topLevel.forEach(queue -> add(queue.name(), queue, offered, lines));
    }
    return List.copyOf(lines);
  }

  private static void add(String name, QueueSpec queue, Set<Resource> offered, List<String> lines) {
    ImmutableMap.of(
            "guarantee",
            queue.guaranteed(),
            "maximum",
            queue.max(),
            "maximum for each user",
            queue.maxPerUser())
        .forEach(
            (what, amounts) -> {
              for (Resource resource : amounts.extendedNames()) {
                if (!offered.contains(resource)) {
                  lines.add(
                      "queue \"%s\": no node has %s, so its %s has no effect; %s"
                          .formatted(name, resource, what, remedy(resource, offered)));
                }
              }
            });
    queue.children().forEach(child -> add(name + "." + child.name(), child, offered, lines));
  }

  private static String remedy(Resource resource, Set<Resource> offered) {
    String typed = Ascii.toLowerCase(resource.name());
    String last = typed.substring(typed.lastIndexOf('/') + 1);
    List<String> choices =
        offered.stream()
            .filter(name -> !Cards.isModel(resource) || Cards.isModel(name))
            .map(Resource::name)
            .toList();
    // Vendors' names are long, as in NVIDIA-H100-80GB-HBM3, and H200 is no slip for H100.
    return offered.stream()
        .filter(
            name ->
                name.gpuModel()
                    .filter(model -> Ascii.toLowerCase(model).contains(last))
                    .isPresent())
        .map(Resource::name)
        .findFirst()
        .or(() -> Cards.isModel(resource) ? Optional.empty() : Spelling.closest(typed, choices))
        .or(
            () ->
                Optional.of(Resource.GPU.name())
                    .filter(gpu -> !Cards.isModel(resource) && typed.contains(gpu)))
        .map(name -> "did you mean \"" + name + "\"?")
        .orElse(
            choices.isEmpty()
                ? "no card states a model"
                : "nodes have "
                    + String.join(", ", choices.subList(0, Math.min(choices.size(), 24))));
  }
}
