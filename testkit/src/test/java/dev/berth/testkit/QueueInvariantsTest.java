package dev.berth.testkit;

import static dev.berth.gang.model.EvictionReason.ELASTIC_EXTRA;
import static dev.berth.gang.model.EvictionReason.PRIORITY;
import static dev.berth.gang.model.EvictionReason.RECLAIM;
import static dev.berth.gang.model.EvictionReason.TENANT_PRIORITY;
import static dev.berth.testkit.EvictionScene.gang;
import static dev.berth.testkit.EvictionScene.pair;
import static dev.berth.testkit.EvictionScene.pod;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.berth.core.model.Pod;
import dev.berth.queue.Queue;
import dev.berth.testkit.internal.oracle.Eviction;
import dev.berth.testkit.internal.oracle.MinRuntimeRule;
import dev.berth.testkit.internal.oracle.QueueRules;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class QueueInvariantsTest {
  private final EvictionScene scene =
      new EvictionScene(queue("a").build(), queue("b").guaranteed("gpu", "8").build());

  private static Queue.Builder queue(String name) {
    return Queue.builder(name);
  }

  private void accepts(Turn turn, Queue.Builder... queues) {
    assertThatCode(() -> check(turn, queues)).doesNotThrowAnyException();
  }

  private void refuses(String message, Turn turn, Queue.Builder... queues) {
    assertThatThrownBy(() -> check(turn, queues))
        .isInstanceOf(AssertionError.class)
        .hasMessageContaining(message);
  }

  private void check(Turn turn, Queue.Builder... queues) {
    Queue[] built = List.of(queues).stream().map(Queue.Builder::build).toArray(Queue[]::new);
    QueueRules.check(ForgedTurns.withQueues(turn, built).trace);
  }

  /** Queue a runs two pods of 2 cards and 4 cpus, and loses one to a like pod of queue b. */
  private Turn reclaim() {
    scene.running(gang(2).queue("a"), "x").running(gang(2).queue("a"), "x");
    return scene.evictFor(gang(2).queue("b"), "", RECLAIM);
  }

  @Test
  void start_passesNoMaximum_whereTerminatingPodsCountToo() {
    Turn turn = scene.running(gang(2).queue("a"), "x").evictFor(gang(2).queue("a"), "y", PRIORITY);
    accepts(turn, queue("a").max("gpu", "4"));
    refuses("over its maximum of gpu", turn, queue("a").max("gpu", "3"));
    refuses("over its maximum of cpu", turn, queue("a").max("cpu", "7"));
  }

  @Test
  void priority_staysWithinAQueue_andReclaimLeavesIt() {
    scene.running(gang(2).queue("a"), "x");
    refuses("crosses queues", scene.evictFor(gang(2), "", PRIORITY), queue("a"));
    refuses("crosses queues", scene.evictFor(gang(2), "", TENANT_PRIORITY), queue("a"));
    refuses("crosses queues", scene.evictFor(gang(2), "", ELASTIC_EXTRA), queue("a"));
    refuses("within one queue", scene.evictFor(gang(2).queue("a"), "", RECLAIM), queue("a"));
  }

  @Test
  void taker_endsWithinAGuaranteeThatItUses() {
    Turn turn = reclaim();
    accepts(turn, queue("a"), queue("b").guaranteed("cpu", "4"));
    refuses("is not covered", turn, queue("a"), queue("b"));
    refuses("is not covered", turn, queue("a"), queue("b").guaranteed("memory", "1Gi"));
    refuses("is not covered", turn, queue("a"), queue("b").guaranteed("gpu", "1"));
  }

  /** A pod of queue b with 2 cards reclaims node x from a pod of queue a. */
  private Turn reclaimOfANode(Pod.Builder victim) {
    scene.running(gang(victim).queue("a"), "x");
    scene.host.submit(gang(2).queue("b").allowedNodes(List.of("x")).build());
    return scene.host.dispatch();
  }

  @Test
  void taker_mayBeOverInCpu_whereOnlyCardsAreShort() {
    Turn turn = reclaimOfANode(pod(8));
    accepts(turn, queue("a"), queue("b").guaranteed("gpu", "2").guaranteed("cpu", "3"));
    refuses(
        "is not covered",
        turn,
        queue("a"),
        queue("b").guaranteed("gpu", "1").guaranteed("cpu", "4"));
  }

  @Test
  void taker_mayBeOverInCards_whereOnlyCpuIsShort() {
    Turn turn = reclaimOfANode(pod(0).cpu("62"));
    accepts(turn, queue("a"), queue("b").guaranteed("gpu", "1").guaranteed("cpu", "4"));
    refuses(
        "is not covered",
        turn,
        queue("a"),
        queue("b").guaranteed("gpu", "2").guaranteed("cpu", "3"));
  }

  @Test
  void taker_isNotChargedWhatASiblingBorrows_whileWithinItsOwnGuarantee() {
    scene.running(gang(8).queue("a"), "y");
    Turn turn =
        ForgedTurns.withTerms(reclaimOfANode(pod(8)), "g1", terms -> terms.queue("p.sibling"));
    Turn nested = ForgedTurns.withTerms(turn, "g3", terms -> terms.queue("p.leaf"));
    Queue sibling = queue("sibling").guaranteed("gpu", "1").build();
    accepts(
        nested,
        queue("a"),
        queue("p").child(sibling).child(queue("leaf").guaranteed("gpu", "2").build()));
    refuses(
        "is not covered",
        nested,
        queue("a"),
        queue("p").guaranteed("gpu", "9").child(sibling).child(queue("leaf").build()));
  }

  @Test
  void taker_isChargedAllThatItReserves() {
    scene.running(gang(8).queue("a"), "x");
    scene.host.submit(
        gang(2).members(1, pod(2).build()).queue("b").allowedNodes(List.of("x")).build());
    Turn turn = scene.host.dispatch();
    accepts(turn, queue("a"), queue("b").guaranteed("gpu", "4"));
    refuses("is not covered", turn, queue("a"), queue("b").guaranteed("gpu", "3"));
  }

  @Test
  void giver_isOverItsGuaranteeWithTheVictim_inCardsIfItListsThem() {
    Turn turn = reclaim();
    Queue.Builder taker = queue("b").guaranteed("gpu", "2");
    accepts(turn, queue("a").guaranteed("gpu", "3").guaranteed("cpu", "40"), taker);
    refuses(
        "not over its guarantee",
        turn,
        queue("a").guaranteed("gpu", "4").guaranteed("cpu", "1"),
        taker);
  }

  @Test
  void giver_thatListsNoCards_borrowsThemOnlyWhereTheyAreShort() {
    Turn turn = reclaimOfANode(pod(8));
    accepts(turn, queue("a").guaranteed("cpu", "4"), queue("b").guaranteed("gpu", "2"));
    accepts(turn, queue("a").guaranteed("cpu", "3"), queue("b").guaranteed("cpu", "4"));
    refuses(
        "not over its guarantee",
        turn,
        queue("a").guaranteed("cpu", "4"),
        queue("b").guaranteed("cpu", "4"));
  }

  @Test
  void elasticGang_goesWholeOnlyIfItsMinimumBorrows() {
    Turn turn =
        scene
            .running(pair().minMember(1).queue("a"), "x")
            .evictFor(gang(2).queue("b"), "", RECLAIM);
    Queue.Builder taker = queue("b").guaranteed("gpu", "2");
    accepts(turn, queue("a").guaranteed("gpu", "1"), taker);
    refuses("not over its guarantee", turn, queue("a").guaranteed("gpu", "2"), taker);
  }

  @Test
  void minRuntime_shieldsAMinimumUntilItEnds() {
    scene.running(pair().minMember(1).queue("a"), "x").host.pass(Duration.ofMinutes(5));
    Turn turn = scene.evictFor(gang(2).queue("a"), "", PRIORITY);
    Duration longer = Duration.ofMinutes(6);
    accepts(turn, queue("a").minRuntime(Duration.ofMinutes(5)));
    refuses("minimum run time", turn, queue("a").minRuntime(longer));
    accepts(
        scene.takingOnlyAnExtra().evictFor(gang(2).queue("a"), "", PRIORITY),
        queue("a").minRuntime(longer));
    assertThatThrownBy(() -> MinRuntimeRule.check(Eviction.allOf(turn.trace).get(0), longer))
        .hasMessageContaining("minimum run time");
  }

  @Test
  void usage_leavesOutHolds() {
    scene.running(gang(8).queue("a"), "x").running(gang(8).queue("a"), "x");
    Turn turn = scene.host.dispatch();
    assertThat(turn.after().placement("g2-0")).isPresent();
    QueueInvariants.assertAll(scene.host, turn);
    scene.host.dispatcher().gone("g1-0");
    assertThatThrownBy(() -> QueueInvariants.assertAll(scene.host, turn))
        .hasMessageContaining("should use");
  }

  @Test
  void queues_areComparedWhereTheirPathsPart() {
    Turn turn = ForgedTurns.withTerms(reclaim(), "g1", terms -> terms.queue("p.sibling"));
    Turn nested = ForgedTurns.withTerms(turn, "g2", terms -> terms.queue("p.leaf"));
    Queue.Builder taker = queue("b").guaranteed("gpu", "2");
    Queue sibling = queue("sibling").guaranteed("gpu", "4").build();
    Queue leaf = queue("leaf").guaranteed("gpu", "2").build();
    accepts(nested, queue("p").child(queue("sibling").build()).child(queue("leaf").build()), taker);
    refuses("leaves p with", nested, queue("p").child(sibling).child(queue("leaf").build()), taker);
    refuses(
        "leaves leaf with", nested, queue("p").child(queue("sibling").build()).child(leaf), taker);
  }
}
