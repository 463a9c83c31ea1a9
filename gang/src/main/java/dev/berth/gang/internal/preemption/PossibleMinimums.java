package dev.berth.gang.internal.preemption;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.model.Resource;
import dev.berth.gang.internal.job.Job;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/**
 * What may be left of an elastic gang on several card models once it has given up extras. If such a
 * rest borrows nothing, the gang cannot be reclaimed as a whole.
 */
final class PossibleMinimums {
  private PossibleMinimums() {}

  /** Returns the minimums that keep to one of its models, and those that do without one. */
  static List<List<Allocation>> of(Job gang, List<Allocation> pods) {
    if (!gang.chargesModels()) {
      return List.of();
    }
    List<Resource> models =
        Victim.total(pods).extendedNames().stream()
            .filter(name -> name.gpuModel().isPresent())
            .toList();
    if (models.size() < 2) {
      return List.of();
    }
    List<List<Allocation>> found = new ArrayList<>();
    for (Resource model : models) {
      Predicate<Allocation> hasIt = pod -> Job.costOf(pod).get(model) > 0;
      addWithout(gang, pods, hasIt, found);
      addWithout(gang, pods, hasIt.negate().and(pod -> pod.cost().get(Resource.GPU) > 0), found);
    }
    return found;
  }

  private static void addWithout(
      Job gang, List<Allocation> pods, Predicate<Allocation> spared, List<List<Allocation>> found) {
    if (gang.canSpare(pods.stream().filter(spared).toList())) {
      found.add(pods.stream().filter(spared.negate()).limit(gang.minimumOf(pods).size()).toList());
    }
  }
}
