package dev.berth.formats.internal.scenario;

import com.google.common.primitives.Doubles;
import dev.berth.formats.internal.tree.Value;
import dev.berth.queue.Queue;
import dev.berth.queue.Queues;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Reads a policy's tree of queues. */
final class QueueReader {
  private QueueReader() {}

  static List<Queue> topLevel(Value list) {
    List<Queue> queues = siblings(list);
    list.checked(() -> Queues.of(queues));
    return queues;
  }

  private static List<Queue> siblings(Value list) {
    List<Queue> queues = new ArrayList<>();
    Set<String> names = new HashSet<>();
    for (Value entry : list.items()) {
      Queue queue = queue(entry);
      if (!names.add(queue.name())) {
        throw entry.get("name").error("duplicate queue \"" + queue.name() + "\"; use another name");
      }
      queues.add(queue);
    }
    return List.copyOf(queues);
  }

  private static Queue queue(Value entry) {
    entry.only(
        "name", "guaranteed", "max", "perUser", "weight", "minRuntime", "namespaces", "children");
    Value name = entry.get("name");
    Queue.Builder queue =
        name.checked(() -> Queue.builder(name.name()))
            .guaranteed(Amounts.read(entry.get("guaranteed")))
            .max(Amounts.read(entry.get("max")));
    Value perUser = entry.get("perUser").only("max", "maxJobs");
    queue.maxPerUser(Amounts.read(perUser.get("max")));
    perUser
        .get("maxJobs")
        .ifPresent(jobs -> queue.maxGangsPerUser(jobs.integer(1, Integer.MAX_VALUE)));
    entry.get("weight").ifPresent(weight -> weight.checked(() -> queue.weight(number(weight))));
    entry.get("minRuntime").ifPresent(time -> queue.minRuntime(time.duration()));
    entry.get("namespaces").items().forEach(namespace -> queue.namespace(namespace.name()));
    siblings(entry.get("children")).forEach(queue::child);
    return entry.checked(queue::build);
  }

  private static double number(Value value) {
    Double number = Doubles.tryParse(value.text().strip());
    if (number == null) {
      throw value.error("is \"" + value.text() + "\"; use a number such as 2 or 0.5");
    }
    return number;
  }
}
