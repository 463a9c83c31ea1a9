package dev.berth.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.berth.core.model.Gpu;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Selector;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.DisruptionBudget;
import dev.berth.gang.model.EvictionReason;
import dev.berth.gang.model.Gang;
import dev.berth.queue.Queue;
import dev.berth.topology.CellConfig;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The checks of moves pass on a real one, and fail on each way of spoiling it. */
class MoveInvariantsTest {
  private final Host host =
      Host.of(
          Dispatcher::builder,
          CellConfig.none(),
          List.of(Queue.builder("q").max("gpu", "16").build()));
  private String moved = "";
  private String big = "";
  private Turn move;

  private static Gang.Builder gang(int cards) {
    return Gang.builder("gang")
        .queue("q")
        .member(Pod.builder("pod").gpus(cards).label("app", "web").build());
  }

  /** Moves two cards from x to y, so that four are free on x. */
  @BeforeEach
  void beginMove() {
    Stream.of("x", "y").forEach(name -> host.putNode(Node.builder(name).gpus(8, "A100").build()));
    host.submit(gang(4).allowedNodes(List.of("x")).build());
    host.submit(gang(6).allowedNodes(List.of("y")).build());
    moved = host.submit(gang(2).movable(true).build());
    host.dispatch();
    HostEvents.catchUp(host);
    big = host.submit(gang(4).build());
    move = host.dispatch();
  }

  private void assertBorderFails(Turn forged, String message) {
    assertThatThrownBy(() -> GangInvariants.assertBordersRespected(host, forged))
        .isInstanceOf(AssertionError.class)
        .hasMessageContaining(message);
  }

  private Turn without(String pod) {
    host.dispatcher().withdraw(pod);
    return ForgedTurns.withAfter(move, host.dispatcher().snapshot());
  }

  @Test
  void realMove_passes_andItsQueueCountsNothingTwice() {
    assertThat(move.actions(Action.Evict.class))
        .extracting(Action.Evict::reason)
        .containsExactly(EvictionReason.MOVE);
    GangInvariants.assertAll(host, move);
    QueueInvariants.assertAll(host, move);
    assertThat(host.queues().orElseThrow().usage().get(0).used().get(Resource.GPU))
        .isEqualTo(16 * Gpu.WHOLE);

    HostEvents.catchUp(host);
    assertThat(host.dispatch().actions(Action.Start.class))
        .extracting(Action.Start::gang)
        .containsExactlyInAnyOrder(moved, big);
  }

  @Test
  void movingPod_takesNoMoreOfItsQueuesMaximum() {
    host.updateQueues(List.of(Queue.builder("q").max("gpu", "19").build()));
    host.putNode(Node.builder("z").gpus(1, "A100").build());
    String small = host.submit(gang(1).build());

    assertThat(host.dispatch().actions(Action.Start.class))
        .extracting(Action.Start::gang)
        .containsExactly(small);
  }

  @Test
  void move_ofAGangThatIsNotMovable_fails() {
    assertBorderFails(
        ForgedTurns.withTerms(move, moved, gang -> gang.movable(false)), "is not movable");
  }

  @Test
  void move_ofAProtectedPod_fails() {
    Turn forged =
        ForgedTurns.withTerms(
            move,
            moved,
            gang ->
                gang
                    .build()
                    .withMembers(List.of(gang.build().members().get(0).withEvictable(false)))
                    .toBuilder());

    assertBorderFails(forged, "takes a protected pod");
  }

  @Test
  void move_withoutADestination_fails() {
    assertBorderFails(without(moved), "without a destination");
  }

  @Test
  void move_fromWhichNobodyGains_fails() {
    assertBorderFails(without(big), "gains nothing");
  }

  @Test
  void move_pastABudgetOrAMinimumRunTime_fails() {
    DisruptionBudget none = DisruptionBudget.of("web", "default", Selector.of("app", "web"), 0);
    Turn early =
        ForgedTurns.withQueues(move, Queue.builder("q").minRuntime(Duration.ofHours(1)).build());

    assertThatThrownBy(() -> BudgetInvariants.assertKept(move.trace, none))
        .hasMessageContaining("breaks");
    assertThatThrownBy(() -> QueueInvariants.assertAll(host, early))
        .hasMessageContaining("within its minimum run time");
  }

  @Test
  void destination_thatIsLostForNoReason_fails() {
    // The host does not learn of this.
    host.dispatcher().setNodeReady("y", false);
    HostEvents.catchUp(host);

    assertThatThrownBy(host::dispatch)
        .isInstanceOf(AssertionError.class)
        .hasMessageContaining("has lost its destination");
  }

  @ParameterizedTest
  @CsvSource({"0,within its rest", "600,goes back"})
  void secondMove_tooSoonOrBack_fails(int seconds, String message) {
    HostEvents.catchUp(host);
    host.dispatch();
    HostEvents.catchUp(host);
    host.withdraw(big);
    host.pass(Duration.ofSeconds(seconds));
    // A dispatcher that is restarted from records without the move knows no better.
    host.hosted(moved).pods().forEach(pod -> pod.record = pod.record.withMoves(0, Set.of()));
    host.restart(1);
    host.submit(gang(2).allowedNodes(List.of("y")).build());

    assertThatThrownBy(host::dispatch)
        .isInstanceOf(AssertionError.class)
        .hasMessageContaining(message);
  }
}
