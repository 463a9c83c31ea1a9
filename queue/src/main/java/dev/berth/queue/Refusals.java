package dev.berth.queue;

import com.google.common.base.Strings;
import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.decision.Shortage;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The reasons for which queues turn a gang away. */
final class Refusals {
  private static final int MAX_SUGGESTIONS = 8;

  private Refusals() {}

  /** Returns the first maximum, from the leaf up, that {@code wanted} would pass, or null. */
  static @Nullable Reason overLimit(Branch leaf, Resources wanted, Resources booked) {
    for (int depth = leaf.path.size() - 1; depth >= 0; depth--) {
      Branch queue = leaf.path.get(depth).queue();
      for (Resource resource : queue.limited) {
        long asked = wanted.get(resource);
        long used = queue.used.get(resource) - booked.get(resource);
        if (asked > 0 && used + asked > queue.spec.max().get(resource)) {
          return overLimit(queue, resource, asked, used);
        }
      }
    }
    return null;
  }

  private static Reason overLimit(Branch queue, Resource resource, long asked, long used) {
    long limit = queue.spec.max().get(resource);
    Shortage shortage = new Shortage(resource, asked, limit - used);
    String message =
        ("queue \"" + queue.name + "\" would pass its maximum of " + resource)
            + (": limit " + resource.format(limit) + ", used " + resource.format(used))
            + (", asked " + resource.format(asked))
            + (", short " + resource.format(shortage.shortfall()));
    return Reason.of(ReasonCode.QUEUE_LIMIT, queue.name, message)
        .withShortage(shortage)
        .withEvictionCouldHelp(asked <= limit);
  }

  /** Returns why these pods may not use a queue, or null. */
  static @Nullable Reason rejection(Tree tree, String name, List<Pod> pods) {
    if (name.isEmpty() || tree.named.isEmpty()) {
      return null;
    }
    Branch queue = tree.named.get(name);
    if (queue == null) {
      return invalid(name, "is not known; use " + closest(tree, name));
    }
    if (!queue.isLeaf()) {
      List<String> below = leaves(tree).filter(leaf -> leaf.startsWith(name + ".")).toList();
      return invalid(name, "has queues below it and takes no gangs; use " + oneOf(below));
    }
    for (Promise level : queue.path) {
      Set<String> allowed = level.queue().spec.namespaces();
      for (Pod pod : allowed.isEmpty() ? List.<Pod>of() : pods) {
        if (!allowed.contains(pod.namespace())) {
          return invalid(
              level.queue().name,
              "is not open to namespace \"%s\" of pod \"%s\"; use another queue, or namespace %s"
                  .formatted(pod.namespace(), pod.name(), oneOf(List.copyOf(allowed))));
        }
      }
    }
    return null;
  }

  private static Reason invalid(String queue, String fault) {
    return Reason.of(ReasonCode.INVALID_REQUEST, queue, "queue \"" + queue + "\" " + fault);
  }

  private static Stream<String> leaves(Tree tree) {
    return tree.named.values().stream().filter(Branch::isLeaf).map(leaf -> leaf.name);
  }

  /** The leaves with the same last part, or else those that start and end most like the name. */
  private static String closest(Tree tree, String name) {
    String typed = name.strip().toLowerCase(Locale.ROOT).replace('/', '.');
    String last = typed.substring(typed.lastIndexOf('.') + 1);
    List<String> same =
        leaves(tree).filter(leaf -> tree.leaf(leaf).spec.name().equalsIgnoreCase(last)).toList();
    Comparator<String> mostAlike = Comparator.comparingInt(leaf -> -likeness(typed, leaf));
    return oneOf((same.isEmpty() ? leaves(tree) : same.stream()).sorted(mostAlike).toList());
  }

  private static int likeness(String typed, String leaf) {
    String name = leaf.toLowerCase(Locale.ROOT);
    return Strings.commonPrefix(typed, name).length() + Strings.commonSuffix(typed, name).length();
  }

  private static String oneOf(List<String> names) {
    String shown =
        names.stream()
            .limit(MAX_SUGGESTIONS)
            .map(name -> "\"" + name + "\"")
            .collect(Collectors.joining(" or "));
    int more = names.size() - MAX_SUGGESTIONS;
    return more > 0 ? shown + " or one of " + more + " more" : shown;
  }
}
