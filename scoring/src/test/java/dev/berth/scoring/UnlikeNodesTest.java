package dev.berth.scoring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.Scheduler;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.plugin.NodeRange;
import dev.berth.core.plugin.NodeScore;
import dev.berth.core.plugin.NodeView;
import dev.berth.core.plugin.Profile;
import dev.berth.core.plugin.Reads;
import dev.berth.core.plugin.Score;
import dev.berth.core.plugin.SearchMode;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Machines of one model share an index though their amounts differ, and the best is still exact.
 */
class UnlikeNodesTest {
  /** Its bound is right only if all nodes of a range are of one size. */
  private static final NodeScore SMALLEST_NODE =
      NodeScore.declared(
          Reads.NODE_SPEC,
          "",
          new NodeScore() {
            @Override
            public double score(NodeView node) {
              return points(node.allocatable(Resource.CPU));
            }

            @Override
            public double max(NodeRange nodes) {
              return points(nodes.allocatable(Resource.CPU));
            }

            private double points(long cpu) {
              return (double) (96_000 - cpu) / 10;
            }
          });

  static Stream<Score> scores() {
    return Stream.of(
        Scores.packing(),
        Scores.mostAllocated().unrounded(),
        Scores.leastAllocated().unrounded(),
        Scores.mostAllocated(),
        (pod, cluster) -> SMALLEST_NODE);
  }

  @ParameterizedTest
  @MethodSource("scores")
  void theIndexFindsWhatAScanFinds(Score score) {
    Profile profile = Profile.empty().plus(score, 1);
    assertThat(decisions(profile))
        .isEqualTo(decisions(profile.withSearchMode(SearchMode.PLAIN_SCAN)));
  }

  private static List<String> decisions(Profile profile) {
    Random random = new Random(1);
    Scheduler scheduler = Scheduler.builder().profile(profile).build();
    List<String> decisions = new ArrayList<>();
    for (int i = 0; i < 2_000; i++) {
      if (i < 200 || i % 20 == 0) {
        scheduler.putNode(
            Node.builder("n" + i % 211)
                .allocatable(Resource.CPU, 95_000 + random.nextInt(1_000))
                .allocatable(Resource.MEMORY, (1L << 40) - random.nextInt(1 << 30))
                .gpus(8, "A100")
                .label("pool", "p" + random.nextInt(3))
                .build());
      }
      Pod.Builder pod =
          Pod.builder("p" + i)
              .gpus(random.nextInt(4))
              .request(Resource.CPU, random.nextInt(40_000))
              .request(Resource.MEMORY, (long) random.nextInt(300) << 30);
      decisions.add(
          scheduler
              .schedule(
                  (i % 2 == 0 ? pod : pod.nodeSelector("pool", "p" + random.nextInt(3))).build())
              .explain());
      scheduler.release("p" + random.nextInt(i + 1));
    }
    return decisions;
  }
}
