package dev.berth.testkit;

import dev.berth.testkit.SharingBruteForce.Job;
import dev.berth.testkit.SharingBruteForce.Limits;
import dev.berth.testkit.SharingBruteForce.Resident;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.stream.IntStream;

/**
 * Picks victims at random, and then draws budgets and queues that allow them.
 *
 * @param slack the most by which a limit is looser than it need be. With 0, few other plans exist
 */
record PlantedPlan(SharingBruteForce oracle, Random random, int slack) {
  /** Changes the oracle's budgets and queues. Returns the victims, if the oracle accepts them. */
  Optional<List<Resident>> plant() {
    List<Resident> victims = victims();
    for (int budget = 0; budget < oracle.budgets().size(); budget++) {
      oracle
          .budgets()
          .set(budget, SharingBruteForce.selected(budget, victims) + random.nextInt(1 + slack));
    }
    List<Resident> staying = oracle.without(victims);
    int listed = oracle.asker().each().get(0) == 0 ? 2 + random.nextInt(2) : 1 + random.nextInt(3);
    oracle.queues().replaceAll((queue, unused) -> limits(queue, listed, staying));
    return Optional.of(victims).filter(set -> !set.isEmpty() && oracle.isPlan(set));
  }

  /** Clears node after node, and may take more of the asker's own queue for its limits' sake. */
  private List<Resident> victims() {
    List<Resident> candidates = new ArrayList<>(oracle.residents());
    candidates.removeIf(pod -> !oracle.isCandidate(pod));
    Collections.shuffle(candidates, random);
    List<Resident> victims = new ArrayList<>();
    candidates.stream()
        .filter(pod -> pod.job().queue().equals(oracle.asker().queue()))
        .limit(random.nextInt(3))
        .forEach(pod -> take(pod, victims));
    for (Resident first : candidates) {
      int before = oracle.membersThatFit(first.machine(), oracle.without(victims));
      for (Resident pod : candidates) {
        List<Resident> staying = oracle.without(victims);
        if (pod.machine() == first.machine()
            && !oracle.fits(staying)
            && oracle.membersThatFit(pod.machine(), staying) == before) {
          take(pod, victims);
        }
      }
    }
    return victims;
  }

  private void take(Resident pod, List<Resident> victims) {
    Job job = pod.job();
    List<Resident> left = SharingBruteForce.podsOf(job, oracle.without(victims));
    if (left.contains(pod)) {
      victims.addAll(left.size() > job.minimum() ? List.of(pod) : left);
    }
  }

  /** Each queue is guaranteed what the plan leaves it. {@code listed} has a bit a resource. */
  private Limits limits(String queue, int listed, List<Resident> staying) {
    boolean asks = oracle.pathOf(oracle.asker()).contains(queue);
    List<Integer> ends =
        IntStream.range(0, 2)
            .mapToObj(
                r ->
                    Math.max(
                        0,
                        oracle.usage(queue, r, staying)
                            + (asks ? oracle.asked(r) : 0)
                            + (asks ? 1 : -1) * random.nextInt(1 + slack)))
            .toList();
    boolean guaranteed =
        queue.equals(oracle.asker().queue()) || queue.equals("p") || random.nextInt(4) > 0;
    return new Limits(
        IntStream.range(0, 2)
            .mapToObj(r -> guaranteed && (listed >> r & 1) == 1 ? ends.get(r) : -1)
            .toList(),
        ends.stream().map(end -> asks && random.nextInt(3) == 0 ? end : -1).toList());
  }
}
