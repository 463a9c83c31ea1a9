package dev.berth.scoring;

import static java.util.Objects.requireNonNull;

import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/** The resources that a score looks at, in their natural order, with their weights. */
final class ResourceWeights {
  private static final Resource EPHEMERAL_STORAGE = Resource.of("ephemeral-storage");

  final Resource[] resources;
  final long[] weights;

  /** Whether a resource counts even for a pod that asks for none of it. */
  private final boolean[] alwaysCounts;

  ResourceWeights(String score, Map<String, Integer> byName) {
    SortedMap<Resource, Integer> sorted = new TreeMap<>();
    requireNonNull(byName, "weights")
        .forEach(
            (name, weight) -> {
              if (name == null || weight == null) {
                throw new NullPointerException("weights holds " + name + "=" + weight);
              }
              if (weight < 0) {
                throw new IllegalArgumentException(
                    "%s: the weight of %s is %d; use zero or more".formatted(score, name, weight));
              }
              if (weight > 0) {
                sorted.put(Resource.of(name), weight);
              }
            });
    if (sorted.isEmpty()) {
      throw new IllegalArgumentException(
          score + ": no resource has a weight; give one, such as cpu, a weight of 1 or more");
    }
    resources = sorted.keySet().toArray(Resource[]::new);
    weights = sorted.values().stream().mapToLong(Integer::longValue).toArray();
    alwaysCounts = new boolean[resources.length];
    for (int i = 0; i < resources.length; i++) {
      alwaysCounts[i] =
          List.of(Resource.CPU, Resource.MEMORY, EPHEMERAL_STORAGE).contains(resources[i]);
    }
  }

  /** Whether the pod asks for any of these resources. */
  boolean concern(Pod pod) {
    for (Resource resource : resources) {
      if (asksFor(pod, resource)) {
        return true;
      }
    }
    return false;
  }

  /** Returns what the pod adds to each resource, or a negative number for one that is left out. */
  long[] amounts(Pod pod, boolean assumed) {
    long[] amounts = new long[resources.length];
    for (int i = 0; i < amounts.length; i++) {
      Resource resource = resources[i];
      long amount = assumed ? pod.assumedRequest(resource) : pod.requests().get(resource);
      amounts[i] = alwaysCounts[i] || asksFor(pod, resource) ? amount : -1;
    }
    return amounts;
  }

  private static boolean asksFor(Pod pod, Resource resource) {
    // A claim for card memory alone requests no share.
    return pod.requests().get(resource) > 0
        || (resource.equals(Resource.GPU) && !pod.gpuClaims().isEmpty());
  }
}
