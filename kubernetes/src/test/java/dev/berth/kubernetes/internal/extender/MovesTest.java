package dev.berth.kubernetes.internal.extender;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Movable gangs, whose controllers replace the pods that a move evicts. */
class MovesTest {
  private final Rig rig = new Rig(false);

  private Pod movable(String name) {
    return rig.pod(name, 1, "gang", "m", "min-member", "2", "movable", "true");
  }

  /** Leaves the gang on n0 with two cards free beside it, and two free on n1. */
  @BeforeEach
  void fragment() {
    rig.addNodes(8, "n0");
    rig.show(rig.pod("a", 4), movable("m-0"));
    rig.advance(1);
    rig.show(movable("m-1"));
    Stream.of("a", "m-0", "m-1").forEach(rig::schedule);
    rig.addNodes(8, "n1");
    rig.show(rig.pod("b", 6));
    rig.schedule("b");
  }

  @AfterEach
  void nothingFailed() {
    rig.assertNoFaults();
  }

  private void beginMove() {
    rig.show(rig.pod("big", 4));
    assertThat(rig.callsTo("eviction"))
        .extracting(Rig.Call::path)
        .containsExactly(
            "api/v1/namespaces/ml/pods/m-0/eviction", "api/v1/namespaces/ml/pods/m-1/eviction");
    Stream.of("m-0", "m-1").forEach(rig::terminate);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void replacements_getTheDestination_thoughAnOlderPodWantsIt(boolean restart) {
    beginMove();
    rig.advance(1);
    rig.show(rig.pod("thief", 2));
    if (restart) {
      rig.restart();
    }
    rig.delete("m-0");
    rig.delete("m-1");
    assertThat(rig.schedule("big")).isEqualTo("n0");
    rig.advance(90);
    rig.show(movable("m-2"));
    rig.show(movable("m-3"));

    assertThat(Stream.of("m-2", "m-3").map(rig::schedule)).containsOnly("n1");
    assertThat(rig.state("thief")).isEqualTo("waiting");
    assertThat(rig.events("m-0")).last().asString().contains("ml/big", "movable");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void replacements_thatComeWhileThePodsLeave_waitForThem(boolean restart) {
    beginMove();
    rig.advance(1);
    rig.show(movable("m-2"), movable("m-3"));
    if (restart) {
      rig.restart();
    }
    assertThat(rig.get("/explain?pod=ml/m-2")).contains("moves to n1");
    rig.delete("m-0");
    rig.delete("m-1");

    assertThat(Stream.of("m-2", "m-3", "big").map(rig::schedule)).containsExactly("n1", "n1", "n0");
  }

  @Test
  void movedGang_neverGoesBack_evenAfterARestart() {
    beginMove();
    rig.show(movable("m-2"), movable("m-3"));
    Stream.of("m-0", "m-1").forEach(rig::delete);
    Stream.of("m-2", "m-3", "big").forEach(rig::schedule);
    // Now two cards are free on n0, and four on n1 beside the gang.
    Stream.of("big", "b").forEach(rig::delete);
    rig.restart();
    rig.show(rig.pod("huge", 8));
    rig.advance(700);
    assertThat(rig.callsTo("eviction")).hasSize(2);

    rig.addNodes(2, "n2");
    assertThat(rig.callsTo("eviction")).hasSize(4);
  }

  @Test
  void destination_ofAGangThatIsNeverReplaced_isGivenUp() {
    beginMove();
    Stream.of("m-0", "m-1").forEach(rig::delete);
    rig.schedule("big");
    rig.advance(890);
    rig.show(rig.pod("next", 2));
    assertThat(rig.state("next")).isEqualTo("waiting");

    rig.advance(15);
    assertThat(rig.schedule("next")).isEqualTo("n1");
  }

  @Test
  void refusedMove_leavesTheGangAndFreesTheDestination() {
    rig.status = call -> call.path().endsWith("eviction") ? 429 : 200;
    rig.show(rig.pod("big", 4));
    rig.show(rig.pod("next", 2), rig.pod("last", 2));

    assertThat(rig.callsTo("eviction")).hasSize(2);
    assertThat(Stream.of("next", "last").map(rig::schedule)).containsExactlyInAnyOrder("n0", "n1");
  }
}
