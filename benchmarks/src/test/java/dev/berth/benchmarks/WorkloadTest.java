package dev.berth.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.berth.scoring.Scores;
import org.junit.jupiter.api.Test;

class WorkloadTest {
  private final Workload workload = Workload.of(300, Workload.PLAIN_FILL);

  @Test
  void shapes_allDiffer() {
    assertThat(Workload.SHAPES.stream().map(shape -> shape.pod("p").build().requests()))
        .hasSize(100)
        .doesNotHaveDuplicates();
  }

  @Test
  void longChurn_keepsFillMixAndDensity() {
    BerthCluster cluster = new BerthCluster(workload, Scores.defaultProfile());
    for (int round = 0; round < 5; round++) {
      for (int i = 0; i < 3_000; i++) {
        cluster.placeAndRelease();
      }
      cluster.checkSteady();
      assertThat(cluster.scheduler.snapshot().placements()).hasSizeBetween(300 * 8, 300 * 11);
    }
  }

  @Test
  void checkSteady_noticesLostPods() {
    BerthCluster cluster = new BerthCluster(workload, FenzoBenchmark.packing());
    cluster.churn.running().subList(0, 100).forEach(pod -> cluster.scheduler.release(pod.name()));

    assertThatIllegalStateException()
        .isThrownBy(cluster::checkSteady)
        .withMessageContaining("fill");
  }

  @Test
  void checkSteady_noticesASkewedMix() {
    Churn churn = new Churn(workload);
    while (!churn.aboveFill()) {
      Shape shape = churn.nextShape();
      if (shape.gpus() == 0) {
        churn.started(churn.nextName(), shape, "any");
      }
    }
    long booked = churn.running().stream().mapToLong(pod -> pod.shape().millicores()).sum();

    assertThatIllegalStateException()
        .isThrownBy(() -> churn.checkSteady(booked))
        .withMessageContaining("mix");
  }
}
