package dev.berth.scoring;

import static dev.berth.scoring.Fixtures.cluster;
import static dev.berth.scoring.Fixtures.rate;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.Scheduler;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.plugin.NodeScore;
import dev.berth.core.plugin.Score;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.aggregator.ArgumentsAccessor;
import org.junit.jupiter.params.provider.CsvFileSource;

/** The cases are scores that kube-scheduler 1.34.3 logged on generated inputs. */
class KubeScoresTest {
  @ParameterizedTest
  @CsvFileSource(resources = "kube-scores.csv", numLinesToSkip = 1)
  void score_matchesKubeScheduler(ArgumentsAccessor row) {
    Scheduler scheduler =
        cluster(
            Node.builder("n")
                .allocatable(Resource.CPU, row.getLong(5))
                .allocatable(Resource.MEMORY, row.getLong(6))
                .gpus(row.getInteger(7), "A100"));
    scheduler.bind(
        Pod.builder("load")
            .request(Resource.CPU, row.getLong(8))
            .request(Resource.MEMORY, row.getLong(9))
            .gpus(row.getInteger(10))
            .assumedRequest(Resource.CPU, row.getLong(11))
            .assumedRequest(Resource.MEMORY, row.getLong(12))
            .build(),
        "n");
    Pod.Builder probe = Pod.builder("probe");
    if (row.get(13) != null) {
      probe.request(Resource.CPU, row.getLong(13));
    }
    if (row.get(14) != null) {
      probe.request(Resource.MEMORY, row.getLong(14));
    }
    if (row.get(15) != null) {
      probe.gpus(row.getInteger(15));
    }

    if (row.getString(17).equals("skip")) {
      assertThat(score(row).prepare(probe.build(), scheduler.snapshot()))
          .isSameAs(NodeScore.skip());
    } else {
      assertThat(rate(score(row), scheduler, probe.build(), "n")).isEqualTo(row.getDouble(17));
    }
  }

  private static Score score(ArgumentsAccessor row) {
    Map<String, Integer> weights =
        Map.of("cpu", row.getInteger(1), "memory", row.getInteger(2), "gpu", row.getInteger(3));
    return switch (row.getString(0)) {
      case "BalancedAllocation" -> Scores.balancedAllocation(weights);
      case "LeastAllocated" -> Scores.leastAllocated(weights);
      case "MostAllocated" -> Scores.mostAllocated(weights);
      case "RequestedToCapacityRatio" ->
          Scores.requestedToCapacityRatio(weights, shape(row.getString(4)));
      default -> throw new AssertionError(row.getString(0));
    };
  }

  private static Map<Integer, Integer> shape(String corners) {
    Map<Integer, Integer> shape = new HashMap<>();
    for (String corner : corners.split(" ", -1)) {
      String[] parts = corner.split(":", -1);
      shape.put(Integer.valueOf(parts[0]), Integer.valueOf(parts[1]));
    }
    return shape;
  }
}
