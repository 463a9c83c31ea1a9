package dev.berth.gang;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.gang.model.Action;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.Member;
import dev.berth.gang.model.PlacementRecord;
import dev.berth.gang.model.Segment;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Moves of gangs whose pods another system replaces. */
class SubmittedMovesTest {
  private static final Gang A = Rig.gang("a", 1, 4).allowedNodes(List.of("n0")).build();
  private static final Gang B = Rig.gang("b", 1, 6).allowedNodes(List.of("n1")).build();
  private static final Gang BIG = Rig.gang("big", 1, 4).build();

  private Rig rig = twoNodes();

  private static Rig twoNodes() {
    return Rig.of(Rig.node("n0", 8), Rig.node("n1", 8));
  }

  /** Some members of a gang of two, which lie on one node. */
  private static Gang.Builder movable(String... pods) {
    Gang.Builder gang = Gang.builder("m").minMember(2).movable(true);
    for (String pod : pods) {
      gang.member(Member.of(Rig.cards(pod, 1)).withSegments(Segment.within(2, "node")));
    }
    return gang;
  }

  @BeforeEach
  void beginMove() {
    rig.run(A.toBuilder(), B.toBuilder(), movable("m-0", "m-1")).run(BIG.toBuilder());
    assertThat(rig.evicted()).containsExactly("m-0", "m-1");
  }

  @Test
  void gangThatWouldStartAgainWithMoreMembersThanItHasRoomFor_stays() {
    Gang.Builder unstated = Gang.builder("m").movable(true).members(1, Rig.cards("m", 2));
    rig = twoNodes().run(A.toBuilder(), Rig.gang("filler", 1, 8)).run(unstated);
    rig.end("filler-0").run(B.toBuilder());
    assertThat(rig.run(BIG.toBuilder()).evicted()).containsExactly("m-0");
    rig.dispatcher.submit(Gang.builder("m").movable(true).member(Rig.cards("m-more", 8)).build());
    rig.dispatcher.evictionRefused("m-0");
    assertThat(rig.run().after(Duration.ofHours(2)).evicted()).isEmpty();
  }

  @Test
  void replacements_thatComeLate_findTheDestinationKept() {
    assertThat(rig.victimsLeave().started()).containsExactly("big-0");
    assertThat(rig.run(Rig.gang("thief", 1, 1)).started()).isEmpty();
    assertThat(rig.cause("m").message()).contains("moves to n1", "to be replaced");

    assertThat(rig.run(movable("m-2")).started()).isEmpty();
    assertThat(rig.run(movable("m-3")).started()).containsExactly("m-2", "m-3");
    assertThat(rig.nodesOf("m")).containsOnly("n1");
  }

  @Test
  void replacements_thatComeEarly_takeTheRanksAndWaitForThePodsToLeave() {
    assertThat(rig.run(movable("m-2", "m-3")).started()).isEmpty();

    assertThat(rig.victimsLeave().started()).containsExactlyInAnyOrder("m-2", "m-3", "big-0");
    assertThat(rig.dispatcher.record("m-3").orElseThrow().rank()).hasValue(1);
  }

  @Test
  void replacements_underNewTerms_keepTheDestination() {
    rig.victimsLeave().run(Rig.gang("thief", 1, 1));

    assertThat(rig.run(movable("m-0").submittedAt(Instant.EPOCH.plusSeconds(9))).started())
        .isEmpty();
    assertThat(rig.run(movable("m-1")).started()).containsExactly("m-0", "m-1");
  }

  @Test
  void replacements_thatNeverCome_loseTheDestinationAndTheGangIsForgotten() {
    rig.victimsLeave().run(Rig.gang("next", 1, 2));

    assertThat(rig.after(Duration.ofMinutes(15)).started()).containsExactly("next-0");
    assertThat(rig.dispatcher.status("m")).isEmpty();
  }

  @Test
  void restart_takesTheDestinationFromTheRecords() {
    Rig old = rig;
    rig = twoNodes();
    Stream.of(A, B, BIG, movable("m-0", "m-1").build()).forEach(rig.dispatcher::submit);
    Stream.of(A, B)
        .forEach(
            gang ->
                rig.dispatcher.bind(gang.members().get(0).pod(), old.nodesOf(gang.name()).get(0)));
    for (Action.UpdateRecord update : old.actions(Action.UpdateRecord.class)) {
      rig.dispatcher.bind(
          Rig.cards(update.pod(), 1), "n0", PlacementRecord.parse(update.record().encode()));
      rig.dispatcher.terminating(update.pod());
    }

    assertThat(rig.run(Rig.gang("thief", 1, 2)).started()).isEmpty();
    rig.end("m-0", "m-1");
    assertThat(rig.run(movable("m-2", "m-3")).started()).containsExactly("m-2", "m-3");
    assertThat(rig.dispatcher.record("m-2").orElseThrow().movedOff()).containsExactly("n0");
  }
}
