package dev.berth.testkit;

import static dev.berth.gang.model.EvictionReason.PRIORITY;
import static dev.berth.gang.model.EvictionReason.RECLAIM;
import static dev.berth.gang.model.EvictionReason.TENANT_PRIORITY;
import static dev.berth.testkit.EvictionScene.gang;
import static dev.berth.testkit.EvictionScene.pod;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.berth.queue.Queue;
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
    QueueInvariants.assertAll(scene.host, ForgedTurns.withQueues(turn, built));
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
    refuses("within one queue", scene.evictFor(gang(2).queue("a"), "", RECLAIM), queue("a"));
  }

  @Test
  void taker_endsWithinAGuaranteeThatItUses() {
    Turn turn = reclaim();
    accepts(turn, queue("a"), queue("b").guaranteed("cpu", "4"));
    refuses("is not covered", turn, queue("a"), queue("b"));
    refuses("is not covered", turn, queue("a"), queue("b").guaranteed("memory", "1Gi"));
    refuses("is not covered", turn, queue("a"), queue("b").guaranteed("gpu", "1"));
    refuses(
        "is not covered",
        turn,
        queue("a"),
        queue("b").guaranteed("gpu", "2").guaranteed("cpu", "3"));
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
  void giver_keepsItsGuarantee_inTheVictimsDominantResource() {
    Turn turn = reclaim();
    Queue.Builder taker = queue("b").guaranteed("gpu", "2");
    accepts(turn, queue("a").guaranteed("gpu", "2").guaranteed("cpu", "40"), taker);
    refuses("below its guarantee", turn, queue("a").guaranteed("gpu", "3"), taker);
    refuses("below its guarantee", turn, queue("a").guaranteed("cpu", "5"), taker);
    refuses(
        "below its guarantee",
        turn,
        queue("a").guaranteed("gpu", "3").guaranteed("cpu", "40"),
        taker);
  }

  @Test
  void queues_areComparedWhereTheirPathsPart() {
    Turn turn = ForgedTurns.withTerms(reclaim(), "g1", terms -> terms.queue("p.sibling"));
    Turn nested = ForgedTurns.withTerms(turn, "g2", terms -> terms.queue("p.leaf"));
    Queue.Builder taker = queue("b").guaranteed("gpu", "2");
    Queue sibling = queue("sibling").guaranteed("gpu", "3").build();
    Queue leaf = queue("leaf").guaranteed("gpu", "1").build();
    accepts(nested, queue("p").child(queue("sibling").build()).child(queue("leaf").build()), taker);
    refuses("leaves p with", nested, queue("p").child(sibling).child(queue("leaf").build()), taker);
    refuses(
        "leaves leaf with", nested, queue("p").child(queue("sibling").build()).child(leaf), taker);
  }
}
