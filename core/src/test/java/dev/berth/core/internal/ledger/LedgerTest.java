package dev.berth.core.internal.ledger;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.berth.core.internal.search.Facts;
import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class LedgerTest {
  private final Ledger ledger = new Ledger();
  private final Facts facts = new Facts(ledger);

  private static Node machine(String name) {
    return Node.builder(name).cpu("8").build();
  }

  private static Holding hold(String pod, String cpu, String node) {
    return Holding.of(Pod.builder(pod).cpu(cpu).build(), NodeState.empty(machine(node)), List.of());
  }

  private void commit(Runnable change) {
    try (Transaction transaction = ledger.begin()) {
      change.run();
      transaction.commit();
    }
  }

  private void reserveOnTwoNodes() {
    commit(
        () -> {
          for (String node : List.of("a", "b")) {
            ledger.putNode(machine(node));
            ledger.add(hold("on-" + node, "6", node).in(Placement.State.RESERVED).ownedBy("gang"));
          }
        });
  }

  @Test
  void savepointsFallAloneAndLastOnlyWithTheOuterTransaction() {
    commit(() -> ledger.putNode(machine("a")));
    List<NodeState> before = ledger.nodes();
    try (Transaction outer = ledger.begin()) {
      commit(() -> ledger.add(hold("kept", "1", "a")));
      try (Transaction inner = ledger.begin()) {
        ledger.removeNode("a");
        IntStream.range(0, 40).forEach(i -> ledger.putNode(machine("n" + i)));
        inner.rollback();
      }
      assertThat(ledger.node("a").holdings()).extracting(Holding::name).containsExactly("kept");
      outer.rollback();
    }
    assertThat(ledger.nodes()).isEqualTo(before);
    assertThat(ledger.holding("kept")).isNull();
    assertThatIllegalStateException().isThrownBy(() -> ledger.putNode(machine("b")));
  }

  @Test
  void accountsHearOfThePastAndOfEachUndo() {
    commit(() -> ledger.add(hold("old", "1", "a")));
    List<String> heard = new ArrayList<>();
    ledger.open(
        new Account() {
          @Override
          public void added(Holding holding, NodeState node) {
            heard.add("+" + holding.name());
          }

          @Override
          public void removed(Holding holding, NodeState node) {
            heard.add("-" + holding.name());
          }
        });
    try (Transaction trial = ledger.begin()) {
      ledger.remove("old");
      ledger.add(hold("new", "1", "a"));
      trial.rollback();
    }
    assertThat(heard).containsExactly("+old", "-old", "+new", "-new", "+old");
  }

  @Test
  void collidingFactCancelsAllOfAnOwnersReservations() {
    reserveOnTwoNodes();
    assertThat(ledger.atomically(() -> facts.bind(hold("fits", "2", "a")))).isEmpty();
    assertThat(
            ledger.atomically(
                () -> facts.bind(hold("leaving", "5", "a").in(Placement.State.TERMINATING))))
        .isEmpty();
    assertThat(ledger.atomically(() -> facts.bind(hold("collides", "1", "a"))))
        .extracting(Holding::name)
        .containsExactly("on-a", "on-b");
    assertThat(ledger.reservationsOf("gang")).isEmpty();
  }

  @Test
  void removedNodeTakesItsOwnersOtherReservationsAlong() {
    reserveOnTwoNodes();
    assertThat(ledger.atomically(() -> facts.removeNode("b")))
        .extracting(Holding::name)
        .containsExactly("on-b", "on-a");
  }
}
