package dev.berth.gang;

import static dev.berth.gang.Rig.cards;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.gang.model.Gang;
import org.junit.jupiter.api.Test;

/** A gang reserves room in one rack, and then a member turns out to be in another. */
class StaleReservationTest {
  private static Gang.Builder job(String pod) {
    return Gang.builder("job").priority(5).minMember(1).within("rack").member(cards(pod, 8));
  }

  @Test
  void refusedEviction_keepsTheGangInTheRackOfTheMemberThatStays() {
    Rig rig = Rig.withRacks(1, 1).occupy("b0", "victim", 8, 0).run(job("first"));
    assertThat(rig.occupy("a0", "urgent", 8, 9).evicted()).containsExactly("first");
    assertThat(rig.run(job("second")).evicted()).containsExactly("victim");

    rig.dispatcher.evictionRefused("first");
    rig.end("victim");

    assertThat(rig.started()).isEmpty();
    assertThat(rig.racksOf("job")).containsExactly("a");
  }

  @Test
  void memberReportedElsewhere_keepsTheGangInItsRack() {
    Rig rig = Rig.withRacks(1, 1).occupy("b0", "victim", 8, 0);
    rig.occupy("a0", "left", 8, 9);
    assertThat(rig.run(job("first")).evicted()).containsExactly("victim");

    rig.dispatcher.gone("left");
    rig.dispatcher.submit(job("found").build());
    rig.dispatcher.bind(cards("found", 8), "a0");
    rig.end("victim");

    assertThat(rig.started()).isEmpty();
    assertThat(rig.racksOf("job")).containsExactly("a");
  }

  @Test
  void nodeMovedToAnotherRack_doesNotSplitTheGang() {
    Rig rig = Rig.withRacks(2).occupy("a0", "victim", 8, 0);
    assertThat(rig.run(Rig.gang("job", 2, 8).priority(5).within("rack")).evicted()).hasSize(1);

    rig.dispatcher.putNode(Rig.node("a1", 8).toBuilder().label("rack", "b").build());

    assertThat(rig.victimsLeave().started()).isEmpty();
  }
}
