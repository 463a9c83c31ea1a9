package dev.berth.benchmarks;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.netflix.fenzo.TaskAssignmentResult;
import dev.berth.core.Scheduler;
import dev.berth.core.decision.NodeVerdict;
import dev.berth.core.decision.Placed;
import dev.berth.core.model.Pod;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The comparison is fair only if both sides solve the same problem. They may break ties apart. */
class FenzoParityTest {
  private static final double SAME = 1e-6;

  @Test
  void everyFenzoChoice_hasBerthsBestScore() {
    Workload workload = Workload.of(200, Workload.PLAIN_FILL);
    BerthCluster berth = new BerthCluster(workload, FenzoBenchmark.packing());
    try (FenzoCluster fenzo = new FenzoCluster(workload, berth.churn)) {
      for (int batch = 0; batch < 20; batch++) {
        List<FenzoTask> tasks = fenzo.arrivals(50);
        Map<String, TaskAssignmentResult> chosen =
            fenzo.place(tasks).stream().collect(toMap(TaskAssignmentResult::getTaskId, c -> c));
        assertThat(chosen).hasSameSizeAs(tasks);
        for (FenzoTask task : tasks) {
          follow(berth.scheduler, task.shape.pod(task.getId()).build(), chosen.get(task.getId()));
        }
        fenzo.releaseExcess().forEach(pod -> berth.scheduler.release(pod.name()));
      }
      fenzo.checkSteady();
      berth.checkSteady();
    }
  }

  private static void follow(Scheduler berth, Pod pod, TaskAssignmentResult choice) {
    // Fenzo reports 0.5 for having no soft constraints, plus 0.35 times the packing fitness.
    double fenzoScore = 100 * (choice.getFitness() - 0.5) / 0.35;
    String best = ((Placed) berth.dryRun(pod)).node();

    assertThat(score(berth, pod, choice.getHostname())).isCloseTo(fenzoScore, within(SAME));
    assertThat(score(berth, pod, best)).isCloseTo(fenzoScore, within(SAME));
    berth.schedule(pod, List.of(choice.getHostname()));
  }

  private static double score(Scheduler berth, Pod pod, String node) {
    NodeVerdict verdict = berth.explain(pod, List.of(node)).nodes().get(0);
    assertThat(verdict.reasons()).isEmpty();
    return verdict.total();
  }
}
