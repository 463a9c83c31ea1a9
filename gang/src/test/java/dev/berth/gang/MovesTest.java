package dev.berth.gang;

import static dev.berth.gang.Rig.gang;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.model.Selector;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.DisruptionBudget;
import dev.berth.gang.model.EvictionReason;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.GangEvent;
import dev.berth.gang.model.GangQuery;
import dev.berth.gang.model.GangStatus.State;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Movable gangs that really move. */
class MovesTest {
  private final MemoryHost host = new MemoryHost(2);

  private static Gang.Builder movable(String name, int cards) {
    return gang(name, 1, cards).movable(true).maxRequeues(0);
  }

  /** Leaves the gang on n0 with two cards free beside it, and two free on n1. */
  private void fragment(Gang.Builder small) {
    host.create(
        gang("a", 1, 4).allowedNodes(List.of("n0")),
        gang("b", 1, 6).allowedNodes(List.of("n1")),
        small);
    assertThat(host.attempt("m-0").node()).isEqualTo("n0");
  }

  private void beginMove() {
    fragment(movable("m", 2));
    assertThat(host.create(gang("big", 1, 4)).calls).containsExactly("stop m-0");
  }

  private List<String> story(String gang) {
    return host.events.stream()
        .filter(event -> event.gang().equals(gang) && event.kind() != GangEvent.Kind.WAITING)
        .map(event -> event.kind() + " " + event.cause())
        .toList();
  }

  @Test
  void move_keepsTheDestinationAndUsesNoRequeue() {
    beginMove();
    assertThat(host.berth.placement("destination of m-0").orElseThrow().node()).isEqualTo("n1");
    assertThat(host.create(gang("thief", 1, 2)).calls).isEmpty();

    assertThat(host.gone("m-0").calls).containsExactly("start m-0", "start big-0");

    assertThat(host.attempt("m-0").node()).isEqualTo("n1");
    assertThat(host.status("m").requeues()).isZero();
    assertThat(story("m"))
        .containsExactly("STARTED FREE_ROOM", "EVICTED MOVE", "REQUEUED MOVED", "STARTED MOVE");
  }

  @Test
  void status_ofAMovingGang_showsItsDestination() {
    beginMove();

    assertThat(host.status("m").destination()).containsExactly(Map.entry("m-0", "n1"));
    assertThat(host.status("m").reasons().get(0).message()).contains("moves to n1", "m-0 to leave");
    assertThat(host.gone("m-0").status("m").destination()).isEmpty();
  }

  @Test
  void move_acrossARestart_keepsTheJobAndItsDestination() {
    beginMove();
    host.berth.create(
        gang("thief", 1, 2).submittedAt(Instant.EPOCH.minusSeconds(60)).preempts(false).build());
    host.settle().restart();
    assertThat(host.berth.placement("destination of m-0").orElseThrow().node()).isEqualTo("n1");

    host.gone("m-0");

    assertThat(host.status("m").state()).isEqualTo(State.RUNNING);
    assertThat(host.attempt("m-0").node()).isEqualTo("n1");
  }

  @Test
  void move_comesBeforeEviction_inADryRunToo() {
    fragment(movable("m", 2));
    Gang.Builder urgent = gang("urgent", 1, 4).priority(5);

    assertThat(host.berth.dryRun(urgent.build()).evictions())
        .extracting(Action.Evict::reason)
        .containsExactly(EvictionReason.MOVE);
    host.create(urgent).gone("m-0");

    assertThat(host.berth.gangs(GangQuery.all())).allMatch(gang -> gang.state() == State.RUNNING);
  }

  @Test
  void eviction_ofAMovableGangThatFitsElsewhere_becomesAMove() {
    fragment(movable("m", 2));

    host.create(gang("urgent", 1, 8).priority(5).allowedNodes(List.of("n0"))).gone("m-0", "a-0");

    assertThat(story("a")).contains("EVICTED PRIORITY");
    assertThat(story("m")).endsWith("STARTED MOVE");
    assertThat(host.status("urgent").state()).isEqualTo(State.RUNNING);
  }

  @Test
  void move_ofAGangThatIsNotMovable_isOnlyAdvised() {
    fragment(gang("m", 1, 2));

    assertThat(host.create(gang("big", 1, 4)).calls).isEmpty();
    assertThat(host.berth.defragment().starts()).containsOnlyKeys("big");
  }

  @Test
  void move_waitsForTheBudgetAndTheMinimumRunTime() {
    host.berth.setMinRuntime(Duration.ofHours(1));
    host.berth.putBudget(DisruptionBudget.of("all", "default", Selector.any(), 1));
    fragment(movable("m", 2));
    assertThat(host.create(gang("big", 1, 4)).calls).isEmpty();

    host.berth.putBudget(DisruptionBudget.of("all", "default", Selector.any(), 0));
    assertThat(host.after(Duration.ofHours(1)).calls).isEmpty();

    host.berth.putBudget(DisruptionBudget.of("all", "default", Selector.any(), 1));
    assertThat(host.settle().calls).containsExactly("stop m-0");
  }

  @Test
  void move_thatIsRefused_freesBothReservations() {
    beginMove();

    host.berth.evictionRefused(host.id("m-0"));
    host.settle();

    assertThat(host.status("m").state()).isEqualTo(State.RUNNING);
    assertThat(host.status("big").state()).isEqualTo(State.WAITING);
    assertThat(host.berth.placement("destination of m-0")).isEmpty();
  }

  @Test
  void move_ofAGangThatSucceedsMeanwhile_freesItsDestination() {
    beginMove();
    host.create(gang("next", 1, 2));

    assertThat(host.succeed("m-0").calls)
        .containsExactlyInAnyOrder("SUCCEEDED m", "start big-0", "start next-0");
  }

  @Test
  void move_whoseDestinationIsRemoved_leavesTheGangWaiting() {
    beginMove();
    host.berth.cancel("b");
    host.berth.removeNode("n1");

    host.gone("m-0");

    assertThat(host.status("big").state()).isEqualTo(State.RUNNING);
    assertThat(host.status("m").state()).isEqualTo(State.WAITING);
  }

  @Test
  void move_again_waitsForARestAndNeverLeadsBack() {
    beginMove();
    host.gone("m-0").succeed("big-0").restart();
    host.create(gang("picky", 1, 2).allowedNodes(List.of("n1")));
    assertThat(host.after(Duration.ofHours(1)).calls).doesNotContain("stop m-0");

    host.berth.putNode(Rig.node("n2", 2));
    host.settle().gone("m-0");
    assertThat(host.attempt("m-0").node()).isEqualTo("n2");

    host.berth.putNode(Rig.node("n3", 2));
    assertThat(host.create(gang("pickier", 1, 2).allowedNodes(List.of("n2"))).calls).isEmpty();
    assertThat(host.berth.nextDeadline()).contains(host.now.plus(Duration.ofMinutes(20)));
    assertThat(host.after(Duration.ofMinutes(20)).calls).containsExactly("stop m-0");
  }
}
