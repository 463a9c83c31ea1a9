package dev.berth.core.internal.ledger;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.berth.core.internal.facts.FactApplier;
import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class LedgerTest {
  private final Ledger ledger = new Ledger();
  private final FactApplier facts = new FactApplier(ledger);

  private static Node machine(String name) {
    return Node.builder(name).cpu("8").build();
  }

  private static Allocation hold(String pod, String cpu, String node) {
    return Allocation.of(
        Pod.builder(pod).cpu(cpu).build(), NodeState.empty(machine(node)), List.of());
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
      assertThat(ledger.node("a").allocations())
          .extracting(Allocation::name)
          .containsExactly("kept");
      outer.rollback();
    }
    assertThat(ledger.nodes()).isEqualTo(before);
    assertThat(ledger.allocation("kept")).isNull();
    assertThatIllegalStateException().isThrownBy(() -> ledger.putNode(machine("b")));
  }

  @Test
  void listenersHearOfThePastAndOfEachUndo() {
    commit(() -> ledger.add(hold("old", "1", "a")));
    List<String> heard = new ArrayList<>();
    ledger.open(
        new LedgerListener() {
          @Override
          public void added(Allocation allocation, NodeState node) {
            heard.add("+" + allocation.name());
          }

          @Override
          public void removed(Allocation allocation, NodeState node) {
            heard.add("-" + allocation.name());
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
        .extracting(Allocation::name)
        .containsExactly("on-a", "on-b");
    assertThat(ledger.reservationsOf("gang")).isEmpty();
  }

  @Test
  void removedNodeTakesItsOwnersOtherReservationsAlong() {
    reserveOnTwoNodes();
    assertThat(ledger.atomically(() -> facts.removeNode("b")))
        .extracting(Allocation::name)
        .containsExactly("on-b", "on-a");
  }
}
