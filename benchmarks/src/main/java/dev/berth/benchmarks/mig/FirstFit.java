package dev.berth.benchmarks.mig;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Takes the first card that has room, and on it the lowest start. It uses nothing of Berth. */
final class FirstFit implements MigPlacer {
  /** By profile, the sets of memory slices that it may take. */
  private static final Map<String, List<Integer>> PLACES =
      Map.of(
          "1g.10gb", List.of(0x01, 0x02, 0x04, 0x08, 0x10, 0x20, 0x40),
          "1g.20gb", List.of(0x03, 0x0c, 0x30, 0xc0),
          "2g.20gb", List.of(0x03, 0x0c, 0x30),
          "3g.40gb", List.of(0x0f, 0xf0),
          "4g.40gb", List.of(0x0f),
          "7g.80gb", List.of(0xff));

  private record Instance(int card, int slices) {}

  private final int[] taken;
  private final Map<Integer, Instance> instances = new HashMap<>();

  FirstFit(int cards) {
    taken = new int[cards];
  }

  @Override
  public boolean place(int id, String profile) {
    for (int card = 0; card < taken.length; card++) {
      for (int slices : requireNonNull(PLACES.get(profile))) {
        if ((taken[card] & slices) == 0) {
          taken[card] |= slices;
          instances.put(id, new Instance(card, slices));
          return true;
        }
      }
    }
    return false;
  }

  @Override
  public void release(int id) {
    Instance instance = requireNonNull(instances.remove(id));
    taken[instance.card] &= ~instance.slices;
  }
}
