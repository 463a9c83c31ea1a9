package dev.berth.simulator.replay;

import com.google.common.base.Splitter;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Member;
import dev.berth.queue.Queue;
import dev.berth.queue.Queues;
import dev.berth.scoring.Scores;
import dev.berth.simulator.pack.PackStrategy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/** The packing strategies as policies, and one that shares by queue. */
final class StockPolicies {
  private static final String FAIR_SHARE = "fair-share";

  private static final Duration RESERVE_AFTER = Duration.ofDays(2);

  private StockPolicies() {}

  static List<String> names() {
    return Stream.concat(PackStrategy.names().stream(), Stream.of(FAIR_SHARE)).toList();
  }

  static Dispatcher dispatcher(String name, ReplayInput input) {
    Dispatcher.Builder builder = Dispatcher.builder().levels(input.levels());
    if (!name.equals(FAIR_SHARE)) {
      return builder.profile(PackStrategy.named(name).profile(pods(input))).build();
    }
    return builder
        .profile(Scores.defaultProfile())
        .queues(Queues.of(equalQueues(input)))
        .reserveAfter(RESERVE_AFTER)
        .build();
  }

  /** A queue with others below it takes no jobs, so its own get a child beside those. */
  static Map<String, String> renamedQueues(String name, ReplayInput input) {
    Map<String, String> renamed = new HashMap<>();
    NavigableSet<String> queues = new TreeSet<>();
    if (name.equals(FAIR_SHARE)) {
      input.jobs().forEach(job -> queues.add(job.gang().queue()));
    }
    for (String queue : queues) {
      if (!queue.isEmpty() && hasBelow(queues, queue)) {
        String own = queue + ".own";
        while (queues.contains(own) || hasBelow(queues, own)) {
          own += "_";
        }
        renamed.put(queue, own);
      }
    }
    return renamed;
  }

  private static boolean hasBelow(NavigableSet<String> queues, String queue) {
    String next = queues.ceiling(queue + ".");
    return next != null && next.startsWith(queue + ".");
  }

  private static List<Pod> pods(ReplayInput input) {
    return input.jobs().stream()
        .flatMap(job -> job.gang().members().stream())
        .map(Member::pod)
        .toList();
  }

  private static List<Queue> equalQueues(ReplayInput input) {
    Map<String, String> renamed = renamedQueues(FAIR_SHARE, input);
    List<List<String>> paths =
        input.jobs().stream()
            .map(job -> job.gang().queue())
            .distinct()
            .map(queue -> renamed.getOrDefault(queue, queue))
            .map(Splitter.on('.')::splitToList)
            // The dispatcher rejects the jobs of the other names, and says why.
            .filter(
                path -> path.size() <= Queue.MAX_DEPTH && path.stream().noneMatch(String::isBlank))
            .toList();
    return equalQueues(paths, input.capacity());
  }

  /** Makes the tree that the paths name, in which siblings split their parent's cards evenly. */
  private static List<Queue> equalQueues(List<List<String>> paths, long cards) {
    Map<String, List<List<String>>> below = new TreeMap<>();
    for (List<String> path : paths) {
      if (!path.isEmpty()) {
        below
            .computeIfAbsent(path.get(0), top -> new ArrayList<>())
            .add(path.subList(1, path.size()));
      }
    }
    List<Queue> queues = new ArrayList<>();
    below.forEach(
        (name, rest) -> {
          long share = cards / below.size();
          Queue.Builder queue =
              Queue.builder(name).guaranteed(Resources.none().with(Resource.GPU, share));
          equalQueues(rest, share).forEach(queue::child);
          queues.add(queue.build());
        });
    return queues;
  }
}
