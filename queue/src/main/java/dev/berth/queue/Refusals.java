package dev.berth.queue;

import com.google.common.base.Strings;
import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.decision.Shortage;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.gang.internal.Ask;
import dev.berth.gang.internal.Job;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The reasons for which queues turn a gang away. */
final class Refusals {
  private static final int MAX_SUGGESTIONS = 8;

  private Refusals() {}

  /** One resource of one queue. */
  private record Maximum(Branch queue, Resource resource) {
    long limit() {
      return queue.spec.max().get(resource);
    }

    long used(Resources booked) {
      return queue.used.get(resource) - booked.get(resource);
    }

    Reason reason(String message, long asked, long used) {
      return Reason.of(ReasonCode.QUEUE_LIMIT, queue.name, message)
          .withShortage(new Shortage(resource, asked, limit() - used));
    }
  }

  /** Whether a leaf would pass any maximum by taking {@code wanted}. */
  static boolean isOverLimit(Branch leaf, Resources wanted) {
    return firstPassed(leaf, wanted, maximum -> maximum.used(Resources.none())) != null;
  }

  /**
   * Returns the maximum that a job would pass by taking {@code wanted}, or null. One that it would
   * pass even in an empty queue comes first, since waiting cannot mend that.
   */
  static @Nullable Reason overLimit(
      Branch leaf, Job job, Ledger ledger, Resources wanted, Resources booked) {
    Maximum passed = firstPassed(leaf, wanted, maximum -> maximum.used(booked));
    if (passed == null) {
      return null;
    }
    if (firstPassed(leaf, wanted, maximum -> 0) != null) {
      // What is wanted may be one large member that the gang can do without.
      Resources least = Ask.of(job, ledger).least();
      Maximum tooLow = firstPassed(leaf, least, maximum -> 0);
      if (tooLow != null) {
        return never(tooLow, job, least.get(tooLow.resource()), tooLow.used(booked));
      }
    }
    return notNow(passed, wanted.get(passed.resource()), passed.used(booked));
  }

  /** Searches from the leaf up. */
  private static @Nullable Maximum firstPassed(
      Branch leaf, Resources wanted, ToLongFunction<Maximum> used) {
    for (int depth = leaf.path.size() - 1; depth >= 0; depth--) {
      Branch queue = leaf.path.get(depth).queue();
      for (Resource resource : queue.limited) {
        Maximum maximum = new Maximum(queue, resource);
        long asked = wanted.get(resource);
        if (asked > 0 && used.applyAsLong(maximum) + asked > maximum.limit()) {
          return maximum;
        }
      }
    }
    return null;
  }

  private static Reason notNow(Maximum maximum, long asked, long used) {
    Resource resource = maximum.resource();
    String message =
        ("queue \"" + maximum.queue().name + "\" would pass its maximum of " + resource)
            + (": limit " + resource.format(maximum.limit()) + ", used " + resource.format(used))
            + (", asked " + resource.format(asked))
            + (", short " + resource.format(used + asked - maximum.limit()));
    return maximum.reason(message, asked, used).withEvictionCouldHelp(asked <= maximum.limit());
  }

  private static Reason never(Maximum maximum, Job job, long asked, long used) {
    Resource resource = maximum.resource();
    String message =
        (job.minimumMet() ? "its extras can" : "can")
            + (" never start under the maximum of queue \"" + maximum.queue().name + "\"")
            + (": needs " + resource.format(asked) + " " + resource + " at once")
            + (", limit " + resource.format(maximum.limit()))
            + "; raise the maximum, ask for less or use another queue";
    return maximum
        .reason(message, asked, used)
        .withEvictionCouldHelp(false)
        .withNewNodesCouldHelp(false);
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
