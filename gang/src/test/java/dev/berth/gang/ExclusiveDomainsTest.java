package dev.berth.gang;

import static dev.berth.gang.Rig.cards;
import static dev.berth.gang.Rig.gang;
import static dev.berth.gang.Rig.lone;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.decision.ReasonCode;
import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.GangStatus;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ExclusiveDomainsTest {
  private static Gang.Builder alone(String name, int members) {
    return gang(name, members, 8).exclusive("rack");
  }

  @Test
  void itTakesAnEmptyRack_andKeepsOthersOut_untilItEnds() {
    Rig rig = Rig.withRacks(2, 3).occupy("a0", "old", 1, 0).run(alone("j", 1));
    assertThat(rig.racksOf("j")).containsExactly("b");

    rig.run(gang("other", 2, 8));
    assertThat(rig.cause("other").code()).isEqualTo(ReasonCode.EXCLUSIVE_DOMAIN);
    assertThat(rig.cause("other").subject()).isEqualTo("rack");
    assertThat(rig.end("j-0").started()).hasSize(2);
  }

  @Test
  void nodesThatAreClosedForDifferentCauses_areCountedApart() {
    Rig rig = Rig.withRacks(2).occupy("a0", "old", 1, 0);
    rig.dispatcher.putNode(Rig.node("stray", 8));

    assertThat(rig.run(gang("j", 1, 1).exclusive("rack")).status("j").reasons())
        .map(reason -> reason.nodeCount() + " " + reason.message())
        .contains("2 in a rack that other gangs use", "1 without the label rack");
  }

  @Test
  void aDryRunOfItsName_doesNotCostItItsReservation() {
    Rig rig = Rig.withRacks(1).occupy("a0", "old", 1, 0).run(alone("j", 1).priority(5));
    rig.dispatcher.gone("old");
    rig.dispatcher.dryRun(Gang.builder("j").member(cards("copy", 8)).exclusive("rack").build());

    assertThat(rig.run().started()).containsExactly("j-0");
  }

  @Test
  void daemons_neitherBlockItNorAreKeptOut() {
    Rig rig = Rig.withRacks(2);
    rig.dispatcher.bind(Rig.cpus("agent", 1).withKind(Pod.Kind.DAEMON), "a0");

    assertThat(rig.run(alone("j", 1)).started()).hasSize(1);
    assertThat(rig.run(lone(Rig.cpus("logs", 1).withKind(Pod.Kind.DAEMON))).started()).hasSize(1);
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 12})
  void aPreemptor_emptiesTheCheapestRack_andWaitsForAllOfIt(int rackCount) {
    int[] sizes = new int[rackCount];
    Arrays.fill(sizes, 3);
    Rig rig = Rig.withRacks(sizes);
    for (int r = 0; r < rackCount; r++) {
      String rack = String.valueOf((char) ('a' + r));
      rig.occupy(rack + 0, "x-" + rack, 1, 0).occupy(rack + 1, "y-" + rack, 1, r == 1 ? 0 : 1);
    }

    assertThat(rig.run(alone("j", 1).priority(5)).evicted())
        .containsExactlyInAnyOrder("x-b", "y-b");
    assertThat(rig.end("x-b").started()).isEmpty();
    assertThat(rig.end("y-b").started()).containsExactly("j-0");
  }

  @Test
  void aHigherPriority_evictsItForAnIdleNode() {
    Rig rig = Rig.withRacks(2).run(alone("j", 1).allowedNodes(List.of("a0")));

    rig.run(lone(cards("urgent", 8)).priority(5).allowedNodes(List.of("a1")));
    assertThat(rig.evicted()).containsExactly("j-0");
    assertThat(rig.started()).isEmpty();
    assertThat(rig.victimsLeave().started()).containsExactly("urgent");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, Gang.OPPORTUNISTIC})
  void anotherTenant_getsItsCellsAllTheSame(int priority) {
    Rig rig =
        Rig.of(Rig.racks(1, 2).quota("red", "RACK.NODE", 1).quota("blue", "RACK.NODE", 1).build());
    rig.run(gang("j", 1, 1).exclusive("RACK").tenant("red").priority(priority));

    assertThat(rig.run(gang("owner", 1, 8).tenant("blue")).victimsLeave().status("owner").state())
        .isEqualTo(GangStatus.State.RUNNING);
  }

  @Test
  void aHold_drainsARack() {
    Rig rig =
        Rig.withRacks(2).occupy("a0", "old", 1, 0).run(alone("j", 1)).after(Duration.ofHours(13));

    assertThat(rig.run(lone(cards("late", 1))).started()).isEmpty();
    assertThat(rig.end("old").started()).containsExactly("j-0");
  }

  @Test
  void aGangReservesRoom_inADomainThatAnExclusiveGangIsLeaving() {
    Dispatcher dispatcher = Dispatcher.builder().build();
    Stream.of("a", "b")
        .forEach(
            name ->
                dispatcher.putNode(Node.builder(name).gpus(8, "A100").label("rack", "r").build()));
    Pod leaving = Pod.builder("leaving").gpus(1).build();
    dispatcher.submit(Gang.builder("leaving").member(leaving).exclusive("rack").build());
    dispatcher.bind(leaving, "a");
    dispatcher.terminating("leaving");
    dispatcher.submit(
        Gang.builder("next")
            .member(Pod.builder("next").gpus(1).build())
            .allowedNodes(List.of("b"))
            .build());

    dispatcher.dispatch(Instant.EPOCH);

    assertThat(dispatcher.status("next").orElseThrow().state())
        .isEqualTo(GangStatus.State.RESERVING);
  }

  @Test
  void everyExtraInTheDomainGoes_notOnlyThoseOnThePreemptorsNodes() {
    Dispatcher dispatcher = Dispatcher.builder().build();
    Stream.of("b1", "a1", "a2", "c1")
        .forEach(
            name ->
                dispatcher.putNode(
                    Node.builder(name)
                        .gpus(8, "A100")
                        .label("rack", name.substring(0, 1))
                        .build()));
    Gang elastic =
        Gang.builder("e")
            .members(3, Pod.builder("e").gpus(1).build())
            .minMember(1)
            .exclusive("rack")
            .build();
    dispatcher.submit(elastic);
    List<String> nodes = List.of("c1", "a1", "a2");
    for (int i = 0; i < nodes.size(); i++) {
      dispatcher.bind(elastic.members().get(i).pod(), nodes.get(i));
    }
    dispatcher.submit(
        Gang.builder("high")
            .priority(1)
            .members(2, Pod.builder("high").gpus(8).build())
            .allowedNodes(List.of("b1", "a1"))
            .build());

    assertThat(dispatcher.dispatch(Instant.EPOCH))
        .filteredOn(Action.Evict.class::isInstance)
        .flatMap(action -> ((Action.Evict) action).placements())
        .map(Placement::node)
        .containsExactlyInAnyOrder("a1", "a2");
  }
}
