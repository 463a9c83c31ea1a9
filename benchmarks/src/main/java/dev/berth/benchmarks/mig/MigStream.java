package dev.berth.benchmarks.mig;

import com.google.common.collect.ImmutableList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.SplittableRandom;

/**
 * Requests that arrive at random and stay for a random time. One that is refused does not return.
 *
 * @param load the memory slices that would be in use if none were refused, over those there are
 */
record MigStream(long seed, int requests, int cards, double load, Mix mix) {
  private static final List<String> PROFILES =
      List.of("1g.10gb", "1g.20gb", "2g.20gb", "3g.40gb", "4g.40gb", "7g.80gb");
  private static final List<Integer> SLICES = List.of(1, 2, 2, 4, 4, 8);

  /** How often each profile is asked for, from the smallest. */
  enum Mix {
    EVEN(1, 1, 1, 1, 1, 1),
    SMALL(8, 3, 4, 2, 2, 1),
    LARGE(2, 1, 2, 5, 5, 3);

    private final ImmutableList<Integer> draws;

    Mix(int... weights) {
      ImmutableList.Builder<Integer> all = ImmutableList.builder();
      for (int profile = 0; profile < weights.length; profile++) {
        all.addAll(Collections.nCopies(weights[profile], profile));
      }
      draws = all.build();
    }
  }

  /** The requests that were refused, and the memory slices that they asked for. */
  record Refusals(int requests, int slices) {}

  private record Departure(double time, int id) {}

  /** Every placer meets the same arrivals and the same lengths of stay. */
  Refusals playOn(MigPlacer placer) {
    SplittableRandom random = new SplittableRandom(seed);
    double meanSlices = mix.draws.stream().mapToInt(SLICES::get).average().orElseThrow();
    double meanStay = load * cards * 8 / meanSlices;
    PriorityQueue<Departure> departures =
        new PriorityQueue<>(Comparator.comparingDouble(Departure::time));
    double now = 0;
    int refused = 0;
    int slices = 0;
    for (int id = 0; id < requests; id++) {
      now -= Math.log(1 - random.nextDouble());
      double end = now - meanStay * Math.log(1 - random.nextDouble());
      int profile = mix.draws.get(random.nextInt(mix.draws.size()));
      while (!departures.isEmpty() && departures.element().time <= now) {
        placer.release(departures.remove().id);
      }
      if (placer.place(id, PROFILES.get(profile))) {
        departures.add(new Departure(end, id));
      } else {
        refused++;
        slices += SLICES.get(profile);
      }
    }
    return new Refusals(refused, slices);
  }
}
