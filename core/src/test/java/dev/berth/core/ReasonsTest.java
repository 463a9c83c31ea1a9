package dev.berth.core;

import static dev.berth.core.Fixtures.cluster;
import static dev.berth.core.Fixtures.node;
import static dev.berth.core.Fixtures.placed;
import static dev.berth.core.Fixtures.pod;
import static dev.berth.core.Fixtures.refused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.berth.core.decision.Explanation;
import dev.berth.core.decision.NodeVerdict;
import dev.berth.core.decision.Reason;
import dev.berth.core.decision.Refused;
import dev.berth.core.decision.ScorePart;
import dev.berth.core.decision.Shortage;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class ReasonsTest {
  @Test
  void everyShortResourceIsGivenWithTheClosestNode() {
    Refused refusal =
        refused(
            cluster(
                node("a").cpu("2"), node("b").cpu("3").memory("64Gi"), node("c").cordoned(true)),
            pod("p").cpu("4").memory("20Gi"));
    assertThat(refusal.explain())
        .isEqualTo(
            "0/3 nodes fit: 2 short of cpu (needs 4, best node has 3 free); 1 cordoned; 1 short of memory (needs 20Gi, has 16Gi free)");
    assertThat(refusal.reasons().get(0).shortage())
        .contains(new Shortage(Resource.CPU, 4000, 3000));
  }

  @Test
  void notNowDiffersFromNever() {
    Scheduler s = cluster(node("a"));
    placed(s, pod("daemon").cpu("1").kind(Pod.Kind.DAEMON));
    placed(s, pod("batch").cpu("4"));
    assertThat(refused(s, pod("p").cpu("7")))
        .returns(false, Refused::neverFits)
        .returns(true, Refused::evictionCouldHelp);
    assertThat(refused(s, pod("p").cpu("8")))
        .returns(true, Refused::neverFits)
        .returns(false, Refused::evictionCouldHelp)
        .returns(true, Refused::newNodesCouldHelp);
  }

  @Test
  void claimsThatFitOnlyOneByOneNameNoAmount() {
    GpuClaim claim = GpuClaim.share(600);
    assertThat(
            refused(
                    cluster(node("a").gpus(2, "T4")),
                    pod("p").gpuClaim(claim).gpuClaim(claim).gpuClaim(claim))
                .explain())
        .isEqualTo("0/1 nodes fit: 1 with enough gpu in all but not on the same cards");
  }

  /** A refusal is counted from columns, and a verdict from the node itself. */
  @Property(seed = "2", tries = 150)
  void reasonsDoNotDependOnHowTheyAreCounted(@ForAll long seed) {
    Random random = new Random(seed);
    Scheduler s =
        cluster(
            node("a").gpus(2, "T4", "8").label("pool", "x"),
            node("b").gpus(4, "T4", "8"),
            node("c").pods(3).label("pool", "x"));
    for (int i = 0; i < 25; i++) {
      Pod.Builder p = pod("p" + i).cpu("" + random.nextInt(3)).memory(random.nextInt(5) + "Gi");
      switch (random.nextInt(4)) {
        case 0 -> p.gpus(random.nextInt(4));
        case 1 -> p.gpuClaim(GpuClaim.memory(1 + random.nextInt(8)));
        default -> p.gpuClaim(GpuClaim.share(100 * (1 + random.nextInt(9))));
      }
      Pod pod = (random.nextBoolean() ? p.nodeSelector("pool", "x") : p).build();
      if (s.schedule(pod) instanceof Refused refusal) {
        assertSums(refusal, s.explain(pod).nodes());
      }
    }
  }

  private static void assertSums(Refused refusal, List<NodeVerdict> verdicts) {
    List<Reason> single = verdicts.stream().flatMap(node -> node.reasons().stream()).toList();
    assertThat(refusal.reasons().stream().mapToInt(Reason::nodeCount).sum())
        .isPositive()
        .isEqualTo(single.size());
    for (Reason sum : refusal.reasons()) {
      List<Reason> parts =
          single.stream()
              .filter(part -> part.code() == sum.code() && part.subject().equals(sum.subject()))
              .toList();
      assertThat(parts).hasSize(sum.nodeCount());
      assertThat(sum.shortage())
          .isEqualTo(
              parts.stream()
                  .flatMap(part -> part.shortage().stream())
                  .max(Comparator.comparingLong(Shortage::free)));
    }
  }

  @Test
  void explainShowsEachVerdictAndEachScoresPart() {
    Scheduler s =
        cluster(
            Scheduler.builder()
                .score("free", 3, (p, n) -> n.free(Resource.CPU) / 1000.0)
                .score("flat", 1, (p, n) -> 0.5),
            node("a").cpu("1"),
            node("b"));
    Pod p = pod("p").cpu("8").build();
    Explanation before = s.explain(p);
    assertThat(before.nodes())
        .extracting(NodeVerdict::fits, NodeVerdict::total)
        .containsExactly(tuple(false, 0.0), tuple(true, 24.5));
    assertThat(before.nodes().get(1).scores())
        .containsExactly(new ScorePart("free", 8, 3), new ScorePart("flat", 0.5, 1));
    assertThat(s.schedule(p)).isEqualTo(before.decision());
    assertThat(s.explain(p)).isEqualTo(before);
    assertThat(s.placement("p")).isPresent();
  }

  @Test
  void cardsOfUnknownMemory_areNotSaidToBeFull() {
    Scheduler s = cluster(node("a").gpus(2, "T4"));

    assertThat(refused(s, pod("p").gpuClaim(GpuClaim.memory(1 << 30))).explain())
        .isEqualTo("0/1 nodes fit: 1 with cards that state no memory");
  }
}
